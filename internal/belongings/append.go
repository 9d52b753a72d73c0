package belongings

import (
	"context"
	"errors"

	"jobsd/internal/job"
	"jobsd/internal/joblog"
	"jobsd/internal/jobstore"
)

// Append masks lines and adds them to the log of a job that owner may change.
// It returns the job once they are synced and the local logs are within their cap.
func (k *Keeper) Append(ctx context.Context, id job.ID, owner job.Owner, batch joblog.Batch) (*job.Record, error) {
	if fault := k.store.Health(); fault != nil {
		return nil, fault
	}
	r, err := k.store.View().FindOwned(id, owner)
	if err != nil || len(batch.Lines) == 0 && (batch.From == nil || *batch.From == 0) {
		return r, err
	}
	if r.Log.Name == "" {
		r, err = k.changeLog(id, func(log *job.Log) {
			if log.Name == "" {
				log.Name = joblog.NewName()
			}
		})
		if err != nil {
			return nil, err
		}
	}

	log := k.logs.lock(keyOf(r))
	r, err = k.appendLocked(ctx, log, batch)
	// The job is read again, for an append that failed after it changed the job's Log.
	k.logs.track(log.file.Key(), ownerOf(k.store.View(), log.file.Key()))
	k.logs.unlock(log)

	k.logs.wakeFollowers(id)
	k.appended.send()
	k.enforceCap()
	return r, err
}

func (k *Keeper) appendLocked(ctx context.Context, log *localLog, batch joblog.Batch) (*job.Record, error) {
	view := k.store.View()
	r, err := view.Find(log.file.Key().ID)
	if err != nil {
		return nil, err
	}
	if log.file.Size() == 0 {
		if err := k.logsDir.ensure(k.fs); err != nil {
			return nil, k.diskFault(err)
		}
	}
	log.version++
	if r.Log.Archived || r.Log.Evicted {
		if r, err = k.reopen(ctx, log.file, r); err != nil {
			return nil, err
		}
	}
	if err := log.file.Append(batch, view.Masker, view.Policy.JobLogLimit(), k.store.Now()); err != nil {
		return nil, k.diskFault(err)
	}
	k.noteCut(log.file, r)
	return r, nil
}

// reopen makes the local file the whole log again, so that late lines replace
// the archive's copy with a longer one, and never with themselves alone.
func (k *Keeper) reopen(ctx context.Context, file *joblog.File, r *job.Record) (*job.Record, error) {
	err := file.Stat()
	if r.Log.Evicted {
		err = file.Remove() // a crash may have left it
	}
	if err != nil {
		return nil, k.diskFault(err)
	}
	if file.Size() == 0 && r.Log.Archived {
		archived, err := k.fetch(ctx, file.Key())
		if err == nil {
			err = k.diskFault(file.Restore(archived))
		}
		if err != nil && !errors.Is(err, joblog.ErrNotArchived) {
			return nil, err
		}
	}
	return k.changeLog(r.ID, func(log *job.Log) {
		*log = job.Log{Name: log.Name, Cut: log.Cut || file.Size() == 0}
	})
}

// noteCut has the job say that its locked log lacks lines. The log says so
// itself, so a failure here fails no append: the next one tries again.
func (k *Keeper) noteCut(file *joblog.File, r *job.Record) {
	if file.HasCut() && !r.Log.Cut {
		_, _ = k.changeLog(r.ID, func(log *job.Log) { log.Cut = true })
	}
}

func (k *Keeper) changeLog(id job.ID, change func(*job.Log)) (*job.Record, error) {
	view, err := k.store.ChangeLogs([]job.ID{id}, change)
	if err != nil {
		return nil, err
	}
	return view.Find(id)
}

// isGone reports whether err says that a job was removed.
func isGone(err error) bool {
	_, gone := errors.AsType[*jobstore.GoneError](err)
	return gone
}
