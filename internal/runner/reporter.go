package runner

import (
	"context"
	"errors"
	"time"

	"jobsd/internal/job"
	"jobsd/internal/redact"
	"jobsd/internal/runner/spool"
)

const (
	// A command that is over sooner than firstReport takes one request, and one more if it wrote something.
	firstReport = 50 * time.Millisecond
	// The least time between sends of output, between sends of a flood's tail, and before another try.
	sendInterval  = 100 * time.Millisecond
	floodInterval = time.Second
	retryInterval = time.Second
)

// reporter tells the daemon of one run. The command never waits for it.
type reporter struct {
	*description
	to       destination
	courier  spool.Courier
	output   *capture
	patience patience

	// id is zero until the daemon has named the job, and again after a failure: it may be another daemon by then.
	id job.ID
	// opened says that the daemon has the job, with its inputs, and stalled that it has stopped answering.
	opened, stalled bool
	// withdrawStart removes the spool entry that says that the run began, if one was tried.
	withdrawStart func()
}

// follow keeps the job, its lease and its log current until done is closed.
func (r *reporter) follow(ctx context.Context, done <-chan struct{}) {
	beatInterval := time.Duration(*r.report.Lease) / 3
	beat := time.NewTicker(beatInterval)
	defer beat.Stop()
	lastTail := time.Now()
	for pause := firstReport; sleep(pause, done); {
		beatDue := false
		if _, waiting := r.output.due(true); r.id != 0 && !waiting {
			select {
			case <-done:
				return
			case <-r.output.grew:
			case <-beat.C:
				beatDue = true
			}
		}
		tailDue := time.Since(lastTail) >= floodInterval
		err := r.patience.attempt(ctx, func(ctx context.Context) error { return r.catchUp(ctx, beatDue || received(beat.C), tailDue) })
		if tailDue {
			lastTail = time.Now()
		}
		if pause, r.stalled = sendInterval, errors.Is(err, context.Canceled); spool.Over(err) {
			return
		} else if err != nil {
			r.id, pause = 0, min(retryInterval, beatInterval)
			r.spoolStart()
		}
	}
}

func (r *reporter) catchUp(ctx context.Context, beatDue, tailDue bool) error {
	if r.id == 0 {
		opened, err := r.courier.Open(ctx, r.entry(builtIn, nil))
		if err != nil {
			return err
		}
		// Finding a job again is no sign of life, and its lease may have run out meanwhile.
		beatDue = r.opened || r.withdrawStart != nil
		r.id, r.opened = opened.ID, true
		r.output.setLimit(opened.LogLimit)
	}
	if beatDue {
		if err := r.courier.Heartbeat(ctx, r.id); err != nil {
			return err
		}
	}
	return r.courier.SendLog(ctx, r.id, r.output.unsent(builtIn, tailDue))
}

// entry is the run so far, or with an ending its result, masked.
func (r *reporter) entry(masker *redact.Masker, end *Ending) *spool.Entry {
	report := r.report
	if end != nil {
		report.Change = end.result(report.Change, r.output.lastComplaint(masker))
	}
	clean, err := report.Clean(masker)
	if err != nil {
		// The flags are checked, so this is a clock that stands before 1970.
		report.StartedAt, report.FinishedAt, report.Progress = time.Time{}, time.Time{}, nil
		clean, _ = report.Clean(masker)
	}
	if r.opened {
		return &spool.Entry{Report: clean}
	}
	return &spool.Entry{Report: clean, Inputs: r.inputs}
}

// sleep reports whether the time passed before done was closed.
func sleep(span time.Duration, done <-chan struct{}) bool {
	select {
	case <-done:
		return false
	case <-time.After(span):
		return !received(done)
	}
}

func received[T struct{} | time.Time](c <-chan T) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
