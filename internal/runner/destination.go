package runner

import (
	"context"
	"net/url"
	"os"
	"os/user"
	"slices"

	"jobsd/internal/client"
	"jobsd/internal/config"
	"jobsd/internal/disk"
	"jobsd/internal/jobstore"
	"jobsd/internal/redact"
	"jobsd/internal/runner/spool"
)

// systemConfig is where the package puts the configuration of the system's daemon.
const systemConfig = "/etc/jobsd/config.yaml"

// destination is the daemon that a run is reported to.
type destination struct {
	// dir is --dir, and may be empty.
	dir    string
	client *client.Client
	place  client.Place
	// url is nil for a daemon on this machine.
	url *url.URL
}

// locate always finds somewhere. Its error is a JOBSD_URL that names no daemon, and so is passed over.
func locate(ctx context.Context, o *Options) (to destination, err error) {
	to.dir = o.Dir
	if to.place, err = client.Locate(ctx, o.Dir, client.SystemShared); err != nil {
		to.place = client.SystemShared
	}
	if to.client, err = o.Remote(); to.client == nil {
		to.client = client.Socket(to.place.Socket)
		return to, err
	}
	to.url, err = url.Parse(os.Getenv("JOBSD_URL"))
	return to, err
}

// places lists where a result may wait, best first. HOME may be wrong, as it is after su.
func (to *destination) places() []client.Place {
	places := []client.Place{to.place}
	if to.dir != "" {
		return places
	}
	add := func(place client.Place) {
		if !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	add(client.SystemShared)
	if own, err := client.OwnDir(); err == nil {
		add(client.PlaceOf(own))
	}
	if account, err := user.Current(); err == nil && account.HomeDir != "" {
		add(client.PlaceOf(client.DirIn(account.HomeDir)))
	}
	return places
}

func (to *destination) spool(place client.Place) spool.Spool {
	if to.url != nil {
		return spool.At(place).For(to.url)
	}
	return spool.At(place)
}

// spoolMasker hides what any configuration that may be the daemon's would. One that cannot be read is passed over.
func spoolMasker(place client.Place) *redact.Masker {
	daemons := systemConfig
	if place.Dir != "" {
		daemons = lastConfigFile(place.Dir)
	}
	options := config.Default().Redact
	for _, file := range slices.Compact([]string{config.Find(os.Getenv("JOBSD_CONFIG")), daemons}) {
		if settings, err := config.Load(file); err == nil && settings.File != "" {
			options.Paths, options.Patterns = settings.Redact.Paths, append(options.Patterns, settings.Redact.Patterns...)
		}
	}
	return redact.New(options)
}

func lastConfigFile(path string) string {
	dir, err := disk.OpenDir(path)
	if err != nil {
		return ""
	}
	defer func() { _ = dir.Close() }()
	return jobstore.LastConfigFile(dir)
}
