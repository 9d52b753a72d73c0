// Command jobsd remembers what a machine's background jobs did.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/alecthomas/kong"

	"jobsd/internal/config"
	"jobsd/internal/jobstore"
	"jobsd/internal/observe"
)

// version is set by the Makefile.
var version string

const description = `jobsd remembers what a machine's background jobs did.

Start with:

	jobsd demo
	jobsd serve
	jobsd run --stream backup/db -- pg_dump -f db.sql shop`

// wrapping is all that `jobsd run` needs of the command line.
type wrapping struct {
	Dir string `help:"The daemon's directory. By default it is the user's own, else the system's." env:"JOBSD_DIR" placeholder:"DIR"`

	Run runCommand `cmd:"" group:"Record" help:"Run a command and record it."`
}

type commands struct {
	Version kong.VersionFlag `help:"Print the version."`
	wrapping

	Serve serveCommand `cmd:"" group:"Record" help:"Run the daemon."`
	Demo  demoCommand  `cmd:"" group:"Record" help:"Run a daemon with made-up history, in a temporary directory."`

	Status  statusCommand  `cmd:"" group:"Look" help:"Say whether anything is wrong. Exits 1 when a stream is failing or overdue."`
	Ls      lsCommand      `cmd:"" group:"Look" help:"List jobs, newest first."`
	Show    showCommand    `cmd:"" group:"Look" help:"Show one job, or why it is gone."`
	Logs    logsCommand    `cmd:"" group:"Look" help:"Print a job's output."`
	Streams streamsCommand `cmd:"" group:"Look" help:"List work streams and their state."`
	Open    openCommand    `cmd:"" group:"Look" help:"Print a link that signs a browser in to the admin pages."`

	Plan   planCommand   `cmd:"" group:"Keep" help:"Show what a start would keep and remove. Changes nothing."`
	Pin    pinCommand    `cmd:"" group:"Keep" help:"Keep a job whatever its age."`
	Unpin  unpinCommand  `cmd:"" group:"Keep" help:"Return a job to the policy."`
	Forget forgetCommand `cmd:"" group:"Keep" help:"Remove a job, or a stream's jobs, from the disk now."`

	Token  tokenCommand  `cmd:"" group:"Operate" help:"Manage the tokens that TCP requests need."`
	Export exportCommand `cmd:"" group:"Operate" help:"Print jobs as JSON Lines."`
	Import importCommand `cmd:"" group:"Operate" help:"Add jobs from JSON Lines or an array, under new ids."`
	Check  checkCommand  `cmd:"" group:"Operate" help:"Verify the directory and the configuration."`
	Repair repairCommand `cmd:"" group:"Operate" help:"Save every whole job of a damaged directory."`
	Backup backupCommand `cmd:"" group:"Operate" help:"Write a consistent tar of the directory."`
}

// The exit codes of every command but run.
const (
	exitFailed = 1
	exitUsage  = 2
)

// exitCode ends a command that has already said all there is to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// usageError is a command line that cannot be meant.
type usageError struct{ error }

func main() { os.Exit(run(os.Args[1:], os.Stdout, os.Stderr)) }

func run(args []string, stdout, stderr io.Writer) int {
	if len(args) == 0 {
		args = []string{"--help"}
	}
	var cli commands
	options := []kong.Option{
		kong.Name("jobsd"), kong.Description(description), kong.Writers(stdout, stderr),
		kong.Vars{"version": "jobsd " + buildVersion()}, kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
	}
	var parser *kong.Kong
	if args[0] == "run" {
		// Building the other commands would add a sixth to the wrapper's overhead.
		parser = kong.Must(&cli.wrapping, options...)
	} else {
		parser = kong.Must(&cli, options...)
	}
	command, err := parser.Parse(args)
	if err != nil {
		err = usageError{fmt.Errorf("%w (see jobsd --help)", err)}
	} else {
		err = command.Run(&environment{Context: context.Background(), dir: cli.Dir, stdout: stdout, stderr: stderr})
	}
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	_, _ = fmt.Fprintln(stderr, "jobsd:", harmlessLines(err.Error()))
	return exitCodeOf(err)
}

func exitCodeOf(err error) int {
	_, usage := errors.AsType[usageError](err)
	_, badConfig := errors.AsType[*config.Error](err)
	_, noConfig := errors.AsType[*jobstore.ConfigMissingError](err)
	// A flag's value that the daemon refuses is wrong usage; a file's line that it refuses is not.
	problem, refused := errors.AsType[*observe.Problem](err)
	if usage || badConfig || noConfig || refused && problem.Code == "invalid_request" && problem.Line == 0 {
		return exitUsage
	}
	return exitFailed
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
