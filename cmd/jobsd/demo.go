package main

import (
	"errors"
	"log/slog"
	"os"
	"sync"

	"github.com/benbjohnson/clock"

	"jobsd/internal/auth"
	"jobsd/internal/daemon"
	"jobsd/internal/demo"
)

type demoCommand struct {
	Listen string `help:"The TCP address. By default it is a free port on loopback." default:"127.0.0.1:0" placeholder:"ADDR"`
}

func (demoCommand) Help() string {
	return `It prints a link to the admin pages. Ctrl-C stops it and deletes its directory. With --dir, which must be empty, the directory stays.

Example:

	jobsd demo`
}

func (c *demoCommand) Run(env *environment) (err error) {
	ctx, stop := untilStopped(env)
	defer stop()
	settings := demo.Config()
	settings.Listen = c.Listen
	if err := settings.CheckListen(); err != nil {
		return err
	}
	dir := env.dir
	if dir == "" {
		if dir, err = os.MkdirTemp("", "jobsd-demo-"); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	} else if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return usageError{errors.New(dir + " is not empty, and the demo must not mix with real history: leave out --dir and JOBSD_DIR")}
	}
	now := clock.New()
	if err := demo.Seed(ctx, dir, now.Now()); err != nil {
		return err
	}
	log := slog.New(slog.NewTextHandler(env.stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	d, err := daemon.Start(daemon.Options{Dir: dir, Config: settings, Clock: now, Log: log})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.Close()) }()
	link, err := d.Gate.NewLink(auth.Owner)
	if err != nil {
		return err
	}
	say(env.stdout, "Open "+link.URL)
	say(env.stdout, "Try the commands too, such as: jobsd status --dir "+dir)

	var live sync.WaitGroup
	defer live.Wait()
	defer stop()
	live.Go(func() { demo.Animate(ctx, d, now) })
	return d.Run(ctx, nil, nil)
}
