// Package jobstore is the registry: it commits changes to the journal,
// checkpoints them to jobs.json and the ledger, and recovers after a crash or
// a failing disk. A write is acknowledged, and seen by readers, only once it is synced.
package jobstore

import (
	"cmp"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/benbjohnson/clock"

	"jobsd/internal/disk"
	"jobsd/internal/job"
	"jobsd/internal/jobstore/journal"
	"jobsd/internal/prune"
	"jobsd/internal/redact"
)

// Settings is the part of the configuration that the store follows, and that a reload replaces.
type Settings struct {
	Policy prune.Policy
	Masker *redact.Masker
	// ConfigFile is where the policy came from; empty for the defaults.
	ConfigFile string
}

// Options opens a store. The caller holds the directory's lock.
type Options struct {
	FS    disk.FS
	Clock clock.Clock
	Settings
	// DefaultsMeant allows a start without ConfigFile in a directory that was last served with one.
	DefaultsMeant bool

	// Uptime is the monotonic clock. By default it is Clock's.
	Uptime func() time.Duration
	// Log is silent by default.
	Log *slog.Logger
	// OnSync, if set, is told how long each journal write took.
	OnSync func(time.Duration)
}

// Store is one directory's registry. It is safe for concurrent use.
type Store struct {
	clock  clock.Clock
	uptime func() time.Duration
	log    *slog.Logger
	onSync func(time.Duration)

	view    atomic.Pointer[View]
	fault   atomic.Pointer[UnavailableError]
	logNews chan struct{}

	// Locks are taken in the order in which they stand here.

	// checkpointMu lets one checkpoint run at a time.
	checkpointMu sync.Mutex
	files        files
	schedule     schedule
	// started is false until the changes that a start makes are durable.
	started bool

	// journalMu is held from a frame's write until its view is published, so
	// that a checkpoint finds a segment and a view that agree.
	journalMu sync.Mutex
	segment   *journal.Segment
	sequence  uint64

	// mu guards the state that is not yet durable.
	mu       sync.Mutex
	settings *Settings
	watch    prune.ClockWatch
	draft    *draft

	// Commits join the open batch. Last is the newest batch while any is under way.
	queueMu    sync.Mutex
	open, last *batch
}

func newStore(o Options) *Store {
	began := o.Clock.Now()
	s := &Store{
		clock: o.Clock, uptime: o.Uptime, onSync: o.OnSync, settings: &o.Settings, logNews: make(chan struct{}, 1),
		log: cmp.Or(o.Log, slog.New(slog.DiscardHandler)),
	}
	if s.uptime == nil {
		s.uptime = func() time.Duration { return o.Clock.Since(began) }
	}
	return s
}

// Open loads a directory, runs a pass and checkpoints the result. If the disk
// refuses that, the store opens for reading and recovers later: see Health.
func Open(o Options) (*Store, error) {
	s := newStore(o)
	found, err := load(o.FS, o.Masker, s.Now())
	if err != nil {
		return nil, err
	}
	if last := found.state.ConfigFile; last != "" && o.ConfigFile == "" && !o.DefaultsMeant {
		return nil, &ConfigMissingError{File: last}
	}
	s.files, s.sequence = found.files, found.end.Sequence
	s.files.busy = s.writing
	s.draft = newDraft(found.state, s.settings)
	s.publish(s.draft.view())
	s.takeOver(found)
	s.establish()
	return s, nil
}

// View returns the last acknowledged state.
func (s *Store) View() *View { return s.view.Load() }

// Now reads the store's clock: in UTC, and without the monotonic reading, which stands still during a suspend.
func (s *Store) Now() time.Time { return s.clock.Now().Round(0).UTC() }

// Health returns nil while the store accepts writes, and the reason when it does not.
func (s *Store) Health() *UnavailableError { return s.fault.Load() }

// publish shows a view to readers, and wakes those who wait for one.
func (s *Store) publish(v *View) {
	if old := s.view.Swap(v); old != nil {
		close(old.replaced)
	}
	if v.logNews {
		select {
		case s.logNews <- struct{}{}:
		default:
		}
	}
}

// moment reads the clock for one batch. The caller holds mu.
func (s *Store) moment() prune.Moment { return s.watch.Observe(job.InstantOf(s.Now()), s.uptime()) }

// Close makes jobs.json and the ledger current and the journal empty, and refuses further writes.
func (s *Store) Close() error {
	s.checkpointMu.Lock()
	defer s.checkpointMu.Unlock()
	if s.Health().final() {
		return nil
	}
	s.fault.Store(ErrStopped)
	s.drain()
	err := s.clearTheWay()
	if err == nil {
		err = s.save(nil, false)
	}
	// The reserve is for the next start, which reports its own lack of room.
	_ = s.files.takeReserve()
	if s.segment != nil {
		err = cmp.Or(err, s.segment.Close())
	}
	return err
}
