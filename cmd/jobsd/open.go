package main

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"jobsd/internal/auth"
	"jobsd/internal/client"
	"jobsd/internal/observe"
)

type openCommand struct {
	URL *url.URL `help:"Where your browser reaches the daemon, if not at its own address or public_url." placeholder:"BASE"`
	jsonFlag
}

func (openCommand) Help() string {
	return `The link works once, within ` + observe.Span(auth.LinkTTL) + `.

Examples:

	jobsd open
	jobsd open --url http://localhost:8000    # through ssh -L 8000:localhost:7420`
}

func (c *openCommand) Run(env *environment) error {
	if c.URL != nil && (c.URL.Host == "" || c.URL.Scheme != "http" && c.URL.Scheme != "https") {
		return usageError{errors.New("--url must be an http or https URL, such as http://localhost:8000")}
	}
	daemon, err := env.daemon()
	if err != nil {
		return err
	}
	link, err := client.Decode[observe.SignInLink](daemon.Do(env, http.MethodPost, "/sign-in-links", nil, nil))
	if err != nil {
		return err
	}
	if c.URL != nil {
		link.URL = strings.TrimRight(c.URL.String(), "/") + link.Path
	}
	if c.JSON {
		return printJSON(env.stdout, link)
	}
	say(env.stdout, link.URL)
	return nil
}
