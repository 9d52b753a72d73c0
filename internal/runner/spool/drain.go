package spool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// turn is how many entries of one user a pass takes, so that no backlog holds up another user's.
	turn = 200
	// maxSetbacks ends a user's turn when the daemon evidently takes nothing of theirs now.
	maxSetbacks = 8
)

// leftoverAges says when the files that are no entries are deleted.
var leftoverAges = map[string]time.Duration{temporarySuffix: 24 * time.Hour, badSuffix: 30 * 24 * time.Hour}

// Drain empties a spool. It is not safe for concurrent use, but several may work on one spool.
type Drain struct {
	Spool Spool
	// Deliver records an entry for the user who owns its file, as Courier.Deliver does.
	Deliver func(ctx context.Context, uid uint32, e *Entry) error
	Log     *slog.Logger

	// setbacks counts the failed tries of each entry that is still there.
	setbacks map[string]int
	// finished holds the entries that are dealt with, and could not be removed.
	finished map[string]bool
}

// badError is a file that will never be a deliverable entry.
type badError struct{ error }

// Pass delivers entries, oldest first, and says whether another pass would get further straight away.
func (d *Drain) Pass(ctx context.Context, now time.Time) (more bool, err error) {
	dir, err := os.OpenFile(d.Spool.place.Spool, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer func() { _ = dir.Close() }()
	files, err := d.waiting(dir, now)
	taken, failed := map[uint32]int{}, map[uint32]int{}
	for _, file := range files {
		uid := statOf(file).Uid
		switch {
		case ctx.Err() != nil:
			return false, nil
		case failed[uid] >= maxSetbacks:
		case taken[uid] >= turn:
			more = true
		case d.take(ctx, dir, file):
			taken[uid]++
		default:
			failed[uid]++
		}
	}
	return more, err
}

// waiting lists the entries, those that failed least first, and deletes old leftovers.
func (d *Drain) waiting(dir *os.File, now time.Time) (files []fs.FileInfo, err error) {
	setbacks, finished, listed := map[string]int{}, map[string]bool{}, map[uint32]int{}
	for file := range list(dir, &err) {
		name, extension := file.Name(), filepath.Ext(file.Name())
		age, leftover := leftoverAges[extension]
		if leftover && !strings.HasSuffix(name, d.Spool.suffix+extension) || !leftover && !strings.HasSuffix(name, d.Spool.suffix) {
			continue
		}
		switch info, err := file.Info(); {
		case err != nil:
		case d.Spool.suffix != localSuffix && !d.Spool.mine(info):
			// Another user's entry must not be sent with this one's token.
		case leftover:
			if now.Sub(info.ModTime()) > age {
				_ = unix.Unlinkat(int(dir.Fd()), name, 0) // the next pass tries again
			}
		case d.finished[name]:
			finished[name] = true
		case listed[statOf(info).Uid] < MaxEntries:
			listed[statOf(info).Uid]++
			files, setbacks[name] = append(files, info), d.setbacks[name]
		}
	}
	d.setbacks, d.finished = setbacks, finished
	slices.SortFunc(files, func(a, b fs.FileInfo) int {
		return cmp.Or(cmp.Compare(setbacks[a.Name()], setbacks[b.Name()]), cmp.Compare(a.Name(), b.Name()))
	})
	return files, err
}

// list reads a directory piece by piece: nothing bounds what other programs put there.
func list(dir *os.File, failure *error) iter.Seq[fs.DirEntry] {
	return func(yield func(fs.DirEntry) bool) {
		for {
			files, err := dir.ReadDir(1024)
			for _, file := range files {
				if !yield(file) {
					return
				}
			}
			if err != nil {
				if !errors.Is(err, io.EOF) {
					*failure = err
				}
				return
			}
		}
	}
}

// take delivers one entry and removes it, or sets it aside. It returns false for one to try again.
func (d *Drain) take(ctx context.Context, dir *os.File, file fs.FileInfo) bool {
	at, name := int(dir.Fd()), file.Name()
	err := d.deliver(ctx, at, file)
	switch _, bad := errors.AsType[badError](err); {
	case err == nil:
		// No sync: should a crash bring the entry back, delivering it again changes nothing.
		err = unix.Unlinkat(at, name, 0)
	case bad || Final(err):
		d.Log.Warn("a spool entry is set aside", "file", name+badSuffix, "uid", statOf(file).Uid, "error", err)
		err = unix.Renameat(at, name, at, name+badSuffix)
	case !errors.Is(err, fs.ErrNotExist):
		if d.setbacks[name]++; d.setbacks[name] == 1 && ctx.Err() == nil {
			d.Log.Warn("a spool entry waits", "file", name, "error", err)
		}
		return false
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		d.Log.Warn("cannot remove a spool entry", "file", name, "error", err)
		d.finished[name] = true
	}
	return true
}

var errNotPlain = badError{errors.New("it is not a regular file with one name")}

// deliver trusts only what it learns from the open file: its name may have been swapped since it was listed.
func (d *Drain) deliver(ctx context.Context, dir int, listed fs.FileInfo) error {
	if !listed.Mode().IsRegular() {
		return errNotPlain
	}
	fd, err := unix.Openat(dir, listed.Name(), unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(fd), listed.Name())
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	switch {
	case err != nil:
		return err
	case !os.SameFile(info, listed) || statOf(info).Nlink == 0:
		return fs.ErrNotExist
	case statOf(info).Nlink != 1 || !info.Mode().IsRegular():
		return errNotPlain
	case info.Size() > maxEntryBytes:
		return badError{fmt.Errorf("it has %d bytes; at most %d are read", info.Size(), maxEntryBytes)}
	}
	entry, err := decode(file, info.Size())
	if _, unread := errors.AsType[*fs.PathError](err); unread {
		return err
	} else if err != nil {
		return badError{err}
	}
	return d.Deliver(ctx, statOf(info).Uid, entry)
}
