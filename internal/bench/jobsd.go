package main

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"time"

	"github.com/benbjohnson/clock"

	"jobsd/internal/auth"
	"jobsd/internal/config"
	"jobsd/internal/daemon"
	"jobsd/internal/job"
)

// inProcess is a whole daemon in this process: validation, masking, pruning and checkpoints are on.
type inProcess struct {
	*daemon.Daemon
	dir  string
	stop func()
}

func startInProcess(dir, yaml string, clk clock.Clock) *inProcess {
	settings := must(config.Parse([]byte(yaml)))
	settings.Listen = "127.0.0.1:0"
	d := must(daemon.Start(daemon.Options{Dir: dir, Config: settings, Clock: clk, Log: slog.New(slog.DiscardHandler)}))
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan error, 1)
	if _, mock := clk.(*clock.Mock); mock {
		stopped <- nil // its owner ticks
	} else {
		go func() { stopped <- d.Run(ctx, nil, nil) }()
	}
	return &inProcess{Daemon: d, dir: dir, stop: func() {
		cancel()
		check(<-stopped)
		check(d.Close())
	}}
}

func (d *inProcess) close() {
	d.stop()
	check(os.RemoveAll(d.dir))
}

func (d *inProcess) create(r job.Report) job.ID       { return must(d.Store.Create(r, 0)).ID }
func (d *inProcess) addEvent(id job.ID, e job.Event)  { must(d.Store.AddEvent(id, e, 0)) }
func (d *inProcess) finish(id job.ID, end job.Change) { must(d.Store.Update(id, end, 0)) }

// get returns a request's work, routing included but no network.
func (d *inProcess) get(path string) func() {
	request := httptest.NewRequestWithContext(auth.WithIdentity(context.Background(), auth.Owner), http.MethodGet, path, nil)
	return func() {
		reply := discard{header: http.Header{}, status: http.StatusOK}
		d.Handler.ServeHTTP(&reply, request)
		require(reply.status == http.StatusOK && reply.size > 0, path)
	}
}

type discard struct {
	header       http.Header
	status, size int
}

func (d *discard) Header() http.Header    { return d.header }
func (d *discard) WriteHeader(status int) { d.status = status }
func (d *discard) Write(b []byte) (int, error) {
	d.size += len(b)
	return len(b), nil
}

// capped is a configuration whose max_jobs a history of that many jobs just fills.
func capped(jobs int) string { return fmt.Sprintf("retention: {max_jobs: %d, max_bytes: 2GiB}", jobs) }

// shape describes a made-up history.
type shape struct{ jobs, streams, events int }

var usual = shape{jobs: large, streams: 20, events: 5}

func streamName(n int) string { return fmt.Sprintf("sync/source-%d", n) }

// reports spreads the jobs evenly over the two days before now. About one in eleven failed.
func (s shape) reports(now time.Time) []job.Report {
	reports := make([]job.Report, s.jobs)
	for i := range reports {
		r := newReport(i % s.streams)
		r.FinishedAt = now.Add(-48 * time.Hour / time.Duration(s.jobs) * time.Duration(s.jobs-i))
		r.StartedAt, r.Status, r.ExitCode = r.FinishedAt.Add(-time.Minute), job.Succeeded, new(0)
		if i%11 == 0 {
			r.Status, r.ExitCode, r.Error = job.Failed, new(1), new("upstream answered 502 Bad Gateway")
		}
		for n := range s.events {
			r.Progress = append(r.Progress, newEvent(n))
		}
		reports[i] = r
	}
	return reports
}

// filled starts a daemon that holds such a history, checkpointed.
func (s shape) filled(clk clock.Clock) *inProcess {
	d := startInProcess(newDir(), capped(s.jobs), clk)
	for batch := range slices.Chunk(s.reports(clk.Now()), 10_000) {
		must(d.Store.CreateAll(batch, 0))
	}
	check(d.Store.Checkpoint())
	require(d.Store.View().JobCount() == s.jobs, "the history is whole")
	return d
}

// stored returns a stopped directory that holds such a history.
func (s shape) stored() string {
	d := s.filled(clock.New())
	d.stop()
	return d.dir
}

func newReport(stream int) job.Report {
	return job.Report{
		Stream: streamName(stream), Type: "sync", Command: job.Command{Line: "sync-source --incremental --page-size 100"},
		Change: job.Change{Worker: "worker-1"},
	}
}

func newEvent(n int) job.Event {
	return job.Event{Type: "records", Phase: "running", Message: fmt.Sprintf("fetched page %d of the issue list", n+1)}
}
