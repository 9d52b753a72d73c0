package main

import (
	"errors"
	"io/fs"
	"time"

	"jobsd/internal/auth"
	"jobsd/internal/disk"
	"jobsd/internal/job"
)

type tokenCommand struct {
	Create tokenCreateCommand `cmd:"" help:"Make a token, and print it. It cannot be shown again."`
	Ls     tokenLsCommand     `cmd:"" help:"List the tokens."`
	Revoke tokenRevokeCommand `cmd:"" help:"End a token, and the browser sessions that began with it."`
}

func (tokenCommand) Help() string {
	return `These work whether or not the daemon is running, and take effect at once.

Examples:

	jobsd token create prometheus --role metrics
	jobsd token ls
	jobsd token revoke prometheus`
}

// tokens opens the directory's tokens with open, as the directory's owner.
func (env *environment) tokens(open func(path string) (*disk.Dir, error)) (*auth.Tokens, error) {
	place, err := env.place()
	if err != nil {
		return nil, err
	}
	if err := becomeOwner(place.Dir); err != nil {
		return nil, err
	}
	dir, err := open(place.Dir)
	return auth.OpenTokens(dir), err
}

type tokenCreateCommand struct {
	Name string    `arg:"" help:"What the token is for."`
	Role auth.Role `required:"" enum:"admin,read,report,metrics" help:"admin, read (look at everything), report (write jobs) or metrics."`
}

func (tokenCreateCommand) Help() string {
	return `Example:

	TOKEN=$(jobsd token create deploys --role report)`
}

func (c *tokenCreateCommand) Run(env *environment) error {
	if err := job.CheckName("name", c.Name); err != nil {
		return usageError{err}
	}
	tokens, err := env.tokens(disk.MakeDir)
	if err != nil {
		return err
	}
	secret, err := tokens.Create(c.Name, c.Role, time.Now())
	if err == nil {
		say(env.stdout, secret)
	}
	return err
}

type tokenLsCommand struct{ jsonFlag }

func (c *tokenLsCommand) Run(env *environment) error {
	var list []auth.Token
	tokens, err := env.tokens(disk.OpenDir)
	if err == nil {
		list, err = tokens.List()
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if c.JSON {
		for i := range list {
			list[i].Hash = ""
		}
		return printJSON(env.stdout, struct {
			Tokens []auth.Token `json:"tokens"`
		}{list})
	}
	t := newTable(env.stdout, "NAME", "ROLE", "CREATED")
	for _, token := range list {
		t.row(token.Name, string(token.Role), localTime(token.CreatedAt))
	}
	return t.flush()
}

type tokenRevokeCommand struct {
	Name string `arg:"" help:"The token's name."`
}

func (c *tokenRevokeCommand) Run(env *environment) error {
	tokens, err := env.tokens(disk.OpenDir)
	if err != nil {
		return err
	}
	return tokens.Revoke(c.Name)
}
