package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"jobsd/internal/job"
	"jobsd/internal/jobstore/history"
	"jobsd/internal/observe"
	"jobsd/internal/prune"
)

// The strip of a stream's recent runs, and the line of their durations, in pixels.
const (
	stripRuns   = 24
	stripPitch  = 6
	trendWidth  = 72
	trendHeight = 20
)

var nameFields = []field{{"q", "Search", "Part of a name"}}

// streamRow is a stream's summary with its recent runs.
type streamRow struct {
	observe.Stream
	// runs and the durations of the successful ones are oldest first.
	runs      []*job.Record
	durations []time.Duration
	// typical is the median of durations, or zero when they are too few to tell.
	typical time.Duration
}

func (v *visit) streamRow(stream observe.Stream) streamRow {
	row := streamRow{Stream: stream}
	row.runs, _ = v.List(history.Filter{Stream: stream.Name}, history.Cursor{}, stripRuns)
	slices.Reverse(row.runs)
	for _, r := range row.runs {
		if r.Status == job.Succeeded && r.Started != 0 && r.Finished > r.Started {
			row.durations = append(row.durations, time.Duration(r.Finished-r.Started))
		}
	}
	if n := len(row.durations); n > 1 {
		row.typical = slices.Sorted(slices.Values(row.durations))[n/2]
	}
	return row
}

// trendPoints draws the durations from zero up, so that jitter looks as small as it is.
func (r *streamRow) trendPoints() string {
	var points strings.Builder
	longest := float64(slices.Max(r.durations))
	for i, d := range r.durations {
		x := 1 + float64(i)*(trendWidth-2)/float64(len(r.durations)-1)
		fmt.Fprintf(&points, "%.1f,%.1f ", x, trendHeight-1-float64(d)/longest*(trendHeight-3))
	}
	return points.String()
}

// runsWords is the strip for those who cannot see it.
func (r *streamRow) runsWords() string {
	var counts job.ByStatus[int]
	for _, run := range r.runs {
		counts[run.Status]++
	}
	var parts []string
	for _, status := range job.Statuses {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[status], status))
		}
	}
	return "Recent runs: " + cmp.Or(strings.Join(parts, ", "), "none retained")
}

// markHeight makes failures the tallest marks in a strip, so that they differ in more than colour.
func markHeight(status job.Status) int {
	switch {
	case status.Failure():
		return 20
	case status == job.Succeeded || status == job.Running:
		return 12
	default:
		return 6
	}
}

// trouble is what is wrong with a stream, in one line.
func (r *streamRow) trouble() string {
	switch r.State {
	case prune.Failing:
		return readable(r.LastError)
	case prune.Overdue:
		return "Expected to succeed every " + strings.TrimPrefix(observe.Span(r.ExpectEvery.Duration()), "1 ")
	default:
		return ""
	}
}

// streamList is the page of streams.
type streamList struct {
	filter
	stateTabs []tab
	rows      []streamRow
	next      *string
}

func streams(v *visit) page {
	query, err := observe.ParseStreamQuery(v.request.URL.RawQuery)
	list := &streamList{filter: v.filter(nameFields, "state", err)}
	if err == nil {
		found := v.ListStreams(query)
		list.stateTabs, list.next = nameTabs(prune.StreamStates, v.StreamCounts(), query.States), found.NextCursor
		for _, stream := range found.Streams {
			list.rows = append(list.rows, v.streamRow(stream))
		}
		// Pages follow each other by name, so only a list that fits on one can put the worst first.
		if query.From == "" && list.next == nil {
			slices.SortStableFunc(list.rows, func(a, b streamRow) int {
				return slices.Index(prune.StreamStates, a.State) - slices.Index(prune.StreamStates, b.State)
			})
		}
	}
	return page{status: list.status(), title: "Streams", section: "/streams", live: err == nil, body: list.html()}
}

// rowID lets the script tell a row from its neighbours, whatever its name holds.
func rowID(name string) string { return fmt.Sprintf("row-%x", name) }
