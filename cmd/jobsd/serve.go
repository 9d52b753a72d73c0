package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/benbjohnson/clock"

	"jobsd/internal/auth"
	"jobsd/internal/client"
	"jobsd/internal/config"
	"jobsd/internal/daemon"
)

type serveCommand struct {
	Listen string `help:"The TCP address, in place of the configuration's (127.0.0.1:7420)." placeholder:"ADDR"`
	configFlag
}

func (serveCommand) Help() string {
	return `SIGHUP reloads the configuration, and SIGTERM stops the daemon cleanly.

Examples:

	jobsd serve
	jobsd serve --dir /srv/jobsd --config jobsd.yaml --listen 127.0.0.1:8000`
}

func (c *serveCommand) Run(env *environment) (err error) {
	// Signals are caught first, so that one that comes during a long start is not fatal.
	ctx, stop := untilStopped(env)
	defer stop()
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)

	dir := env.dir
	if dir == "" {
		if dir, err = client.OwnDir(); err != nil {
			return usageError{err}
		}
	}
	settings, err := c.load()
	if err != nil {
		return err
	}
	if err := becomeOwner(dir); err != nil {
		return err
	}
	log := env.logger()
	d, err := daemon.Start(daemon.Options{Dir: dir, Config: settings, DefaultsMeant: c.Config != "", Clock: clock.New(), Log: log})
	if err != nil {
		return err
	}
	// What the load needed is of no further use.
	go debug.FreeOSMemory()
	log.Info("serving", "url", d.Gate.Site().Own.String(), "dir", dir, "config", cmp.Or(settings.File, "defaults"), "version", buildVersion())
	// Anywhere but on a terminal, the link would end up in a log.
	if isTerminal(env.stderr) {
		if link, err := d.Gate.NewLink(auth.Owner); err == nil {
			say(env.stderr, "Sign in at "+link.URL)
		}
	}
	return errors.Join(d.Run(ctx, hangups, c.load), d.Close())
}

func (c *serveCommand) load() (config.Config, error) {
	settings, err := config.Load(config.Find(c.Config))
	if err != nil {
		return settings, err
	}
	settings.Listen = cmp.Or(c.Listen, settings.Listen)
	return settings, settings.CheckListen()
}

func untilStopped(ctx context.Context) (context.Context, context.CancelFunc) {
	// Losing the reader of its log must not kill a daemon.
	signal.Ignore(syscall.SIGPIPE)
	return signal.NotifyContext(ctx, syscall.SIGTERM, syscall.SIGINT)
}
