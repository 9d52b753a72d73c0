package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"syscall"

	"github.com/benbjohnson/clock"

	"jobsd/internal/client"
	"jobsd/internal/daemon"
	"jobsd/internal/disk"
	"jobsd/internal/jobstore"
)

// environment is what every command runs in.
type environment struct {
	context.Context
	// dir is --dir or JOBSD_DIR, and may be empty.
	dir            string
	stdout, stderr io.Writer
}

// configFlag names the configuration file.
type configFlag struct {
	Config string `help:"The configuration file; /dev/null means the defaults." env:"JOBSD_CONFIG" placeholder:"FILE"`
}

// jsonFlag asks for data in place of a table.
type jsonFlag struct {
	JSON bool `help:"Print JSON."`
}

func (env *environment) logger() *slog.Logger { return slog.New(slog.NewTextHandler(env.stderr, nil)) }

// place finds the daemon that the command is about.
func (env *environment) place() (client.Place, error) {
	place, err := client.Locate(env, env.dir, client.System)
	if _, missing := os.Stat(client.System.Dir); err == nil && missing == nil && env.dir == "" && place != client.System && !place.Served() {
		// An empty history of the user's own would pass for the machine's.
		return place, errors.New("the system's history is private: use sudo, or --dir for a directory of your own")
	}
	return place, err
}

// remote returns the client of JOBSD_URL, or nil when that is unset or a directory is given.
func (env *environment) remote() (*client.Client, error) {
	url := os.Getenv("JOBSD_URL")
	if url == "" || env.dir != "" {
		return nil, nil
	}
	c, err := client.Remote(url, os.Getenv("JOBSD_TOKEN"))
	if err != nil {
		return nil, usageError{err}
	}
	return c, nil
}

// daemon returns a client of the running daemon, or jobstore.ErrReadOnly when none runs.
func (env *environment) daemon() (*client.Client, error) {
	if c, err := env.remote(); c != nil || err != nil {
		return c, err
	}
	place, err := env.place()
	if err != nil {
		return nil, err
	}
	if !place.Running(env) {
		return nil, fmt.Errorf("%s: %w", place.Dir, jobstore.ErrReadOnly)
	}
	return client.Socket(place.Socket), nil
}

// reader returns a client of the running daemon, or else of its files.
func (env *environment) reader() (*client.Client, error) {
	c, err := env.daemon()
	if !errors.Is(err, jobstore.ErrReadOnly) {
		return c, err
	}
	files, err := env.files(os.Getenv("JOBSD_CONFIG"))
	if err != nil {
		return nil, err
	}
	return client.InProcess(files.Handler(env.logger())), nil
}

// files reads the directory, which stays open until the command ends.
func (env *environment) files(configFile string) (*daemon.Files, error) {
	place, err := env.place()
	if err != nil {
		return nil, err
	}
	return daemon.ReadFiles(place.Dir, configFile, clock.New())
}

// openDir opens the directory, for a command that works on its files.
func (env *environment) openDir() (*disk.Dir, error) {
	place, err := env.place()
	if err != nil {
		return nil, err
	}
	return disk.OpenDir(place.Dir)
}

// becomeOwner makes root act as the user who owns a directory, so that it
// leaves no file there that the daemon cannot open.
func becomeOwner(dir string) error {
	info, err := os.Stat(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	owner, ok := info.Sys().(*syscall.Stat_t)
	if !ok || os.Geteuid() != 0 || owner.Uid == 0 {
		return nil
	}
	return errors.Join(syscall.Setgroups(nil), syscall.Setgid(int(owner.Gid)), syscall.Setuid(int(owner.Uid)))
}
