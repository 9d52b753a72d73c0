package web_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"syscall"
	"testing"
	"time"

	"jobsd/internal/auth"
	"jobsd/internal/job"
	"jobsd/internal/joblog"
	"jobsd/internal/jobstore/storetest"
)

const (
	benchJobs   = 100_000
	benchPruned = 10_000
)

// busy returns a daemon that has pruned some jobs and retains benchJobs, the last with many events and a long log.
func busy(b *testing.B, streams int) *fixture {
	f := start(b, "retention: {max_jobs: 100000}\nstreams: [{match: 'team-1/*', expect_every: 1h}]")
	reports := make([]job.Report, benchJobs+benchPruned)
	for i := range reports {
		finished := f.Clock.Now().Add(-time.Duration(len(reports)-i) * 2 * time.Second)
		reports[i] = job.Report{
			Stream: fmt.Sprintf("team-%d/task-%d", i%streams%10, i%streams), Command: job.Command{Line: fmt.Sprintf("sync --shard %d --verbose", i)},
			Change: job.Change{
				Status: job.Succeeded, StartedAt: finished.Add(-time.Minute), FinishedAt: finished,
				Worker: fmt.Sprintf("host-%d", i%streams), Labels: map[string]*string{"env": new("production")},
			},
		}
		if i%31 == 0 {
			reports[i].Status, reports[i].Error = job.Failed, new("connection refused")
		}
	}
	reports[len(reports)-1].Progress = slices.Repeat([]job.Event{{Phase: "copy", Message: "copied a page", Data: []byte(`{"page":1,"rows":100}`)}}, 256)
	for batch := range slices.Chunk(reports, 10_000) {
		_, err := f.Store.CreateAll(batch, 0)
		storetest.Must(b, err)
	}
	f.print(job.ID(len(reports)), joblog.Stdout, slices.Repeat([]string{"copied 100 rows from the table of users to the warehouse"}, 10_000)...)
	storetest.Must(b, f.Store.Checkpoint())
	return f
}

// cpuTime is what the process has used on all cores, the garbage collector included.
func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	storetest.Must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkPages times whole replies, compressed as a browser asks for them. On a busy machine, read cpu-ms/op.
func BenchmarkPages(b *testing.B) {
	for _, streams := range []int{100, 10_000} {
		b.Run(fmt.Sprintf("streams=%d", streams), func(b *testing.B) {
			handler := auth.As(auth.Owner, busy(b, streams).Handler)
			for _, page := range []struct{ name, path string }{
				{"overview", "/"}, {"overview-30d", "/?range=30d"},
				{"jobs", "/jobs"}, {"jobs-stream", "/jobs?stream=team-1/task-1"}, {"jobs-pattern", "/jobs?stream=team-1/*"},
				{"jobs-label", "/jobs?label=env=production"}, {"search-common", "/jobs?q=refused"}, {"search-rare", "/jobs?q=shard+54321"},
				{"job", "/jobs/job-110000"}, {"job-expired", "/jobs/job-000002"},
				{"streams", "/streams"}, {"streams-search", "/streams?q=task-99"}, {"workers", "/workers"},
				{"retention", "/retention"}, {"preview", "/retention/preview?ttl.succeeded=24h"},
			} {
				b.Run(page.name, func(b *testing.B) {
					request := httptest.NewRequest(http.MethodGet, page.path, nil)
					request.Header.Set("Accept-Encoding", "gzip")
					began := cpuTime(b)
					for b.Loop() {
						reply := httptest.NewRecorder()
						if handler.ServeHTTP(reply, request); reply.Code != http.StatusOK && reply.Code != http.StatusGone {
							b.Fatalf("status %d", reply.Code)
						}
					}
					b.ReportMetric((cpuTime(b)-began).Seconds()*1000/float64(b.N), "cpu-ms/op")
				})
			}
		})
	}
}
