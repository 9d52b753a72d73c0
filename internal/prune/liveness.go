package prune

import (
	"time"

	"jobsd/internal/job"
)

// WorkerSilence is how long a worker without an active job stays active after it was last heard.
const WorkerSilence = 2 * time.Minute

// Abandoned reports whether an active job has been silent for too long, and by
// which rule. Silence before listeningSince is jobsd's own, and does not count.
func (p *Policy) Abandoned(r *job.Record, listeningSince, now job.Instant) (job.Interruption, bool) {
	allowed, by := time.Duration(r.Lease()), job.ByLease
	if allowed <= 0 {
		allowed, by = p.AbandonAfter, job.BySilence
	}
	return by, time.Duration(now-max(r.Finished, listeningSince)) >= allowed
}

// WorkerActive reports whether a worker counts as active.
func WorkerActive(activeJobs int, lastSeen, now job.Instant) bool {
	return activeJobs > 0 || now < lastSeen.Add(WorkerSilence)
}

// StreamState is a stream's health.
type StreamState string

// The states of a stream, worst first.
const (
	Failing StreamState = "failing"
	Overdue StreamState = "overdue"
	OK      StreamState = "ok"
)

// StreamStates lists the states, worst first.
var StreamStates = []StreamState{Failing, Overdue, OK}

// StreamHistory is what decides a stream's state.
type StreamHistory struct {
	Name                     string
	FirstSeen                job.Instant
	LastSuccess, LastFailure job.Outcome
}

// StreamState returns a stream's state, and when its next success is due: zero when none is expected.
func (p *Policy) StreamState(h StreamHistory, now job.Instant) (state StreamState, due job.Instant) {
	if every := p.ExpectEvery(h.Name); every > 0 {
		due = max(h.FirstSeen, h.LastSuccess.At).Add(every)
	}
	switch {
	case h.LastFailure.Compare(h.LastSuccess) > 0:
		return Failing, due
	case due != 0 && now > due:
		return Overdue, due
	default:
		return OK, due
	}
}
