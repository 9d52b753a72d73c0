package demo

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/benbjohnson/clock"

	"jobsd/internal/auth"
	"jobsd/internal/client"
	"jobsd/internal/daemon"
	"jobsd/internal/job"
	"jobsd/internal/joblog"
	"jobsd/internal/observe"
)

// reporter sends output the way that any job's arrives.
type reporter struct{ *client.Client }

func newReporter(d *daemon.Daemon) reporter {
	return reporter{client.InProcess(auth.As(auth.Owner, d.Handler))}
}

func (r reporter) log(ctx context.Context, id job.ID, lines ...joblog.Line) error {
	var body []io.Reader
	for _, line := range lines {
		body = append(body, client.JSON(line), strings.NewReader("\n"))
	}
	_, err := client.Decode[observe.Receipt](r.Do(ctx, http.MethodPost, "/jobs/"+id.String()+"/log", nil, io.MultiReader(body...)))
	return err
}

// Animate keeps a few jobs running until ctx ends.
func Animate(ctx context.Context, d *daemon.Daemon, clk clock.Clock) {
	api := newReporter(d)
	defer api.Close()
	var live sync.WaitGroup
	for _, r := range []routine{
		{stream: "media/transcode", worker: "web-2", command: "transcode --queue uploads", takes: 70 * time.Second, phases: numbered("transcoding video", 24)},
		{stream: "export/invoices", worker: "db-1", command: "export-invoices --month last", takes: 4 * time.Minute, phases: numbered("exporting batch", 60)},
	} {
		// A job that an operator cancels on its page ends with an error here, and the next one starts.
		live.Go(func() {
			for ctx.Err() == nil && d.Store.Health() == nil {
				_ = r.runLive(ctx, d, api, clk)
			}
		})
	}
	live.Wait()
}

func numbered(what string, count int) (phases []string) {
	for i := range count {
		phases = append(phases, fmt.Sprintf("%s %d", what, i+1))
	}
	return phases
}

func (r *routine) runLive(ctx context.Context, d *daemon.Daemon, api reporter, clk clock.Clock) error {
	pace := clk.Ticker(r.takes / time.Duration(len(r.phases)))
	defer pace.Stop()
	created, err := d.Store.Create(r.start(), 0)
	for phase := 0; err == nil && phase < len(r.phases); phase++ {
		event, line := r.progress(phase, clk.Now())
		if _, err := d.Store.AddEvent(created.ID, event, 0); err != nil {
			return err
		}
		_ = api.log(ctx, created.ID, line) // the job goes on without its output
		select {
		case <-ctx.Done():
			return nil
		case <-pace.C:
			_, err = d.Store.Update(created.ID, job.Change{Completed: new(int64(phase + 1))}, 0)
		}
	}
	if err == nil {
		_, err = d.Store.Update(created.ID, job.Change{Status: job.Succeeded, ExitCode: new(0)}, 0)
	}
	return err
}
