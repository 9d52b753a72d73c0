package belongings

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"jobsd/internal/job"
	"jobsd/internal/joblog"
	"jobsd/internal/jobstore"
	"jobsd/internal/prune"
)

// scanLogs counts the files that are logs, and deletes those that a crash or a failure left behind.
func (k *Keeper) scanLogs(ctx context.Context) {
	entries, failure := k.fs.ReadDir(joblog.Dir)
	if errors.Is(failure, fs.ErrNotExist) {
		failure = nil
	}
	for _, entry := range entries {
		if ctx.Err() != nil {
			return
		}
		if key, temporary, ok := joblog.ParseName(entry.Name()); ok && entry.Type().IsRegular() {
			failure = cmp.Or(failure, k.adopt(key, temporary))
		}
	}
	k.noteLocal(scanning, failure)
}

func (k *Keeper) adopt(key joblog.Key, temporary bool) error {
	log := k.logs.lock(key)
	defer k.logs.unlock(log)
	r := ownerOf(k.store.View(), key)
	k.logs.track(key, r)
	switch err := log.file.Stat(); {
	case err != nil || k.readOnly():
		return err
	case r == nil || r.Log.Evicted:
		return log.file.Remove()
	case temporary:
		return log.file.RemoveTemporary()
	default:
		return nil
	}
}

// noteLocal records a chore's result, and has the next tick clear up after a failure.
func (k *Keeper) noteLocal(c chore, err error) {
	if k.problems.note(c, err); err != nil {
		k.logs.stale.Store(true)
	}
}

// enforceCap brings the local logs within max_log_bytes. The caller holds no log's lock.
func (k *Keeper) enforceCap() {
	over := func() bool {
		bytes, _, _ := k.logs.totals()
		return bytes > k.store.View().Policy.MaxLogBytes
	}
	if !over() {
		k.problems.note(evicting, nil)
		return
	}
	k.evictMu.Lock()
	defer k.evictMu.Unlock()
	// An eviction is committed first, so it must wait for a store that takes writes.
	if over() && k.store.Health() == nil {
		k.noteLocal(evicting, k.makeRoom())
	}
}

func (k *Keeper) makeRoom() error {
	// The view comes second, so that it has the name of every file.
	sizes := k.logs.sizes()
	view := k.store.View()
	logs := make([]prune.LocalLog, 0, len(sizes))
	var unwanted []joblog.Key
	for key, size := range sizes {
		if r := ownerOf(view, key); r != nil && !r.Log.Evicted {
			logs = append(logs, prune.LocalLog{Job: r, Bytes: size})
		} else {
			unwanted = append(unwanted, key)
		}
	}
	_, failure := k.removeLocal(unwanted)
	evict, cuts := view.EvictLogs(logs)
	for batch := range slices.Chunk(evict, prune.SweepBatch) {
		failure = cmp.Or(failure, k.evict(view, batch))
	}
	for _, cut := range cuts {
		failure = cmp.Or(failure, k.cut(view.Job(cut.ID), cut.Bytes))
	}
	return failure
}

// evict takes the local logs of jobs, but for those that have changed since the view that chose them.
func (k *Keeper) evict(chosen *jobstore.View, ids []job.ID) (failure error) {
	var files []*joblog.File
	var unchanged []job.ID
	for _, id := range ids {
		was := chosen.Job(id)
		log := k.logs.lock(keyOf(was))
		defer k.logs.unlock(log)
		if r := k.store.View().Job(id); r == nil || r.Status.Finished() && (r.Log.Archived || !was.Log.Archived) {
			files, unchanged = append(files, log.file), append(unchanged, id)
		}
	}
	if _, err := k.store.ChangeLogs(unchanged, func(log *job.Log) { log.Evicted = true }); err != nil {
		return err
	}
	for _, file := range files {
		failure = cmp.Or(failure, file.Remove())
	}
	return failure
}

// cut shortens an active job's log.
func (k *Keeper) cut(r *job.Record, bytes int64) error {
	log := k.logs.lock(keyOf(r))
	defer k.logs.unlock(log)
	err := log.file.Shrink(bytes)
	k.noteCut(log.file, r)
	return err
}
