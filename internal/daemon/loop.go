package daemon

import (
	"context"
	"errors"
	"os"
	"slices"

	systemd "github.com/coreos/go-systemd/v22/daemon"

	"jobsd/internal/auth"
	"jobsd/internal/config"
	"jobsd/internal/jobstore"
	"jobsd/internal/observe"
)

// Run keeps the daemon going until ctx ends. At each signal on hangups it reloads what load returns.
func (d *Daemon) Run(ctx context.Context, hangups <-chan os.Signal, load func() (config.Config, error)) error {
	pulse, tick := d.clock.Ticker(jobstore.PulseInterval), d.clock.Ticker(d.config.Policy.Interval)
	defer pulse.Stop()
	defer tick.Stop()
	var heap heapTuner
	notify(systemd.SdNotifyReady)
	defer notify(systemd.SdNotifyStopping)
	for {
		select {
		case <-ctx.Done():
			return nil
		case err := <-d.broken:
			return err
		case <-pulse.C:
			// A pulse goes through the store's locks, so the watchdog notices a store that hangs.
			d.Pulse()
			heap.tune(d.Store.View().Bytes)
			notify(systemd.SdNotifyWatchdog)
		case <-tick.C:
			d.Tick()
		case <-hangups:
			if err := d.Reload(load()); err != nil {
				d.log.Error("the configuration is refused, and the old one stays in force", "error", err)
			} else {
				tick.Reset(d.config.Policy.Interval)
			}
		}
		d.logWarnings()
	}
}

// notify tells systemd, if it started the daemon.
func notify(state string) { _, _ = systemd.SdNotify(false, state) }

// Pulse does what is due each second: the store's pulse, and a look at the spools.
func (d *Daemon) Pulse() {
	d.Store.Pulse()
	close(*d.nextPulse.Swap(new(make(chan struct{}))))
}

// Tick runs the pruner's pass, then the sweeps of what belongs to jobs.
func (d *Daemon) Tick() {
	// A failing disk is in the log already.
	if err := d.Store.Tick(); err != nil && d.Store.Health() == nil {
		d.log.Error("cannot remove old set-aside files", "error", err)
	}
	d.Keeper.Tick()
}

// Reload puts a configuration in force, unless loading it failed. The listeners stay as they are.
func (d *Daemon) Reload(next config.Config, err error) error {
	if err != nil {
		return err
	}
	if next.File == "" && d.config.File != "" {
		return errors.New(d.config.File + " is gone")
	}
	if next.Listen != d.config.Listen || next.TLS != d.config.TLS || next.Shared != d.config.Shared {
		d.log.Warn("listen, tls and shared change only at a restart")
		next.Listen, next.TLS, next.Shared = d.config.Listen, d.config.TLS, d.config.Shared
	}
	if next.TLS.Cert != "" {
		// The files may have been renewed.
		if err := d.loadCertificate(); err != nil {
			return err
		}
	}
	d.config = next
	d.noteConfigFile()
	d.Gate.SetSite(auth.Site{Own: d.Gate.Site().Own, Public: next.PublicURL, AllowedHosts: next.AllowedHosts})
	d.Keeper.Reload(next.Archive)
	if err := d.Store.Reload(Settings(&next)); err != nil {
		d.log.Warn("the new policy waits for the disk to recover", "error", err)
		return nil
	}
	d.log.Info("reloaded the configuration", "file", next.File, "retained", d.Store.View().JobCount())
	return nil
}

// logWarnings logs each warning once, when it arises.
func (d *Daemon) logWarnings() {
	var current []observe.WarningCode
	for _, warning := range d.Look().Warnings() {
		if current = append(current, warning.Code); !slices.Contains(d.warnings, warning.Code) {
			d.log.Warn(warning.Message, "code", warning.Code)
		}
	}
	d.warnings = current
}
