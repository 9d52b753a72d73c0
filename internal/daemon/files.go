package daemon

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"

	"github.com/benbjohnson/clock"
	"github.com/go-chi/chi/v5"

	"jobsd/internal/api"
	"jobsd/internal/auth"
	"jobsd/internal/belongings"
	"jobsd/internal/config"
	"jobsd/internal/disk"
	"jobsd/internal/jobstore"
	"jobsd/internal/observe"
)

// Files is a directory that is only read, for commands that find no daemon.
type Files struct {
	observe.Observer
	dir *disk.Dir
}

// ReadFiles opens a directory without changing or locking it. ConfigFile is
// the configuration to judge it by; without one it is the one that the
// directory was last served with, else the user's.
func ReadFiles(path, configFile string, clk clock.Clock) (_ *Files, err error) {
	dir, err := disk.OpenDir(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("no daemon is running, and %s does not exist: start one with `jobsd serve`, or give --dir", path)
	} else if err != nil {
		return nil, err
	}
	f := &Files{dir: dir}
	defer func() {
		if err != nil {
			err = errors.Join(err, f.Close())
		}
	}()
	if configFile == "" {
		configFile = jobstore.LastConfigFile(dir)
	}
	settings, err := config.Load(config.Find(configFile))
	if err != nil {
		return nil, err
	}
	if f.Store, err = jobstore.OpenReadOnly(jobstore.Options{FS: dir, Clock: clk, Settings: Settings(&settings)}); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	f.Keeper, err = belongings.Open(belongings.Options{Dir: dir, Store: f.Store, Archive: settings.Archive, Clock: clk, Log: slog.New(slog.DiscardHandler)})
	return f, err
}

// Handler serves the API's reading routes from the files.
func (f *Files) Handler(log *slog.Logger) http.Handler {
	router := chi.NewRouter()
	(&api.API{Observer: f.Observer, Metrics: http.NotFoundHandler(), Log: log}).Mount(router)
	return auth.As(auth.Owner, router)
}

// Close releases the directory.
func (f *Files) Close() error { return f.dir.Close() }
