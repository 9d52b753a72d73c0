package belongings

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"jobsd/internal/config"
	"jobsd/internal/job"
	"jobsd/internal/joblog"
	"jobsd/internal/prune"
)

const (
	parallelUploads = 4
	// After a failure the pause doubles from one of these to the other. A tick ends it early.
	firstPause, longestPause = time.Second, time.Minute
)

// archiver is the archive in force, and the means to wake the loop that serves it.
type archiver struct {
	// work says that there is some. Only retry ends the pause after a failure.
	work, retry signal

	mu      sync.Mutex
	current *joblog.Archive
	// interrupt ends the round under way.
	interrupt context.CancelFunc
}

// openArchive returns nil when the configuration names none.
func openArchive(c config.Archive) *joblog.Archive {
	switch {
	case c.S3 != nil:
		return joblog.S3Archive(joblog.S3{Bucket: c.S3.Bucket, Prefix: c.S3.Prefix, Region: c.S3.Region, Endpoint: c.S3.Endpoint, IAM: c.S3.IAM})
	case c.Dir != "":
		return joblog.DirArchive(c.Dir)
	default:
		return nil
	}
}

func (a *archiver) get() *joblog.Archive {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.current
}

// begin returns the archive for one round, and a context that a reload ends.
func (a *archiver) begin(ctx context.Context) (*joblog.Archive, context.Context, context.CancelFunc) {
	a.mu.Lock()
	defer a.mu.Unlock()
	ctx, a.interrupt = context.WithCancel(ctx)
	return a.current, ctx, a.interrupt
}

// Reload puts another archive in force, or reads the credentials of the same one anew.
func (k *Keeper) Reload(c config.Archive) {
	a := &k.archive
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.interrupt != nil {
		a.interrupt()
	}
	a.current.Close()
	a.current = openArchive(c)
	k.ticked.send()
	a.retry.send()
}

// runArchive is the only one to change the archive, and it deletes and uploads
// by turns. So a copy is never deleted while its upload is under way.
func (k *Keeper) runArchive(ctx context.Context) {
	defer func() { k.archive.get().Close() }()
	var proven *joblog.Archive
	var pause time.Duration
	for ctx.Err() == nil {
		archive, round, end := k.archive.begin(ctx)
		err := k.serveArchive(round, archive, archive == proven)
		interrupted := round.Err() != nil
		if end(); interrupted {
			continue
		}
		if k.problems.note(archiving, err); err != nil {
			proven, pause = nil, min(max(2*pause, firstPause), longestPause)
			k.rest(ctx, pause)
			continue
		}
		proven, pause = archive, 0
		select {
		case <-k.archive.work:
		case <-k.archive.retry:
		case <-ctx.Done():
		}
	}
}

func (k *Keeper) rest(ctx context.Context, pause time.Duration) {
	timer := k.clock.Timer(pause)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-k.archive.retry:
	case <-ctx.Done():
	}
}

// serveArchive is one round. An archive that is not proven to work is tried even with nothing to do, so that a fault shows early.
func (k *Keeper) serveArchive(ctx context.Context, archive *joblog.Archive, proven bool) error {
	deleting := k.store.View().DeletionCount() > 0
	failure := k.drainDeletions(ctx, archive)
	if archive == nil {
		return failure
	}
	due := k.logs.someDue(prune.SweepBatch)
	if len(due) == 0 && !deleting && !proven {
		return archive.Check(ctx)
	}
	return cmp.Or(k.uploadAll(ctx, archive, due), failure)
}

// uploadAll gives up at the archive's first fault, and goes on past a log that cannot be read.
func (k *Keeper) uploadAll(ctx context.Context, archive *joblog.Archive, keys []joblog.Key) error {
	// Uploads under way are left to end: one that is cancelled might still land after its deletion.
	launching, stop := context.WithCancel(ctx)
	defer stop()
	var uploads errgroup.Group
	uploads.SetLimit(parallelUploads)
	for _, key := range keys {
		if fault := k.store.Health(); fault != nil {
			return cmp.Or(uploads.Wait(), error(fault))
		}
		uploads.Go(func() error {
			if launching.Err() != nil {
				return nil
			}
			err := k.upload(ctx, archive, key)
			if _, down := errors.AsType[*joblog.ArchiveError](err); down {
				stop()
			}
			return err
		})
	}
	return uploads.Wait()
}

func (k *Keeper) upload(ctx context.Context, archive *joblog.Archive, key joblog.Key) error {
	// The log is held throughout, so that its version outlasts an eviction.
	defer k.logs.release(k.logs.hold(key))
	content, version, err := k.beginUpload(key)
	if content == nil {
		return err
	}
	defer func() { _ = content.Close() }()
	if err := archive.Put(ctx, key, content); err != nil {
		return err
	}

	log := k.logs.lock(key)
	defer k.logs.unlock(log)
	if log.version != version {
		k.archive.work.send()
		return nil
	}
	view, err := k.store.ChangeLogs([]job.ID{key.ID}, func(log *job.Log) { log.Archived = true })
	if err == nil {
		k.logs.track(key, ownerOf(view, key))
	}
	return err
}

// beginUpload returns a log's content, or nil if it is no longer due.
func (k *Keeper) beginUpload(key joblog.Key) (*joblog.Snapshot, uint64, error) {
	log := k.logs.lock(key)
	defer k.logs.unlock(log)
	r := ownerOf(k.store.View(), key)
	if k.logs.track(key, r); r == nil || r.Status.Active() || r.Log.Archived || r.Log.Evicted {
		return nil, 0, nil
	}
	content, err := log.file.Snapshot()
	if err != nil {
		return nil, 0, err
	}
	if content.Total() == 0 {
		return nil, 0, content.Close()
	}
	k.noteCut(log.file, r)
	return content, log.version, nil
}
