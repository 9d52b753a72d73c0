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

// queued returns the logs of removed jobs that are still to be deleted.
func queued(view *jobstore.View) []joblog.Key {
	keys := make([]joblog.Key, 0, view.DeletionCount())
	for deletion := range view.Deletions(0) {
		keys = append(keys, joblog.Key{ID: deletion.ID, Name: deletion.Log.Name})
	}
	return keys
}

// DeleteNow deletes the local logs of all removed jobs. Their archive copies follow in Run.
func (k *Keeper) DeleteNow(ctx context.Context) error {
	if k.readOnly() {
		return jobstore.ErrReadOnly
	}
	for batch := range slices.Chunk(queued(k.store.View()), prune.SweepBatch) {
		if _, err := k.removeLocal(batch); err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
	}
	return nil
}

// removeLocal durably deletes the files of logs that are removed or evicted.
// It returns the logs that have none now, also when it fails for others.
func (k *Keeper) removeLocal(keys []joblog.Key) (gone []joblog.Key, failure error) {
	for _, key := range keys {
		log := k.logs.lock(key)
		// A late line may have brought an evicted log back.
		if r := ownerOf(k.store.View(), key); r == nil || r.Log.Evicted {
			if err := log.file.Remove(); err != nil {
				failure = cmp.Or(failure, err)
			} else {
				gone = append(gone, key)
			}
		}
		k.logs.unlock(log)
	}
	if len(gone) == 0 {
		return nil, failure
	}
	if err := k.fs.SyncDir(joblog.Dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return gone, failure
}

// deleteAheadOfArchive frees the disk, and bounds the queue, however long the archive takes.
func (k *Keeper) deleteAheadOfArchive(view *jobstore.View) {
	// What fails here stays in the queue, and drainDeletions reports it.
	_, _ = k.removeLocal(slices.DeleteFunc(queued(view), func(key joblog.Key) bool { return !k.logs.has(key) }))

	abandoned := prune.AbandonedDeletions(func(yield func(job.ID, job.Log) bool) {
		for deletion := range view.Deletions(0) {
			if !yield(deletion.ID, deletion.Log) {
				return
			}
		}
	}, view.DeletionCount())
	if len(abandoned) > 0 && k.store.LogsDeleted(abandoned) == nil {
		k.log.Warn("too many deletions wait for the archive: the oldest are given up, and their copies may stay in it",
			"given_up", len(abandoned), "limit", prune.MaxPendingDeletions)
	}
}

// drainDeletions works through the queue. A log leaves it once it is gone both here and from the archive, if there is one.
func (k *Keeper) drainDeletions(ctx context.Context, archive *joblog.Archive) (failure error) {
	view := k.store.View()
	if archive == nil {
		k.warnOfStrandedCopies(view)
	}
	for batch := range slices.Chunk(queued(view), prune.SweepBatch) {
		gone, err := k.removeLocal(batch)
		// Also a log that is not marked as archived may have a copy: a crash can come between the upload and the mark.
		if failure = cmp.Or(failure, err); archive != nil && len(gone) > 0 {
			gone, err = archive.Delete(ctx, gone)
		}
		ids := make([]job.ID, len(gone))
		for i, key := range gone {
			ids[i] = key.ID
		}
		failure = cmp.Or(failure, err, k.store.LogsDeleted(ids), ctx.Err())
		if len(gone) == 0 || ctx.Err() != nil {
			break
		}
	}
	return failure
}

func (k *Keeper) warnOfStrandedCopies(view *jobstore.View) {
	stranded := 0
	for deletion := range view.Deletions(0) {
		if deletion.Log.Archived {
			stranded++
		}
	}
	if stranded > 0 {
		k.log.Warn("removed jobs have logs in an archive that the configuration no longer names: those copies stay there", "logs", stranded)
	}
}
