package main

import (
	"errors"
	"net/http"
	"net/url"

	"jobsd/internal/client"
	"jobsd/internal/job"
	"jobsd/internal/jobstore"
	"jobsd/internal/observe"
)

type forgetCommand struct {
	ID     job.ID `arg:"" optional:"" help:"The job's id, such as job-000123, or just 123."`
	Stream string `help:"Forget all of this stream's finished jobs, and its summary." placeholder:"NAME"`
	jsonFlag
}

func (forgetCommand) Help() string {
	return `The jobs and their logs leave the disk before it returns, pinned or not. A link to one then says that it was forgotten.
It works only through the socket in the daemon's directory.

Examples:

	jobsd forget job-000123
	jobsd forget --stream backup/old-server`
}

func (c *forgetCommand) Run(env *environment) error {
	if (c.ID == 0) == (c.Stream == "") {
		return usageError{errors.New("give either a job's id or --stream NAME")}
	}
	daemon, err := env.daemon()
	if err != nil {
		return err
	}
	path, query := jobPath(c.ID), url.Values{}
	if c.Stream != "" {
		path, query = "/streams", url.Values{"name": {c.Stream}}
	}
	result, err := client.Decode[observe.Forgotten](daemon.Do(env, http.MethodDelete, path, query, nil))
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(env.stdout, result)
	}
	say(env.stdout, "Forgot "+observe.Count(result.Forgotten, "job")+".")
	for _, name := range result.SetAside {
		say(env.stdout, name+" is an unmasked original that may still hold a copy. Delete it, or it goes after "+observe.Span(jobstore.SetAsideTTL)+".")
	}
	return nil
}
