package main

import (
	"io"
	"net/http"
)

type exportCommand struct {
	filterFlags
	JSON bool `help:"Has no effect: the output is always JSON Lines."`
}

func (exportCommand) Help() string {
	return `Each line is one whole job with its events, in id order. Logs and input files are not included: jobsd backup has those.

Examples:

	jobsd export > jobs.jsonl
	jobsd export --status failed --since 30d | jq -r .error`
}

func (c *exportCommand) Run(env *environment) error {
	source, err := env.reader()
	if err != nil {
		return err
	}
	response, err := source.Do(env, http.MethodGet, "/export", c.query(), nil)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	_, err = io.Copy(env.stdout, response.Body)
	return err
}
