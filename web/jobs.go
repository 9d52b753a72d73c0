package web

import (
	"fmt"
	"strings"

	"jobsd/internal/job"
	"jobsd/internal/observe"
)

var jobFields = []field{
	{"q", "Search", "Id, error, command, label…"}, {"stream", "Stream", "e.g. backup/*"}, {"worker", "Worker", "Exact name"},
	{"label", "Label", "e.g. env=prod"}, {"since", "Since", "e.g. 24h"}, {"until", "Until", "e.g. 2026-01-31"},
}

// jobList is the page of jobs.
type jobList struct {
	filter
	observe.JobPage
	statusTabs []tab
	matching   int
	// stream is set when the filter names one that exists.
	stream *streamRow
	// named is the job whose id was searched for, if it existed and is not in the list.
	named job.ID
}

func jobs(v *visit) page {
	query, err := observe.ParseJobQuery(v.request.URL.RawQuery, v.Now)
	list := &jobList{filter: v.filter(jobFields, "status", err)}
	p := page{status: list.status(), title: "Jobs", section: "/jobs", live: err == nil, body: list.html()}
	if err != nil {
		return p
	}
	var counts job.ByStatus[int]
	list.JobPage, counts = observe.SurveyJobs(v.View, query)
	list.statusTabs = tabsOf(job.Statuses, job.Status.String, func(s job.Status) int { return counts[s] }, query.Statuses)
	for _, tab := range list.statusTabs {
		if tab.current {
			list.matching += tab.count
		}
	}
	if len(query.Streams) == 1 {
		if stream := v.Stream(query.Streams[0]); stream != nil {
			list.stream, p.title = v.streamRow(stream), stream.Name
		}
	}
	if id, err := job.ParseID(query.Text); err == nil && id <= v.LastID && list.matching == 0 {
		list.named = id
	}
	return p
}

func (l *jobList) summary() string {
	if len(l.Jobs) == l.matching {
		return observe.Count(l.matching, "job")
	}
	return fmt.Sprintf("%s of %s", number(len(l.Jobs)), observe.Count(l.matching, "job"))
}

// prunedWords says what the list no longer has. Of a removed job only its
// stream and status are counted, so under any other filter it only may have matched.
func (l *jobList) prunedWords() string {
	were, newest := "were", "the newest finished"
	if l.Pruned.Count == 1 {
		were, newest = "was", "it finished"
	}
	which := observe.Count(l.Pruned.Count, "matching job")
	switch {
	case l.anyOf("q", "worker", "label", "since", "until"):
		which = observe.Count(l.Pruned.Count, "job") + " that may have matched"
	case !l.anyOf("stream", "status"):
		which = observe.Count(l.Pruned.Count, "job")
	}
	return fmt.Sprintf("%s %s pruned; %s on %s.", which, were, newest, observe.Stamp(l.Pruned.NewestFinishedAt.Time()))
}

func (l *jobList) anyOf(names ...string) bool {
	for _, name := range names {
		if strings.Join(l.query[name], "") != "" {
			return true
		}
	}
	return false
}
