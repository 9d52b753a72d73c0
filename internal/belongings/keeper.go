// Package belongings keeps what belongs to a job besides its record, in step
// with the store: its log, the log's archive copy, and its input files.
//
// The store always knows at least as much as the disk holds of a log: a name
// is committed before its file is made, and an eviction or a removal before the
// file is deleted. A blob is written before its entry. So a crash can leave a
// file too many, which the next start deletes, and never a link to nothing.
package belongings

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/benbjohnson/clock"

	"jobsd/internal/config"
	"jobsd/internal/disk"
	"jobsd/internal/inputs"
	"jobsd/internal/joblog"
	"jobsd/internal/jobstore"
	"jobsd/internal/prune"
)

// Options opens a Keeper.
type Options struct {
	// Dir is the store's directory.
	Dir     disk.FS
	Store   *jobstore.Store
	Archive config.Archive
	Clock   clock.Clock
	// Log is silent by default.
	Log *slog.Logger
}

// Keeper looks after one directory's logs and input files. It is safe for concurrent use.
type Keeper struct {
	fs    disk.FS
	store *jobstore.Store
	clock clock.Clock
	log   *slog.Logger

	logs     *logSet
	archive  archiver
	uploads  intake
	problems problems

	// evictMu lets one eviction run at a time. Only its holder locks several logs.
	evictMu sync.Mutex
	// logsDir and inputsDir are made when they are first needed.
	logsDir, inputsDir lazyDir
	scanOnce           sync.Once

	ticked, appended signal
	// stopped is closed when Run ends.
	stopped chan struct{}
}

// Open returns the Keeper of a store. It touches no file and no archive, so it
// is quick, and works on a full disk. With a read-only store the Keeper only reads.
func Open(o Options) (*Keeper, error) {
	if o.Dir == nil || o.Store == nil || o.Clock == nil {
		return nil, errors.New("belongings: Dir, Store and Clock are required")
	}
	log := cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	k := &Keeper{
		fs: o.Dir, store: o.Store, clock: o.Clock, log: log,
		logs:     newLogSet(o.Dir),
		archive:  archiver{current: openArchive(o.Archive), work: newSignal(), retry: newSignal()},
		uploads:  intake{blobs: inputs.Blobs{FS: o.Dir}, inUse: make(map[string]bool)},
		problems: problems{log: log},
		logsDir:  lazyDir{name: joblog.Dir}, inputsDir: lazyDir{name: inputs.Dir},
		ticked: newSignal(), appended: newSignal(), stopped: make(chan struct{}),
	}
	k.logs.stale.Store(true)
	k.uploads.stale.Store(true)
	return k, nil
}

func (k *Keeper) readOnly() bool { return k.store.Health() == jobstore.ErrReadOnly }

// Run uploads and deletes logs, off the request path, until ctx ends. With
// nothing to do it touches no file. Call it once.
func (k *Keeper) Run(ctx context.Context) {
	defer close(k.stopped)
	if k.readOnly() {
		<-ctx.Done()
		return
	}
	var archiving sync.WaitGroup
	defer archiving.Wait()
	// The archive has a loop of its own, so that one that hangs holds up nothing local.
	archiving.Go(func() { k.runArchive(ctx) })

	k.removeOrphanBlobs()
	var last *jobstore.View
	for {
		view := k.store.View()
		k.tend(ctx, view, last)
		last = view
		select {
		case <-k.store.LogNews():
		case <-k.appended:
		case <-k.ticked:
			last = nil
		case <-ctx.Done():
			return
		}
	}
}

// tend does the local work that a view calls for. Without the last view that it saw, it looks at everything.
func (k *Keeper) tend(ctx context.Context, view, last *jobstore.View) {
	if last == nil && k.logs.stale.Swap(false) {
		k.scanLogs(ctx)
	}
	k.enforceCap()
	due := 0
	if k.archive.get() != nil {
		due = k.logs.promote(view)
	}
	// A long queue waits for the tick, or an outage would cost each report a walk through it.
	if last == nil || last.Totals != view.Totals && view.DeletionCount() <= prune.SweepBatch {
		k.deleteAheadOfArchive(view)
	}
	if due > 0 || view.DeletionCount() > 0 {
		k.archive.work.send()
	}
}

// Tick sweeps input files and upload URLs, and has Run try again what failed. It never waits for the archive.
func (k *Keeper) Tick() {
	if k.store.Health() == nil {
		k.removeOrphanBlobs()
		k.sweepInputs()
	}
	k.ticked.send()
	k.archive.retry.send()
}

// Status is the state of the logs.
type Status struct {
	// LogBytes and Logs measure the local logs.
	LogBytes int64
	Logs     int
	// Archive is "dir" or "s3", or empty without one.
	Archive                          string
	PendingUploads, PendingDeletions int
	// Problem is empty when all is well. It names no local path.
	Problem string
}

// Status returns running totals. With a read-only store, the first call counts the logs.
func (k *Keeper) Status() Status {
	view := k.store.View()
	archive := k.archive.get()
	if k.readOnly() {
		k.scanOnce.Do(func() {
			k.scanLogs(context.Background())
			k.logs.promote(view)
		})
	}
	status := Status{PendingDeletions: view.DeletionCount(), Problem: k.problems.String()}
	var due int
	status.LogBytes, status.Logs, due = k.logs.totals()
	if archive != nil {
		status.Archive, status.PendingUploads = archive.Kind(), due
	}
	return status
}

// signal wakes a loop. Signals that arrive while it is busy count as one.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// lazyDir is a directory that is made, durably, before the first write to it.
type lazyDir struct {
	name string
	made atomic.Bool
}

func (d *lazyDir) ensure(fsys disk.FS) error {
	// Mkdir is cheap, and mends a directory that someone deleted to make room.
	err := fsys.Mkdir(d.name)
	if err == nil && !d.made.Load() {
		err = fsys.SyncDir(".")
		d.made.Store(err == nil)
	}
	return err
}

// diskFault is how a failed write is shown to a reporter, who may try again.
func (k *Keeper) diskFault(err error) error {
	if err == nil {
		return nil
	}
	return &jobstore.UnavailableError{Since: k.store.Now(), Err: err}
}
