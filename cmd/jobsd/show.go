package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"jobsd/internal/client"
	"jobsd/internal/observe"
)

type showCommand struct {
	jobArgument
	jsonFlag
}

func (showCommand) Help() string {
	return `For a job that was pruned it says when and why, and exits 1.

Examples:

	jobsd show job-000123
	jobsd show 123 --json`
}

func (c *showCommand) Run(env *environment) error {
	source, err := env.reader()
	if err != nil {
		return err
	}
	j, err := client.Get[observe.Job](env, source, jobPath(c.ID), nil)
	if problem, ok := errors.AsType[*observe.Problem](err); ok && c.JSON {
		return cmp.Or(printJSON(env.stdout, problem), error(exitCode(exitFailed)))
	} else if ok && problem.Status == http.StatusGone {
		return cmp.Or(printGone(env, problem), error(exitCode(exitFailed)))
	} else if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(env.stdout, j)
	}
	return printJob(env, &j)
}

// field adds a row for each line of a value, and none for no value.
func (t table) field(name, value string) {
	for line := range strings.Lines(value) {
		t.row(name, cmp.Or(strings.TrimRight(line, "\r\n"), " "))
		name = " "
	}
}

func exitCodeText(code *int) string {
	if code == nil {
		return ""
	}
	return strconv.Itoa(*code)
}

func printGone(env *environment, problem *observe.Problem) error {
	say(env.stdout, problem.Detail)
	gone := problem.Job
	if gone == nil {
		return nil
	}
	say(env.stdout, "")
	t := newTable(env.stdout)
	t.field("Stream", gone.Stream)
	t.field("Status", gone.Status.String())
	t.field("Exit code", exitCodeText(gone.ExitCode))
	t.field("Error class", gone.ErrorClass)
	t.field("Key", gone.Key)
	t.field("Finished", localTime(gone.FinishedAt.Time()))
	t.field("Removed", localTime(gone.RemovedAt.Time()))
	t.field("Reason", string(gone.Reason))
	return t.flush()
}

func printJob(env *environment, j *observe.Job) error {
	t := newTable(env.stdout)
	t.field("Job", j.ID.String())
	t.field("Stream", j.Stream)
	t.field("Status", j.Status.String())
	t.field("Interrupted", observe.WhyInterrupted(&j.Job))
	t.field("Exit code", exitCodeText(j.ExitCode))
	t.field("Error", j.Error)
	t.field("Error class", j.ErrorClass)
	t.field("Command", j.Command)
	t.field("Type", j.Type)
	t.field("Worker", j.Worker)
	t.field("Key", j.Key)
	t.field("Created", localTime(j.CreatedAt))
	t.field("Started", localTime(j.StartedAt))
	t.field("Finished", localTime(j.FinishedAt))
	t.field("Took", took(j, time.Now()))
	if j.Steps > 0 {
		t.field("Progress", fmt.Sprintf("%d of %d", j.Completed, j.Steps))
	}
	for _, name := range slices.Sorted(maps.Keys(j.Labels)) {
		t.field("Label", name+"="+j.Labels[name])
	}
	t.field("Inputs", strings.Join(j.Inputs, "\n"))
	if j.Log.Name != "" {
		t.field("Output", "jobsd logs "+j.ID.String())
	}
	t.field("Retention", j.Retention.Explanation)
	if err := t.flush(); err != nil {
		return err
	}
	return printEvents(env, j)
}

func printEvents(env *environment, j *observe.Job) error {
	events, err := j.Progress.Decode()
	if err != nil || len(events) == 0 && j.EventsDropped == 0 {
		return err
	}
	say(env.stdout, "")
	if j.EventsDropped > 0 {
		say(env.stdout, "Dropped: "+observe.Count(int(j.EventsDropped), "earlier event")+".")
	}
	t := newTable(env.stdout, "TIME", "TYPE", "PHASE", "MESSAGE")
	for _, event := range events {
		details := slices.DeleteFunc([]string{event.Message, string(event.Data), string(event.Unknown)}, func(s string) bool { return s == "" })
		t.row(localTime(event.At), event.Type, event.Phase, strings.Join(details, " "))
	}
	return t.flush()
}
