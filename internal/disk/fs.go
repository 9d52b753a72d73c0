// Package disk is the file operations that durability rests on. They are few,
// and behind an interface, so that a test can fail or cut short any of them.
package disk

import (
	"errors"
	"io"
	"io/fs"
	"strings"
	"syscall"
)

// FS is one directory. Names are relative to it. Nothing is durable until it
// is synced: a file's bytes by File.Sync, its name by SyncDir.
type FS interface {
	// Open opens a file for reading.
	Open(name string) (fs.File, error)
	// ReadDir lists a directory, sorted by name.
	ReadDir(name string) ([]fs.DirEntry, error)
	// OpenWriter opens a file for writing, and creates it if need be, with mode 0600.
	OpenWriter(name string) (File, error)
	// Replace syncs content under a temporary name and renames it to name.
	Replace(name string, content []byte) error
	Rename(from, to string) error
	Remove(name string) error
	// Mkdir makes sure that a directory exists, with mode 0700.
	Mkdir(name string) error
	SyncDir(name string) error
}

// File is a file open for writing.
type File interface {
	io.WriterAt
	io.Closer
	Truncate(size int64) error
	// Allocate grows the file to size, and takes the space for it now.
	Allocate(size int64) error
	// Sync makes the file's bytes and its size durable.
	Sync() error
}

// Create opens name as an empty file.
func Create(fsys FS, name string) (File, error) {
	f, err := fsys.OpenWriter(name)
	if err != nil {
		return nil, err
	}
	if err := f.Truncate(0); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// RemoveIfPresent removes a file that may not exist.
func RemoveIfPresent(fsys FS, name string) error {
	if err := fsys.Remove(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Cause says what went wrong without naming a path, so that it may be shown over HTTP.
func Cause(err error) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	if errors.Is(err, io.ErrShortWrite) {
		return io.ErrShortWrite.Error()
	}
	return "see the daemon's log"
}

// IsLeftover reports whether entry is named like a temporary file of Replace(name).
func IsLeftover(entry, name string) bool {
	// The random part is a 63-bit number. Asking for ten digits spares a
	// person's ".ledger.json2", and misses one leftover in ten billion.
	random, ok := strings.CutPrefix(entry, "."+name)
	return ok && len(random) >= 10 && strings.Trim(random, "0123456789") == ""
}
