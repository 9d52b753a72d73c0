package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"

	"jobsd/internal/auth"
	"jobsd/internal/backup"
	"jobsd/internal/daemon"
	"jobsd/internal/disk"
	"jobsd/internal/observe"
)

type backupCommand struct {
	File string `arg:"" help:"The tar to write, or - for standard output."`
	configFlag
	jsonFlag
}

func (backupCommand) Help() string {
	return `A daemon may be running. The tar holds the history of one moment, with its local logs, input files and tokens' hashes.
To restore it, unpack it into an empty directory.

Examples:

	jobsd backup jobsd.tar
	jobsd backup - | gzip > jobsd.tar.gz
	mkdir -m 700 restored && tar -xf jobsd.tar -C restored`
}

func (c *backupCommand) Run(env *environment) (err error) {
	dir, err := env.openDir()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, dir.Close()) }()
	// The configuration only masks a jobs.json that is still to be adopted, so a bad one must not stop the backups.
	settings, err := daemon.ConfigOf(dir, c.Config)
	if err != nil {
		say(env.stderr, "jobsd: warning: "+err.Error())
	}
	var summary backup.Summary
	write := func(w io.Writer) (err error) {
		summary, err = backup.Write(w, storeOptions(dir, &settings), auth.TokensFile)
		return err
	}
	report := env.stdout
	switch {
	case c.File != "-":
		err = c.writeFile(dir.Path(), write)
	case isTerminal(env.stdout):
		err = usageError{errors.New("a tar is not for a terminal: redirect it, or name a file")}
	default:
		report, err = env.stderr, write(env.stdout)
	}
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(report, summary)
	}
	say(report, fmt.Sprintf("Backed up %s, %s and %s (%s).", observe.Count(summary.Jobs, "job"), observe.Count(summary.Logs, "log"),
		observe.Count(summary.Inputs, "input file"), humanize.IBytes(uint64(summary.Bytes))))
	return nil
}

// writeFile replaces the file only with a whole backup, and never replaces a device, a link or the history itself.
func (c *backupCommand) writeFile(source string, write func(io.Writer) error) (err error) {
	if info, err := os.Lstat(c.File); err == nil && !info.Mode().IsRegular() {
		return usageError{fmt.Errorf("%s is not a regular file: name one, or give - and redirect the output", c.File)}
	}
	parent := filepath.Dir(c.File)
	parentInfo, err := os.Stat(parent)
	if err != nil {
		return err
	}
	if sourceInfo, err := os.Stat(source); err == nil && os.SameFile(sourceInfo, parentInfo) {
		return usageError{fmt.Errorf("%s is in the directory to back up: choose another place", c.File)}
	}
	target, err := disk.OpenDir(parent)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, target.Close()) }()
	if err := target.ReplaceWith(filepath.Base(c.File), write); err != nil {
		return err
	}
	return target.SyncDir(".")
}
