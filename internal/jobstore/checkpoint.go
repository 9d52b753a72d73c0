package jobstore

import (
	"cmp"
	"errors"
	"time"

	"jobsd/internal/jobstore/history"
	"jobsd/internal/jobstore/journal"
	"jobsd/internal/jobstore/snapshot"
)

const (
	// Files smaller than this together are rewritten at the first pulse after a change.
	smallFiles = 1 << 20
	// Larger ones wait until the journal is half their size, or this old.
	maxJournalAge = 5 * time.Minute
	// PulseInterval is how often Pulse must be called.
	PulseInterval = time.Second
	// Attempts to recover take no more than one part in recoveryPause of the time.
	recoveryPause = 10
)

// schedule is when checkpoints and recoveries are due, on the monotonic clock.
type schedule struct {
	// cleanAt is the last time at which the journal was seen empty.
	cleanAt   time.Duration
	recoverAt time.Duration
}

// Pulse does what cannot wait for a tick: it interrupts abandoned jobs,
// checkpoints when that is due, and recovers from a failed write. With nothing
// to do it touches no file.
func (s *Store) Pulse() {
	// An error here is a fault, which is logged where it happens, and which Health reports.
	_, _ = s.commit(func(d *draft) error {
		d.interruptAbandoned(s.watch.ListeningSince)
		return nil
	})
	s.checkpointMu.Lock()
	defer s.checkpointMu.Unlock()
	switch fault := s.Health(); {
	case fault == nil && s.checkpointDue():
		_ = s.checkpoint()
	case fault != nil && !fault.final() && s.uptime() >= s.schedule.recoverAt:
		began := s.uptime()
		s.establish()
		s.schedule.recoverAt = began + recoveryPause*(s.uptime()-began)
	}
}

// journalBytes is how much was committed since the last checkpoint began.
func (s *Store) journalBytes() int64 {
	s.journalMu.Lock()
	defer s.journalMu.Unlock()
	return s.segment.Used()
}

func (s *Store) checkpointDue() bool {
	used := s.journalBytes()
	if used == 0 {
		s.schedule.cleanAt = s.uptime()
		return false
	}
	size := min(s.files.bytes, s.files.ledgerBytes+s.View().Bytes)
	return size < smallFiles || used >= size/2 || s.uptime()-s.schedule.cleanAt >= maxJournalAge
}

// Checkpoint makes jobs.json and the ledger current now, unless they are.
func (s *Store) Checkpoint() error {
	s.checkpointMu.Lock()
	defer s.checkpointMu.Unlock()
	if fault := s.Health(); fault != nil {
		return fault
	}
	if s.journalBytes() == 0 {
		return nil
	}
	return s.checkpoint()
}

// checkpoint saves the acknowledged state while writes go on. The caller holds checkpointMu.
func (s *Store) checkpoint() error {
	err := s.files.releaseReserve()
	if err == nil {
		err = s.save(nil, false)
	}
	if err = errors.Join(err, s.files.takeReserve()); err != nil {
		return s.fail(err)
	}
	return nil
}

// save is one checkpoint: of the acknowledged state, or, while no commit is
// under way, of a draft that continues it.
func (s *Store) save(continued *history.State, sameJobs bool) error {
	state, position, err := s.rotate(continued != nil)
	if err != nil {
		return err
	}
	staged := snapshot.NextFile
	if sameJobs {
		staged = ""
	}
	return s.files.save(cmp.Or(continued, state), snapshot.Ledger{Journal: position, Stopped: s.Health() == ErrStopped}, staged)
}

// rotate starts a new segment, and returns the state that the old ones lead to.
// Quiet says that no commit is under way.
func (s *Store) rotate(quiet bool) (*history.State, journal.Position, error) {
	// A segment that may have been written to is never reused. Until the start
	// has succeeded none was, and an empty first one is what tells a start that
	// was cut short from a lost ledger. A recovery that keeps failing must not
	// leave a file for each attempt.
	if s.started && (!quiet || s.segment.Used() > 0) {
		s.files.nextSegment = s.segment.Number + 1
	}
	fresh, err := journal.Create(s.files.fs, s.files.nextSegment)
	if err != nil {
		return nil, journal.Position{}, err
	}
	s.schedule.cleanAt = s.uptime()

	s.journalMu.Lock()
	defer s.journalMu.Unlock()
	if s.segment != nil {
		_ = s.segment.Close() // all that was acknowledged from it is synced
	}
	s.segment = fresh
	return s.View().State, journal.Position{Segment: fresh.Number, Sequence: s.sequence}, nil
}
