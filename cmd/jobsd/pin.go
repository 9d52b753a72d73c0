package main

import (
	"net/http"

	"jobsd/internal/client"
	"jobsd/internal/observe"
)

type pinCommand struct {
	jobArgument
	jsonFlag
}

func (pinCommand) Help() string {
	return `A pinned job does not expire, and is the last that a full cap removes.

Example:

	jobsd pin job-000123`
}

func (c *pinCommand) Run(env *environment) error { return c.send(env, http.MethodPut) }

type unpinCommand pinCommand

func (unpinCommand) Help() string {
	return `A job that is past its TTL is removed at once.

Example:

	jobsd unpin job-000123`
}

func (c *unpinCommand) Run(env *environment) error {
	return (*pinCommand)(c).send(env, http.MethodDelete)
}

func (c *pinCommand) send(env *environment, method string) error {
	daemon, err := env.daemon()
	if err != nil {
		return err
	}
	j, err := client.Decode[observe.Job](daemon.Do(env, method, jobPath(c.ID)+"/pin", nil, nil))
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(env.stdout, j)
	}
	say(env.stdout, j.Retention.Explanation)
	return nil
}
