package main

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/benbjohnson/clock"

	"jobsd/internal/job"
)

// measureGrowth shows what the same work costs as the history grows. The limit is 1.5 times, from the first column to the second.
func measureGrowth() {
	// Few streams in the first two, so that even the small history fills a page.
	shapes := []shape{{1000, 2, 5}, {large, 2, 5}, {large, 10_000, 5}}
	header := []string{"Work", "1,000 jobs", "100,000", "Growth", "100,000 in 10,000 streams"}
	if *million {
		shapes, header = append(shapes, shape{1_000_000, 2, 5}), append(header, "1,000,000")
	}
	var daemons []*inProcess
	for _, s := range shapes {
		daemons = append(daemons, s.filled(clock.New()))
		defer daemons[len(daemons)-1].close()
	}
	fmt.Println()
	row(header...)
	measure := func(name string, work func(*inProcess, shape) func()) {
		var sides []turn
		for i, d := range daemons {
			sides = append(sides, repeated(work(d, shapes[i])))
		}
		took := inTurns(sides...)
		growth := float64(took[1]) / float64(took[0])
		cells := []string{name, asTime(took[0]), asTime(took[1]), fmt.Sprintf("%.2fx%s", growth, missed(growth > 1.5))}
		for _, more := range took[2:] {
			cells = append(cells, asTime(more))
		}
		row(cells...)
	}
	measure("a deep link", func(d *inProcess, s shape) func() { return d.get("/api/v1/jobs/" + job.ID(s.jobs/2).String()) })
	measure("a filtered page", func(d *inProcess, _ shape) func() {
		return d.get("/api/v1/jobs?status=succeeded&stream=" + streamName(1))
	})
	measure("the observation", func(d *inProcess, _ shape) func() { return d.get("/api/v1/retention") })
	measure("a completion at the cap", func(d *inProcess, _ shape) func() {
		report := newReport(1)
		report.Status = job.Succeeded
		return func() { d.create(report) }
	})
}

// measureCheckpoint compares the slow writes during checkpoints with those between them.
func measureCheckpoint() {
	fmt.Println()
	row("Writers", "99th percentile, usually", "During a checkpoint of 100,000 jobs", "Ratio", "The checkpoint takes")
	for _, count := range []int{1, 8, writers} {
		// With the mock clock, no checkpoint comes but those made here.
		d := usual.filled(mockAt(time.Now()))
		var during atomic.Int32
		var stop atomic.Bool
		var all sync.WaitGroup
		var mu sync.Mutex
		var latencies [2][]time.Duration
		for writer := range count {
			all.Go(func() {
				report := newReport(writer % usual.streams)
				for report.Status = job.Succeeded; !stop.Load(); {
					began := during.Load()
					took := timed(func() { d.create(report) })
					mu.Lock()
					phase := began | during.Load()
					latencies[phase] = append(latencies[phase], took)
					mu.Unlock()
				}
			})
		}
		checkpoint := inTurns(func() time.Duration {
			time.Sleep(*span / 2)
			during.Store(1)
			defer during.Store(0)
			return timed(func() { check(d.Store.Checkpoint()) })
		})
		stop.Store(true)
		all.Wait()
		d.close()
		usually, slowed := percentile(latencies[0], 99), percentile(latencies[1], 99)
		ratio := float64(slowed) / float64(usually)
		row(fmt.Sprint(count), asTime(usually), asTime(slowed), fmt.Sprintf("%.2fx%s", ratio, missed(ratio > 3)), asTime(checkpoint[0]))
	}
}

func mockAt(now time.Time) *clock.Mock {
	mock := clock.NewMock()
	mock.Set(now)
	return mock
}
