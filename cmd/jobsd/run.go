package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"jobsd/internal/runner"
)

// runCommand takes every value as text: a wrong one must not keep the command from running.
type runCommand struct {
	Stream  verbatim  `help:"The work stream. By default it is the command's base name." placeholder:"NAME"`
	Input   verbatims `help:"A file to attach to the job. Repeatable." placeholder:"FILE"`
	Timeout verbatim  `help:"End the command's process group after this long." placeholder:"D"`
	Label   verbatims `help:"A label for the job. Repeatable." placeholder:"NAME=VALUE"`
	Lease   verbatim  `help:"How long after the wrapper falls silent the job counts as interrupted (90s)." placeholder:"D"`
	Worker  verbatim  `help:"The worker. By default it is the host's name." placeholder:"NAME"`
	Command verbatims `arg:"" passthrough:"partial" help:"The command and its arguments."`
}

func (runCommand) Help() string {
	return `The command always runs, and run ends as it ended. When the daemon is away, the result waits in a spool.

Examples:

	jobsd run --stream backup/db -- pg_dump -f db.sql shop
	jobsd run --timeout 2h --label site=eu --input prices.csv -- ./import prices.csv
	jobsd run --stream cleanup -- sh -c 'find /srv/cache -mtime +7 -delete'`
}

func (c *runCommand) Run(env *environment) error {
	command := c.Command
	if len(command) > 0 && command[0] == "--" {
		command = command[1:]
	}
	if len(command) == 0 {
		return usageError{errors.New("run needs a command: jobsd run --stream NAME -- COMMAND")}
	}
	end, err := runner.Run(env, &runner.Options{
		Command: command, Stream: string(c.Stream), Worker: string(c.Worker), Timeout: string(c.Timeout), Lease: string(c.Lease),
		Labels: c.Label, Inputs: c.Input, Dir: env.dir, Remote: env.remote,
	})
	if err != nil {
		// A closed stderr must not change how run ends.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		_, _ = fmt.Fprintln(env.stderr, "jobsd:", harmlessLines(err.Error()))
	}
	return exitCode(end.Repeat())
}

// verbatim is a value with its bytes as they were given. Kong's own strings lose what is not UTF-8.
type verbatim string

// Decode implements kong.MapperValue.
func (v *verbatim) Decode(ctx *kong.DecodeContext) error {
	token, err := ctx.Scan.PopValue("string")
	*v = verbatim(token.String())
	return err
}

// verbatims is a repeatable flag, or all the arguments that are left.
type verbatims []string

// Decode implements kong.MapperValue.
func (v *verbatims) Decode(ctx *kong.DecodeContext) error {
	for {
		var value verbatim
		if err := value.Decode(ctx); err != nil {
			return err
		}
		if *v = append(*v, string(value)); ctx.Value.Flag != nil || ctx.Scan.Peek().IsEOL() {
			return nil
		}
	}
}
