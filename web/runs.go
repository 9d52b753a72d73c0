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
)

// The strip of a stream's recent runs, and the line of their durations, in pixels.
const (
	stripRuns   = 24
	stripPitch  = 6
	trendWidth  = 72
	trendHeight = 20
)

// streamRow is a stream's summary with its recent runs.
type streamRow struct {
	observe.Stream
	// runs, and the durations of the retained successes, are oldest first.
	runs      []job.Outcome
	durations []time.Duration
	// typical is the median of durations, or zero when there are none.
	typical time.Duration
	// completeFrom is the time before which runs may be missing from between those shown.
	completeFrom job.Instant
}

// streamRows adds their recent runs to streams. Removed runs count too:
// successes expire first, and the failures that they lay between would look like a streak.
func (v *visit) streamRows(streams ...observe.Stream) []streamRow {
	rows := make([]streamRow, len(streams))
	incomplete := make(map[string]*streamRow)
	for i, stream := range streams {
		row := &rows[i]
		row.Stream = stream
		retained, _ := v.List(history.Filter{Stream: stream.Name}, history.Cursor{}, stripRuns)
		for _, r := range slices.Backward(retained) {
			row.add(r)
		}
		if len(row.durations) > 0 {
			row.typical = slices.Sorted(slices.Values(row.durations))[len(row.durations)/2]
		}
		newestRemoved := slices.Max(v.Stream(stream.Name).Removed.Newest[:])
		if newestRemoved != 0 && (len(retained) < stripRuns || row.runs[0].At < newestRemoved) {
			incomplete[stream.Name], row.completeFrom = row, newestRemoved
		}
	}
	if len(incomplete) > 0 {
		v.addRemovedRuns(incomplete)
	}
	return rows
}

func (v *visit) streamRow(stream *history.Stream) *streamRow {
	return &v.streamRows(v.DescribeStream(stream))[0]
}

func (r *streamRow) add(run *job.Record) {
	r.runs = append(r.runs, run.Outcome())
	if run.Status == job.Succeeded && run.Started != 0 && run.Finished > run.Started {
		r.durations = append(r.durations, time.Duration(run.Finished-run.Started))
	}
}

func (v *visit) addRemovedRuns(rows map[string]*streamRow) {
	for t := range v.Tombstones() {
		if row := rows[t.Stream]; row != nil {
			row.runs = append(row.runs, job.Outcome{ID: t.ID, Status: t.Status, At: t.FinishedAt})
			// The tombstones of routine runs are the first to go.
			if !t.Status.Diagnostic() {
				row.completeFrom = min(row.completeFrom, t.FinishedAt)
			}
		}
	}
	for _, row := range rows {
		if len(row.runs) == job.Sum(row.Retained, job.Statuses)+job.Sum(row.Removed, job.Statuses) {
			row.completeFrom = 0
		}
		slices.SortFunc(row.runs, job.Outcome.Compare)
		row.runs = row.runs[max(0, len(row.runs)-stripRuns):]
	}
}

// trendPoints draws the durations from zero up, so that jitter looks as small as it is.
func (r *streamRow) trendPoints() string {
	var points strings.Builder
	longest := float64(slices.Max(r.durations))
	for i, d := range r.durations {
		fmt.Fprintf(&points, "%d,%.1f ", i*trendWidth/(len(r.durations)-1), trendHeight-float64(d)/longest*(trendHeight-2))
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
	return "Recent runs: " + cmp.Or(strings.Join(parts, ", "), "none known")
}

// markHeight makes failures the tallest marks in a strip, so that they differ in more than colour.
func markHeight(status job.Status) int {
	switch {
	case status.Failure():
		return 20
	case status == job.Succeeded:
		return 12
	default:
		return 6
	}
}
