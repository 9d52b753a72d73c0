package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"jobsd/internal/job"
	"jobsd/internal/jobstore/history"
	"jobsd/internal/observe"
	"jobsd/internal/prune"
)

// How many of each kind the overview lists before it links to the rest.
const (
	shownFailing  = 6
	shownOverdue  = 4
	shownActive   = 6
	shownFailures = 6
)

// overviewPage answers "is anything wrong?".
type overviewPage struct {
	*visit
	failing, overdue int
	troubled         []streamRow
	active, failures []*job.Record
	chart            *chart
}

func overview(v *visit) page {
	p := &overviewPage{visit: v, chart: v.chart()}
	var failing, overdue []*history.Stream
	for stream := range v.Streams("") {
		switch state, _ := v.StateOf(stream); state {
		case prune.Failing:
			failing = append(failing, stream)
		case prune.Overdue:
			overdue = append(overdue, stream)
		case prune.OK:
		}
	}
	p.failing, p.overdue = len(failing), len(overdue)
	slices.SortFunc(failing, func(a, b *history.Stream) int { return b.Outcomes.LastFailure.Compare(a.Outcomes.LastFailure) })
	var troubled []observe.Stream
	for _, stream := range slices.Concat(failing[:min(p.failing, shownFailing)], overdue[:min(p.overdue, shownOverdue)]) {
		troubled = append(troubled, v.DescribeStream(stream))
	}
	p.troubled = v.streamRows(troubled...)
	for _, status := range []job.Status{job.Running, job.Queued} {
		found, _ := v.List(history.Filter{Statuses: []job.Status{status}}, history.Cursor{}, shownActive-len(p.active))
		p.active = append(p.active, found...)
	}
	p.failures, _ = v.List(history.Filter{Statuses: []job.Status{job.Failed, job.Interrupted}}, history.Cursor{}, shownFailures)

	title := "Overview"
	if p.failing+p.overdue > 0 {
		title = p.verdict()
	}
	return page{title: title, section: "/", live: true, body: p.html()}
}

// mood is the state of the worst stream.
func (p *overviewPage) mood() prune.StreamState {
	switch {
	case p.failing > 0:
		return prune.Failing
	case p.overdue > 0:
		return prune.Overdue
	default:
		return prune.OK
	}
}

func (p *overviewPage) verdict() string {
	are := func(n int, state prune.StreamState) string {
		return fmt.Sprintf("%s %s %s", observe.Count(n, "stream"), english.PluralWord(n, "is", "are"), state)
	}
	switch {
	case p.failing > 0 && p.overdue > 0:
		return fmt.Sprintf("%s, %s overdue", are(p.failing, prune.Failing), number(p.overdue))
	case p.failing+p.overdue > 0:
		return are(p.failing+p.overdue, p.mood())
	default:
		return "No stream is failing or overdue"
	}
}

func (p *overviewPage) summary() string {
	parts := []string{
		fmt.Sprintf("%s of %s OK", number(p.StreamCount()-p.failing-p.overdue), observe.Count(p.StreamCount(), "stream")),
		observe.Count(p.Retained[job.Running], "job") + " running",
	}
	if queued := p.Retained[job.Queued]; queued > 0 {
		parts = append(parts, number(queued)+" queued")
	}
	return strings.Join(append(parts, number(p.JobCount())+" retained"), " · ")
}

// activity is what an active job is doing, as far as it has said.
func activity(r *job.Record, j *job.Job) string {
	return readable(cmp.Or(latestEvent(r), j.Command, r.ID.String()))
}

// latestEvent is the headline of a job's newest event.
func latestEvent(r *job.Record) string {
	events, err := r.Events().Newest(1, job.MaxBytes).Decode()
	if err != nil || len(events) == 0 {
		return ""
	}
	return headline(&events[0].Event)
}
