package main

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"jobsd/internal/client"
	"jobsd/internal/observe"
)

type lsCommand struct {
	filterFlags
	Limit int  `help:"How many jobs to list." default:"50" short:"n"`
	All   bool `help:"List every matching job." short:"a"`
	jsonFlag
}

func (lsCommand) Help() string {
	return `Examples:

	jobsd ls --status failed --since 3d
	jobsd ls --stream 'backup/*' -n 10
	jobsd ls -q 'disk full' --json`
}

func (c *lsCommand) Run(env *environment) error {
	if c.All {
		c.Limit = math.MaxInt
	} else if c.Limit < 1 {
		return usageError{errors.New("--limit must be at least 1")}
	}
	list, err := c.fetch(env)
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(env.stdout, list)
	}
	if err := printJobs(env, list.Jobs); err != nil {
		return err
	}
	// Remarks go to stderr, so that the table can be piped.
	if len(list.Jobs) == 0 {
		say(env.stderr, "No retained job matches.")
	} else if list.NextCursor != nil {
		say(env.stderr, "More jobs match: raise --limit, or give --all.")
	}
	if pruned := list.Pruned; pruned != nil {
		say(env.stderr, fmt.Sprintf("Pruned: %s of these streams and statuses, the newest finished %s.",
			observe.Count(pruned.Count, "job"), localTime(pruned.NewestFinishedAt.Time())))
	}
	return nil
}

func (c *lsCommand) fetch(env *environment) (list observe.JobList, err error) {
	source, err := env.reader()
	if err != nil {
		return list, err
	}
	query := c.query()
	for {
		query.Set("limit", strconv.Itoa(min(c.Limit-len(list.Jobs), observe.MaxLimit)))
		page, err := client.Get[observe.JobList](env, source, "/jobs", query)
		if err != nil {
			return list, err
		}
		list = observe.JobList{Jobs: append(list.Jobs, page.Jobs...), NextCursor: page.NextCursor, Pruned: page.Pruned}
		if page.NextCursor == nil || len(list.Jobs) == c.Limit {
			return list, nil
		}
		query.Set("cursor", *page.NextCursor)
	}
}

// troubleWidth keeps one long error from widening a whole table.
const troubleWidth = 70

func printJobs(env *environment, jobs []observe.Job) error {
	if len(jobs) == 0 {
		return nil
	}
	t, now := newTable(env.stdout, "ID", "STREAM", "STATUS", "CREATED", "TOOK", "KEPT", "ERROR"), time.Now()
	for i := range jobs {
		j := &jobs[i]
		kept := string(j.Retention.Reason)
		if expires := j.Retention.ExpiresAt; expires != 0 {
			kept = "until " + expires.Time().Local().Format(time.DateOnly)
		}
		t.row(j.ID.String(), j.Stream, j.Status.String(), localTime(j.CreatedAt), took(j, now), kept, shorten(observe.Trouble(&j.Job), troubleWidth))
	}
	return t.flush()
}

func took(j *observe.Job, now time.Time) string {
	if elapsed, known := j.Elapsed(now); known {
		return observe.Elapsed(elapsed)
	}
	return ""
}
