package main

import (
	"fmt"
	"time"

	"jobsd/internal/job"
	"jobsd/internal/jobstore"
	"jobsd/internal/observe"
	"jobsd/internal/prune"
)

type planCommand struct {
	configFlag
	At string `help:"The time of the start: RFC 3339, a date, or a duration from now such as 7d." placeholder:"TIME"`
	jsonFlag
}

func (planCommand) Help() string {
	return `Without --config it uses the configuration that the directory was last served with. A daemon may be running.

Examples:

	jobsd plan --config stricter.yaml
	jobsd plan --at 2027-03-01T00:00:00Z --json`
}

// decision is one job's fate.
type decision struct {
	ID     job.ID       `json:"id"`
	Reason prune.Reason `json:"reason"`
}

func (c *planCommand) Run(env *environment) error {
	at, err := c.time(time.Now())
	if err != nil {
		return usageError{fmt.Errorf("--at: %w", err)}
	}
	files, err := env.files(c.Config)
	if err != nil {
		return err
	}
	view := files.Store.View()
	plan := view.PlanStart(*view.Policy, at)
	if !c.JSON {
		return printPlan(env, plan, at)
	}
	var decisions struct {
		Keep   []decision `json:"keep"`
		Remove []decision `json:"remove"`
	}
	for r := range plan.After.Jobs() {
		decisions.Keep = append(decisions.Keep, decision{r.ID, plan.After.Verdict(r).Reason})
	}
	for _, removal := range plan.Remove {
		decisions.Remove = append(decisions.Remove, decision{removal.Job.ID, removal.Reason})
	}
	return printJSON(env.stdout, decisions)
}

func (c *planCommand) time(now time.Time) (time.Time, error) {
	if c.At == "" {
		return now, nil
	}
	return job.ParseTime(c.At, now.Add)
}

func printPlan(env *environment, plan jobstore.Plan, at time.Time) error {
	t := newTable(env.stdout, "ID", "STREAM", "STATUS", "FINISHED", "FATE", "REASON")
	row := func(r *job.Record, fate, reason string) {
		t.row(r.ID.String(), r.Stream, r.Status.String(), localTime(r.Finished.Time()), fate, reason)
	}
	for r := range plan.After.Jobs() {
		verdict := plan.After.Verdict(r)
		if verdict.ExpiresAt == 0 {
			row(r, "keep", string(verdict.Reason))
		} else {
			row(r, "keep", fmt.Sprintf("%s, until %s", verdict.Reason, localTime(verdict.ExpiresAt.Time())))
		}
	}
	for _, removal := range plan.Remove {
		row(removal.Job, "remove", fmt.Sprintf("%s (%s)", removal.Reason, removal.Limit))
	}
	if err := t.flush(); err != nil {
		return err
	}
	say(env.stdout, "")
	say(env.stdout, fmt.Sprintf("A start at %s would keep %s and remove %s. Nothing was changed.",
		localTime(at), observe.Count(plan.After.JobCount(), "job"), observe.Count(len(plan.Remove), "job")))
	return nil
}
