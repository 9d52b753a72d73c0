package runner

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"time"

	"github.com/go-json-experiment/json"

	"jobsd/internal/runner/spool"
)

// forwardTime is how long a run goes on taking up earlier runs' entries for JOBSD_URL.
const forwardTime = 2 * time.Second

// finish delivers the result, or else spools it. Its error is a result that is lost.
func (r *reporter) finish(ctx context.Context, end *Ending) error {
	err := errors.New("the daemon does not answer")
	if !r.stalled {
		entry := r.entry(builtIn, end)
		entry.Log = r.output.unsent(builtIn, true)
		err = r.deliver(ctx, entry)
	}
	delivered := err == nil
	if !delivered && !spool.Final(err) {
		if _, spoolErr := r.put(end); spoolErr != nil {
			err = fmt.Errorf("%w, and %w", err, spoolErr)
		} else {
			err = nil
		}
	}
	if err != nil {
		report, _ := json.Marshal(new(r.entry(spoolMasker(r.to.place), end).Report)) // a clean report can be encoded
		return fmt.Errorf("this run is not recorded: %w\n%s", err, report)
	}
	if r.withdrawStart != nil {
		r.withdrawStart()
	}
	if delivered && r.to.url != nil {
		r.forward(ctx)
	}
	return nil
}

func (r *reporter) deliver(ctx context.Context, e *spool.Entry) error {
	return r.patience.attempt(ctx, func(ctx context.Context) error { return r.courier.Deliver(ctx, e) })
}

// spoolStart leaves word of a run that the daemon has not heard of. Should the
// wrapper be killed, or the machine go down, that job ends as interrupted.
func (r *reporter) spoolStart() {
	if r.opened || r.withdrawStart != nil {
		return
	}
	r.withdrawStart = func() {}
	if kept, err := r.put(nil); err == nil {
		r.withdrawStart = func() { kept.Withdraw(r.entry(builtIn, nil).Report) }
	}
}

// put stores the run's start, or with an ending its result, in the first spool that takes it.
func (r *reporter) put(end *Ending) (_ spool.Spool, first error) {
	for _, place := range r.to.places() {
		masker := spoolMasker(place)
		var log func(int64) iter.Seq[spool.Batch]
		if end != nil {
			log = func(room int64) iter.Seq[spool.Batch] { return r.output.within(room, masker) }
		}
		waiting := r.to.spool(place)
		err := waiting.Put(*r.entry(masker, end), masker, log)
		if err == nil || errors.Is(err, spool.ErrFull) {
			return waiting, err
		} else if first == nil {
			first = fmt.Errorf("cannot use the spool: %w", err)
		}
	}
	return spool.Spool{}, first
}

// forward sends what earlier runs could not: no daemon reads this machine's spool for JOBSD_URL.
func (r *reporter) forward(ctx context.Context) {
	taking, stop := context.WithTimeout(ctx, forwardTime)
	defer stop()
	for _, place := range r.to.places() {
		drain := spool.Drain{
			Spool: r.to.spool(place), Log: slog.New(slog.DiscardHandler),
			// An entry that is under way is finished, or a large one might never be.
			Deliver: func(_ context.Context, _ uint32, e *spool.Entry) error { return r.deliver(ctx, e) },
		}
		for more := true; more; {
			more, _ = drain.Pass(taking, time.Now()) // the next run tries again
		}
	}
}
