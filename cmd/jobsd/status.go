package main

import (
	"fmt"
	"net/url"

	"github.com/dustin/go-humanize"

	"jobsd/internal/client"
	"jobsd/internal/job"
	"jobsd/internal/observe"
	"jobsd/internal/prune"
)

type statusCommand struct{ jsonFlag }

func (statusCommand) Help() string {
	return `Examples:

	jobsd status
	jobsd status >/dev/null || echo 'a job needs attention'`
}

// statusReport is what status prints.
type statusReport struct {
	OK bool `json:"ok"`
	// Streams are those that are failing or overdue.
	Streams   []observe.Stream    `json:"streams"`
	Retention observe.Observation `json:"retention"`
}

func (c *statusCommand) Run(env *environment) error {
	source, err := env.reader()
	if err != nil {
		return err
	}
	var report statusReport
	if report.Retention, err = client.Get[observe.Observation](env, source, "/retention", nil); err != nil {
		return err
	}
	if report.Streams, err = fetchStreams(env, source, url.Values{"state": {string(prune.Failing), string(prune.Overdue)}}); err != nil {
		return err
	}
	if report.OK = len(report.Streams) == 0; c.JSON {
		err = printJSON(env.stdout, report)
	} else {
		err = report.print(env)
	}
	if err == nil && !report.OK {
		return exitCode(exitFailed)
	}
	return err
}

func (r *statusReport) print(env *environment) error {
	if r.OK {
		say(env.stdout, "No stream is failing or overdue.")
	} else if err := printStreams(env, r.Streams); err != nil {
		return err
	}
	o := &r.Retention
	say(env.stdout, "")
	t := newTable(env.stdout)
	t.field("Active", fmt.Sprintf("%d running, %d queued", o.Retained.ByStatus[job.Running], o.Retained.ByStatus[job.Queued]))
	t.field("Retained", observe.Count(o.Retained.Total, "job")+" in "+humanize.IBytes(uint64(o.Retained.Bytes)))
	t.field("Removed", observe.Count(o.Removed.Total, "job"))
	for _, warning := range o.Warnings {
		t.field("Warning", warning.Message)
	}
	return t.flush()
}
