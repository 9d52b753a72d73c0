// Package daemon is the wiring: listeners, the tick, reload and shutdown.
package daemon

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/benbjohnson/clock"

	"jobsd/internal/api"
	"jobsd/internal/auth"
	"jobsd/internal/belongings"
	"jobsd/internal/config"
	"jobsd/internal/disk"
	"jobsd/internal/jobstore"
	"jobsd/internal/jobstore/snapshot"
	"jobsd/internal/metrics"
	"jobsd/internal/observe"
	"jobsd/internal/redact"
)

// Options starts a daemon.
type Options struct {
	Dir    string
	Config config.Config
	// DefaultsMeant allows the default configuration in a directory that was last served with a file.
	DefaultsMeant bool
	Clock         clock.Clock
	Log           *slog.Logger
}

// Daemon serves one directory.
type Daemon struct {
	observe.Observer
	Gate *auth.Gate
	// Handler is every route, for requests that carry an auth.Identity.
	Handler http.Handler

	dir         *disk.Dir
	config      config.Config
	clock       clock.Clock
	log         *slog.Logger
	certificate atomic.Pointer[tls.Certificate]
	// warnings are those that the log has already given.
	warnings []observe.WarningCode

	// stop ends what runs in the background, and the requests that follow a log.
	stop       context.CancelFunc
	background sync.WaitGroup
	// nextPulse is closed by the next Pulse.
	nextPulse atomic.Pointer[chan struct{}]
	// closers undo the start, in reverse.
	closers []func() error
	// broken takes the error of a listener that stopped by itself.
	broken chan error
}

// Start opens the directory and serves it. Run keeps it going, and Close stops it.
func Start(o Options) (_ *Daemon, err error) {
	ctx, stop := context.WithCancel(context.Background())
	d := &Daemon{config: o.Config, clock: o.Clock, log: o.Log, stop: stop, broken: make(chan error, 1)}
	d.nextPulse.Store(new(make(chan struct{})))
	defer func() {
		if err != nil {
			err = errors.Join(err, d.Close())
		}
	}()
	if err := d.claim(o.Dir); err != nil {
		return nil, err
	}
	// The port comes before the store, so that a start that cannot serve prunes nothing.
	tcp, own, err := d.listenTCP(ctx)
	if err != nil {
		return nil, err
	}
	measured := metrics.New()
	if err := d.open(o.DefaultsMeant, measured); err != nil {
		return nil, err
	}
	key, err := auth.LoadKey(d.dir)
	if err != nil {
		d.log.Warn("cannot store the session key: browsers must sign in again after a restart", "error", err)
	}
	d.Gate = auth.NewGate(auth.OpenTokens(d.dir), key, auth.Site{Own: own, Public: o.Config.PublicURL, AllowedHosts: o.Config.AllowedHosts}, d.clock)
	d.Handler = d.routes(&api.API{Observer: d.Observer, Gate: d.Gate, Metrics: measured.Handler(&d.Observer), Log: d.log})

	d.closers = append(d.closers, func() error { d.background.Wait(); return nil })
	d.background.Go(func() { d.Keeper.Run(ctx) })
	if err := d.listenLocally(ctx); err != nil {
		return nil, err
	}
	d.serve(ctx, tcp, d.Gate.Guard(d.Handler), nil)
	d.background.Go(func() { d.drainSpools(ctx, o.Config.Shared.Spool) })
	d.logWarnings()
	return d, nil
}

func (d *Daemon) claim(path string) (err error) {
	if d.dir, err = disk.MakeDir(path); err != nil {
		return fmt.Errorf("cannot use the directory: %w", err)
	}
	d.closers = append(d.closers, d.dir.Close)
	if err := d.dir.Lock(); err != nil {
		return err
	}
	return d.dir.MakePrivate(snapshot.JobsFile, snapshot.LedgerFile, auth.TokensFile, auth.KeyFile)
}

func (d *Daemon) open(defaultsMeant bool, measured *metrics.Metrics) (err error) {
	d.Store, err = jobstore.Open(jobstore.Options{
		FS: d.dir, Clock: d.clock, Settings: Settings(&d.config), DefaultsMeant: defaultsMeant, Log: d.log, OnSync: measured.ObserveSync,
	})
	if err != nil {
		return fmt.Errorf("%s: %w", d.dir.Path(), err)
	}
	d.closers = append(d.closers, d.Store.Close)
	d.noteConfigFile()
	d.Keeper, err = belongings.Open(belongings.Options{Dir: d.dir, Store: d.Store, Archive: d.config.Archive, Clock: d.clock, Log: d.log})
	return err
}

// noteConfigFile keeps a second copy of what the ledger says, so that a repair
// after losing the ledger does not let the defaults in.
func (d *Daemon) noteConfigFile() {
	if err := d.dir.NoteInLock(d.config.File); err != nil {
		d.log.Warn("cannot note the configuration file in the lock", "error", err)
	}
}

// Settings is the part of a configuration that the store follows.
func Settings(c *config.Config) jobstore.Settings {
	return jobstore.Settings{Policy: c.Policy, Masker: redact.New(c.Redact), ConfigFile: c.File}
}

// Close finishes the requests under way, makes the files current and releases the directory.
func (d *Daemon) Close() (err error) {
	d.stop()
	for _, closer := range slices.Backward(d.closers) {
		err = errors.Join(err, closer())
	}
	d.closers = nil
	return err
}
