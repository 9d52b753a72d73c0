package prune

import (
	"time"

	"jobsd/internal/job"
)

const (
	// A wall clock that gains more than this on the monotonic one may be wrong.
	suspiciousJump = 24 * time.Hour
	// AgeHold is how long age is left alone after such a jump, for the clock to be put right.
	AgeHold = time.Hour
	// A smaller gain than this is drift, or the time between two readings.
	noticeableJump = 5 * time.Second
)

// ClockWatch compares readings of the wall clock with the monotonic one, so
// that a wrong clock does not cost history.
type ClockWatch struct {
	wall      job.Instant
	uptime    time.Duration
	holdUntil time.Duration
	// ListeningSince is the start, or the last step or suspend: silence before
	// it says nothing about a job.
	ListeningSince job.Instant
}

// Observe takes a reading of both clocks, and returns the moment for a pass.
func (w *ClockWatch) Observe(wall job.Instant, uptime time.Duration) Moment {
	switch gain := time.Duration(wall-w.wall) - (uptime - w.uptime); {
	case w.wall == 0:
		w.ListeningSince = wall
	case gain > suspiciousJump:
		w.ListeningSince, w.holdUntil = wall, uptime+AgeHold
	case gain.Abs() > noticeableJump:
		w.ListeningSince = wall
	}
	w.wall, w.uptime = wall, uptime
	return Moment{Now: wall, HoldAge: uptime < w.holdUntil}
}
