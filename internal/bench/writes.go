package main

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/benbjohnson/clock"

	"jobsd/internal/job"
)

const writers = 64

// recorder takes the writes of a job's life, each durably.
type recorder interface {
	create(job.Report) job.ID
	addEvent(job.ID, job.Event)
	finish(job.ID, job.Change)
}

// together runs work on many goroutines for one turn, and returns the time per write. Work returns how many it made.
func together(count int, work func(writer int) int) time.Duration {
	var made atomic.Int64
	var all sync.WaitGroup
	began := time.Now()
	for writer := range count {
		all.Go(func() {
			for time.Since(began) < *span {
				made.Add(int64(work(writer)))
			}
		})
	}
	all.Wait()
	return time.Since(began) / time.Duration(made.Load())
}

var (
	lifeEvents = []job.Event{newEvent(0), newEvent(1), newEvent(2)}
	success    = job.Change{Status: job.Succeeded, ExitCode: new(0)}
)

// live makes the five writes of one job.
func live(r recorder, writer int) int {
	id := r.create(newReport(writer % usual.streams))
	for _, event := range lifeEvents {
		r.addEvent(id, event)
	}
	r.finish(id, success)
	return len(lifeEvents) + 2
}

func jobsdWrites(count int) turn {
	return func() time.Duration {
		d := startInProcess(newDir(), "", clock.New())
		defer d.close()
		return together(count, func(writer int) int { return live(d, writer) })
	}
}

func sqliteWrites(count int, groupCommit bool) turn {
	return func() time.Duration {
		s := newSQLiteHistory(groupCommit)
		defer s.close()
		return together(count, func(writer int) int { return live(s, writer) })
	}
}

func compareWrites() {
	took := inTurns(jobsdWrites(writers), sqliteWrites(writers, false), sqliteWrites(writers, true))
	versus("durable writes, 64 writers, in process", "SQLite, a transaction per write", took[0], took[1], 15, asRate)
	versus("the same", "SQLite with group commit", took[0], took[2], 2, asRate)
}

func compareOneWriter() {
	took := inTurns(jobsdWrites(1), sqliteWrites(1, false))
	versus("durable writes, 1 writer", "SQLite", took[0], took[1], 1.3, asRate)
}

// compareCreates makes finished jobs, since active ones would soon meet max_active. So each create also prunes.
func compareCreates() {
	creating := func(create func(job.Report)) time.Duration {
		return together(writers, func(writer int) int {
			report := newReport(writer % usual.streams)
			report.Status = job.Succeeded
			create(report)
			return 1
		})
	}
	took := inTurns(func() time.Duration {
		d := startInProcess(newDir(), "", clock.New())
		defer d.close()
		return creating(func(r job.Report) { d.create(r) })
	}, func() time.Duration {
		r := newRiverHistory()
		defer r.close()
		return creating(r.create)
	})
	versus("creates, 64 writers", "River's `Insert` on SQLite", took[0], took[1], 50, asRate)
}

func compareExpiry() {
	const ttl = 72 * time.Hour
	now := time.Now().Truncate(time.Second)
	history := usual.reports(now)
	for i := range history {
		history[i].Status = job.Succeeded
	}
	horizon := history[large/2].FinishedAt
	took := inTurns(func() time.Duration {
		clk := mockAt(now)
		d := startInProcess(newDir(), capped(large), clk)
		defer d.close()
		must(d.Store.CreateAll(history, 0))
		check(d.Store.Checkpoint())
		clk.Set(horizon.Add(ttl - 1))
		runtime.GC()
		defer func() { require(d.Store.View().JobCount() == large/2, "jobsd expired half") }()
		return timed(func() { check(d.Store.Tick()) })
	}, func() time.Duration {
		r := newRiverHistory()
		defer r.close()
		r.fill(history)
		return timed(func() { require(r.deleteBefore(horizon) == large/2, "River deleted half") })
	})
	versus("expire 50,000 of 100,000, durably", "River's `JobDeleteBefore`", took[0], took[1], 10, asTime)
}
