package belongings

import (
	"context"
	"errors"
	"fmt"
	"io"

	"jobsd/internal/job"
	"jobsd/internal/joblog"
	"jobsd/internal/jobstore"
)

// MaxFollowers is how many readers may follow logs at once.
const MaxFollowers = 100

// WholeLog is the number of last lines that asks for all of them.
const WholeLog = -1

// Why a log cannot be read. The archive adds joblog.ArchiveError and joblog.ErrNotArchived.
var (
	ErrLogEvicted       = errors.New("the log was removed to keep all logs within retention.max_log_bytes")
	ErrTooManyFollowers = fmt.Errorf("at most %d logs may be followed at once", MaxFollowers)
)

// snapshot opens a job's log, here or in the archive.
func (k *Keeper) snapshot(ctx context.Context, id job.ID) (*joblog.Snapshot, error) {
	r, err := k.store.View().Find(id)
	if err != nil {
		return nil, err
	}
	if r.Log.Name == "" {
		return joblog.Empty(), nil
	}
	local, state, err := k.openLocal(keyOf(r))
	switch {
	case err != nil || local.Total() > 0 || !state.Archived && !state.Evicted:
		return local, err
	case state.Archived:
		_ = local.Close() // it was only read
		return k.fetch(ctx, keyOf(r))
	default:
		return nil, ErrLogEvicted
	}
}

// openLocal returns a log's file, and what its job says of it at the same moment.
func (k *Keeper) openLocal(key joblog.Key) (*joblog.Snapshot, job.Log, error) {
	log := k.logs.lock(key)
	defer k.logs.unlock(log)
	r, err := k.store.View().Find(key.ID)
	if err != nil {
		return nil, job.Log{}, err
	}
	if r.Log.Evicted {
		return joblog.Empty(), r.Log, nil
	}
	file := log.file
	if k.readOnly() { // a daemon may have changed it since it was last read
		file = joblog.NewFile(k.fs, key)
	}
	local, err := file.Snapshot()
	return local, r.Log, err
}

func (k *Keeper) fetch(ctx context.Context, key joblog.Key) (*joblog.Snapshot, error) {
	archive := k.archive.get()
	if archive == nil {
		return nil, &joblog.ArchiveError{Problem: "this log is only in an archive, and the configuration names none"}
	}
	return archive.Get(ctx, key)
}

// OpenLog returns a job's log as JSON Lines, from the archive if the local one
// is gone. It is empty for a job without output.
func (k *Keeper) OpenLog(ctx context.Context, id job.ID) (io.ReadCloser, error) {
	log, err := k.snapshot(ctx, id)
	if err != nil {
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{log.From(0), log}, nil
}

// Tail returns the last lines of a job's log, among which a marker counts as
// one, and the number of lines that the job printed, cut ones included.
func (k *Keeper) Tail(ctx context.Context, id job.ID, lines int) (tail []joblog.Line, total int64, err error) {
	log, err := k.snapshot(ctx, id)
	if err != nil {
		return nil, 0, err
	}
	defer func() { _ = log.Close() }()
	tail, err = log.Tail(lines)
	return tail, log.Total(), err
}

// Send calls send with the JSON Lines of a log's last lines, or of the WholeLog.
func (k *Keeper) Send(ctx context.Context, id job.ID, lines int, send func(io.Reader) error) error {
	_, err := k.sendNew(ctx, id, lines, nil, send)
	return err
}

// sendNew sends the last lines of a log, or what it has gained since an earlier snapshot.
func (k *Keeper) sendNew(ctx context.Context, id job.ID, lines int, earlier *joblog.Snapshot, send func(io.Reader) error) (*joblog.Snapshot, error) {
	log, err := k.snapshot(ctx, id)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	part := log.From(0)
	if earlier != nil {
		part, err = log.Since(earlier)
	} else if lines != WholeLog {
		part, err = log.Last(lines)
	}
	if err != nil {
		return nil, err
	}
	return log, send(part)
}

// Follow is Send, and then sends new lines until the job finishes or is
// removed. If jobsd stops before that, it returns jobstore.ErrStopped.
func (k *Keeper) Follow(ctx context.Context, id job.ID, lines int, send func(io.Reader) error) error {
	appended, ok := k.logs.follow(id)
	if !ok {
		return ErrTooManyFollowers
	}
	defer k.logs.unfollow(appended)
	var sent *joblog.Snapshot
	for {
		// The status is read before the log, so that no line from before the finish is missed.
		active := isActive(k.store.View(), id)
		log, err := k.sendNew(ctx, id, lines, sent, send)
		if sent != nil && isGone(err) {
			return nil
		}
		if err != nil || !active || k.readOnly() {
			return err
		}
		sent = log
		if err := k.awaitNews(ctx, id, appended); err != nil {
			return err
		}
	}
}

// awaitNews returns once a job's log has grown, or the job is no longer active.
func (k *Keeper) awaitNews(ctx context.Context, id job.ID, appended signal) error {
	for view := k.store.View(); isActive(view, id); view = k.store.View() {
		select {
		case <-view.Replaced():
		case <-appended:
			return nil
		case <-k.stopped:
			return jobstore.ErrStopped
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func isActive(view *jobstore.View, id job.ID) bool {
	r := view.Job(id)
	return r != nil && r.Status.Active()
}
