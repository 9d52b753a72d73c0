package main

import (
	"net/url"
	"strconv"
	"strings"
	"time"

	"jobsd/internal/client"
	"jobsd/internal/job"
	"jobsd/internal/observe"
)

type streamsCommand struct {
	State  []string `help:"Only these states: failing, overdue or ok."`
	Search string   `help:"Only streams whose name has this text." short:"q" placeholder:"TEXT"`
	jsonFlag
}

func (streamsCommand) Help() string {
	return `Examples:

	jobsd streams
	jobsd streams --state failing,overdue --json`
}

func (c *streamsCommand) Run(env *environment) error {
	source, err := env.reader()
	if err != nil {
		return err
	}
	streams, err := fetchStreams(env, source, url.Values{"state": c.State, "q": {c.Search}})
	switch {
	case err != nil:
		return err
	case c.JSON:
		return printJSON(env.stdout, observe.StreamList{Streams: streams})
	case len(streams) == 0:
		say(env.stderr, "No stream matches.")
		return nil
	default:
		return printStreams(env, streams)
	}
}

func fetchStreams(env *environment, source *client.Client, query url.Values) (streams []observe.Stream, err error) {
	query.Set("limit", strconv.Itoa(observe.MaxLimit))
	for {
		page, err := client.Get[observe.StreamList](env, source, "/streams", query)
		if streams = append(streams, page.Streams...); err != nil || page.NextCursor == nil {
			return streams, err
		}
		query.Set("cursor", *page.NextCursor)
	}
}

func printStreams(env *environment, streams []observe.Stream) error {
	now := time.Now()
	ago := func(t *time.Time) string {
		if t == nil {
			return "never"
		}
		return observe.Relative(*t, now)
	}
	t := newTable(env.stdout, "STREAM", "STATE", "LAST SUCCESS", "LAST FAILURE", "IN A ROW", "JOBS", "DETAIL")
	for i := range streams {
		s := &streams[i]
		detail := ""
		if s.ConsecutiveFailures > 0 {
			detail = strings.TrimSpace(s.LastFailureID.String() + " " + shorten(s.LastError, troubleWidth))
		} else if s.DueAt != nil {
			detail = "due " + ago(s.DueAt)
		}
		t.row(s.Name, string(s.State), ago(s.LastSuccessAt), ago(s.LastFailureAt),
			strconv.Itoa(s.ConsecutiveFailures), strconv.Itoa(job.Sum(s.Retained, job.Statuses)), detail)
	}
	return t.flush()
}
