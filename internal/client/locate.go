package client

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/user"
	"path/filepath"

	"golang.org/x/sys/unix"

	"jobsd/internal/jobstore/snapshot"
	"jobsd/internal/socket"
)

// SpoolDir is the spool in a daemon's directory.
const SpoolDir = "spool"

// Place is where a daemon is found, whether or not it is running.
type Place struct {
	// Dir is empty for the system's report-only socket, whose users cannot open its directory.
	Dir    string
	Socket string
	Spool  string
}

// The system-wide daemon, as the package installs it.
var (
	System       = PlaceOf("/var/lib/jobsd")
	SystemShared = Place{Socket: "/run/jobsd/report.sock", Spool: "/var/spool/jobsd/drop"}
)

// PlaceOf returns the place of the daemon on a directory.
func PlaceOf(dir string) Place {
	return Place{Dir: dir, Socket: filepath.Join(dir, socket.Name), Spool: filepath.Join(dir, SpoolDir)}
}

// OwnDir is the user's default directory.
func OwnDir() (string, error) {
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "jobsd"), nil
	}
	// An empty environment has no HOME, and must still find the same directory.
	home := os.Getenv("HOME")
	if home == "" {
		if current, err := user.Current(); err == nil {
			home = current.HomeDir
		}
	}
	if home == "" {
		return "", errors.New("the home directory is not known: give --dir, or set JOBSD_DIR")
	}
	return DirIn(home), nil
}

// DirIn is the default directory of the user with a home directory.
func DirIn(home string) string { return filepath.Join(home, ".local", "state", "jobsd") }

// Locate returns the place that dir names. Without one it is the user's own
// daemon, else the system's, which is System or SystemShared. When neither
// runs, it is the user's own if that has ever run.
func Locate(ctx context.Context, dir string, system Place) (Place, error) {
	if dir != "" {
		return PlaceOf(dir), nil
	}
	dir, err := OwnDir()
	own := PlaceOf(dir)
	switch {
	case unix.Access(cmp.Or(system.Dir, system.Spool), unix.W_OK) != nil:
		return own, err
	case err != nil || !own.Served():
		return system, nil
	case !own.Running(ctx) && system.Running(ctx):
		return system, nil
	default:
		return own, nil
	}
}

// Served reports whether a daemon has ever run on the place's directory.
func (p Place) Served() bool {
	return unix.Access(filepath.Join(p.Dir, snapshot.LedgerFile), unix.F_OK) == nil
}

// Running reports whether a daemon is listening at the place.
func (p Place) Running(ctx context.Context) bool {
	conn, err := socket.Dial(ctx, p.Socket)
	return err == nil && conn.Close() == nil
}
