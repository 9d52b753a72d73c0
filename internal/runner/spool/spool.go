package spool

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"jobsd/internal/client"
	"jobsd/internal/disk"
)

// The endings of file names.
const (
	localSuffix     = ".run"
	remoteSuffix    = ".remote"
	temporarySuffix = ".tmp"
	badSuffix       = ".bad"
)

// Spool is the entries in one directory that are meant for one daemon.
type Spool struct {
	place  client.Place
	suffix string
}

// At returns the spool of the daemon at a place.
func At(place client.Place) Spool { return Spool{place: place, suffix: localSuffix} }

// For returns the spool, in the same directory, of the daemon at a URL. Only a hash of the URL is stored.
func (s Spool) For(daemon *url.URL) Spool {
	sum := sha256.Sum256([]byte(daemon.Scheme + "://" + strings.ToLower(daemon.Host) + strings.TrimRight(daemon.Path, "/")))
	return Spool{place: s.place, suffix: fmt.Sprintf(".%x%s", sum[:8], remoteSuffix)}
}

// shared reports whether other users write to the directory too.
func (s Spool) shared() bool { return s.place.Dir == "" }

// mine reports whether a file counts as this user's.
func (s Spool) mine(info fs.FileInfo) bool {
	return !s.shared() || int(statOf(info).Uid) == os.Geteuid()
}

// open returns the directory, which it creates if need be. No link leads out
// of a daemon's directory, whose owner root need not trust.
func (s Spool) open() (*os.Root, error) {
	if s.shared() {
		return os.OpenRoot(s.place.Spool)
	}
	return makeIn(s.place.Dir, client.SpoolDir)
}

// makeIn opens the directory with a name in parent, after durably creating what is missing of both.
func makeIn(parent, name string) (*os.Root, error) {
	above, err := os.OpenRoot(parent)
	if parent = filepath.Clean(parent); errors.Is(err, fs.ErrNotExist) && filepath.Dir(parent) != parent {
		above, err = makeIn(filepath.Dir(parent), filepath.Base(parent))
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = above.Close() }()
	if err := above.Mkdir(name, disk.DirMode); errors.Is(err, fs.ErrExist) {
		return above.OpenRoot(name)
	} else if err != nil {
		return nil, err
	}
	made, err := above.OpenFile(name, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(made.Chmod(disk.DirMode), handOver(made, above), made.Close(), syncDir(above)); err != nil {
		return nil, err
	}
	return above.OpenRoot(name)
}

// handOver gives what root has created to the owner of the directory that it is
// in, who could not read it otherwise. A sticky directory is everyone's.
func handOver(file *os.File, dir *os.Root) error {
	info, err := dir.Stat(".")
	if err != nil || os.Geteuid() != 0 || info.Mode()&fs.ModeSticky != 0 || statOf(info).Uid == 0 {
		return err
	}
	return file.Chown(int(statOf(info).Uid), int(statOf(info).Gid))
}

func syncDir(dir *os.Root) error {
	file, err := dir.Open(".")
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

func statOf(info fs.FileInfo) *syscall.Stat_t {
	stat, _ := info.Sys().(*syscall.Stat_t) // on Linux and macOS it is nothing else
	return stat
}
