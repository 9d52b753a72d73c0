package daemon

import (
	"context"
	"os"

	"jobsd/internal/auth"
	"jobsd/internal/client"
	"jobsd/internal/runner/spool"
)

// drainSpools records what wrappers left in the directory's spool, and in the shared one if there is one, until ctx ends.
func (d *Daemon) drainSpools(ctx context.Context, shared string) {
	if shared != "" {
		d.background.Go(func() { d.drain(ctx, client.Place{Spool: shared}, d.recordSpooled) })
	}
	// Whoever can write in the directory can use its socket too, where jobs have no owner.
	d.drain(ctx, client.PlaceOf(d.dir.Path()), func(ctx context.Context, _ uint32, e *spool.Entry) error {
		return d.recordSpooled(ctx, uint32(os.Geteuid()), e)
	})
}

func (d *Daemon) drain(ctx context.Context, place client.Place, record func(context.Context, uint32, *spool.Entry) error) {
	drain := spool.Drain{Spool: spool.At(place), Deliver: record, Log: d.log}
	for unreadable := false; ; {
		// Each pulse brings another look, which writes nothing.
		pulsed := *d.nextPulse.Load()
		more, err := drain.Pass(ctx, d.clock.Now())
		if err != nil && !unreadable {
			d.log.Error("cannot read a spool", "error", err)
		}
		if unreadable = err != nil; more {
			continue
		}
		select {
		case <-ctx.Done():
			return
		case <-pulsed:
		}
	}
}

// recordSpooled sends an entry the way of any report, with no more rights than its author has.
func (d *Daemon) recordSpooled(ctx context.Context, author uint32, e *spool.Entry) error {
	c := client.InProcess(auth.As(member(author), d.Handler))
	defer c.Close()
	return spool.Courier{Client: c}.Deliver(ctx, e)
}
