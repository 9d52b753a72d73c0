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

// ConfigOf loads a configuration file; without one, that which dir was last served
// with, else the user's. With an error it returns the defaults. Dir may be nil.
func ConfigOf(dir *disk.Dir, file string) (config.Config, error) {
	remembered := file == "" && dir != nil
	if remembered {
		file = jobstore.LastConfigFile(dir)
	}
	settings, err := config.Load(config.Find(file))
	switch {
	case err == nil:
		return settings, nil
	case remembered && file != "":
		err = fmt.Errorf("%w\nthe directory was last served with that file: correct it, or set JOBSD_CONFIG to another, or to /dev/null for the defaults", err)
	}
	return config.Default(), err
}

// ReadFiles opens a directory without changing or locking it, and judges it by ConfigOf.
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
	settings, err := ConfigOf(dir, configFile)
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
