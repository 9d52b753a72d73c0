// Package disktest is a disk.FS in memory that knows what was synced. A test
// can fail any call, fill it up, kill the process that uses it, or cut its power.
package disktest

import (
	"errors"
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
)

// Kind is a kind of I/O call.
type Kind string

// The calls. Replace is made of an OpenWriter, a Write, a Sync and a Rename.
const (
	Open       Kind = "open"
	ReadDir    Kind = "readdir"
	OpenWriter Kind = "create"
	Write      Kind = "write"
	Truncate   Kind = "truncate"
	Allocate   Kind = "allocate"
	Sync       Kind = "sync"
	Close      Kind = "close"
	Rename     Kind = "rename"
	Remove     Kind = "remove"
	Mkdir      Kind = "mkdir"
	SyncDir    Kind = "syncdir"
)

// Call is one I/O call on a named file.
type Call struct {
	Kind Kind
	Name string
}

// Reads reports whether the call only looks.
func (c Call) Reads() bool { return c.Kind == Open || c.Kind == ReadDir }

// ErrSkip is an interceptor's way to make a Sync or a SyncDir succeed without doing anything.
var ErrSkip = errors.New("skip this sync")

// Late is an interceptor's error for a call that takes effect and fails all the same.
type Late struct{ error }

// After returns the Late form of err.
func After(err error) error { return Late{err} }

func (l Late) Unwrap() error { return l.error }

// Disk is one directory tree. It is safe for concurrent use.
type Disk struct {
	interceptor atomic.Pointer[func(Call) error]

	mu       sync.Mutex
	root     *node
	capacity int64
	// temporaries numbers the files that Replace makes.
	temporaries int64
	open        int
}

// New returns an empty disk without a size limit.
func New() *Disk { return &Disk{root: newDirectory()} }

// Intercept has before run ahead of every call; nil ends that. Its error fails
// the call: a Write then stores half its bytes, and a Sync leaves its bytes in
// the cache, where no later Sync finds them. It may use the disk itself.
func (d *Disk) Intercept(before func(Call) error) { d.interceptor.Store(&before) }

// FailWrites fails every call that is not a read with err, until it is called with nil.
func (d *Disk) FailWrites(err error) {
	d.Intercept(func(c Call) error {
		if c.Reads() {
			return nil
		}
		return err
	})
}

// SetCapacity limits the bytes that all files may take. Zero is no limit.
func (d *Disk) SetCapacity(bytes int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.capacity = bytes
}

// Used is the bytes that all files take.
func (d *Disk) Used() int64 {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.root.used()
}

// OpenWriters counts the files that were opened for writing and not closed.
func (d *Disk) OpenWriters() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.open
}

// Files returns every file's content by its path, except that of those named.
func (d *Disk) Files(except ...string) map[string][]byte {
	d.mu.Lock()
	defer d.mu.Unlock()
	files := make(map[string][]byte)
	d.root.collect("", except, files)
	return files
}

// AfterKill returns the disk as the next process finds it if this one dies
// now: with all that was written, and what was not synced still at risk.
func (d *Disk) AfterKill() *Disk {
	d.mu.Lock()
	defer d.mu.Unlock()
	return &Disk{root: d.root.clone(make(map[*node]*node)), capacity: d.capacity, temporaries: d.temporaries}
}

// AfterPowerLoss returns one of the disks that losing power now could leave.
// Each unsynced write is kept, dropped, torn or garbled, and any subset of a
// directory's unsynced changes is kept. With a nil luck, all of them are dropped.
func (d *Disk) AfterPowerLoss(luck *rand.Rand) *Disk {
	d.mu.Lock()
	defer d.mu.Unlock()
	return &Disk{root: d.root.survivor(luck, make(map[*node]*node)), capacity: d.capacity, temporaries: d.temporaries}
}

// do makes one call. Failed, which may be nil, is what an intercepted call does in place of action.
func (d *Disk) do(c Call, action func() error, failed func()) error {
	var err error
	if before := d.interceptor.Load(); before != nil && *before != nil {
		err = (*before)(c)
	}
	if errors.Is(err, ErrSkip) {
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if late, ok := errors.AsType[Late](err); ok {
		_, err = action(), late.error
	} else if err == nil {
		err = action()
	} else if failed != nil {
		failed()
	}
	if err != nil {
		return &fs.PathError{Op: string(c.Kind), Path: c.Name, Err: err}
	}
	return nil
}

// room returns how far file can grow towards size.
func (d *Disk) room(file *node, size int64) (int64, error) {
	if d.capacity == 0 || size <= file.cached.size {
		return size, nil
	}
	if most := file.cached.size + max(0, d.capacity-d.root.used()); size > most {
		return most, syscall.ENOSPC
	}
	return size, nil
}

func sortedNames(entries map[string]*node) []string { return slices.Sorted(maps.Keys(entries)) }
