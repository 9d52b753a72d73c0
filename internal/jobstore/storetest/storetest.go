// Package storetest opens stores for tests: on a simulated disk, with a mock
// clock and the default policy, and checked when the test ends.
package storetest

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/benbjohnson/clock"

	"jobsd/internal/disk"
	"jobsd/internal/disk/disktest"
	"jobsd/internal/job"
	"jobsd/internal/jobstore"
	"jobsd/internal/prune"
	"jobsd/internal/redact"
)

// Start is what the clock shows when a store is first opened.
var Start = time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)

// Store is a store under test. Restart and Crash replace the embedded one.
type Store struct {
	*jobstore.Store
	Clock *clock.Mock
	// Options are those of the next Restart or Crash.
	Options jobstore.Options

	t testing.TB
	// stepped is how far StepClock has moved the wall clock.
	stepped atomic.Int64
}

// Option changes how a store is opened.
type Option func(*jobstore.Options)

// WithPolicy changes the default policy.
func WithPolicy(change func(*prune.Policy)) Option {
	return func(o *jobstore.Options) { change(&o.Policy) }
}

// WithFS uses a directory of the caller's.
func WithFS(fsys disk.FS) Option { return func(o *jobstore.Options) { o.FS = fsys } }

// Defaults returns the settings of an empty configuration.
func Defaults() jobstore.Settings {
	return jobstore.Settings{Policy: prune.Default(), Masker: redact.New(redact.Options{Paths: true})}
}

// RealDir returns an empty directory on the real disk, which is closed when the test ends.
func RealDir(t testing.TB) *disk.Dir {
	t.Helper()
	dir, err := disk.MakeDir(t.TempDir())
	Must(t, err)
	t.Cleanup(func() { Must(t, dir.Close()) })
	return dir
}

// Open opens a store. When the test ends, it is checked and closed.
func Open(t testing.TB, options ...Option) *Store {
	t.Helper()
	s := &Store{t: t, Clock: clock.NewMock()}
	s.Clock.Set(Start)
	s.Options = jobstore.Options{
		FS: disktest.New(), Clock: s.Clock, Settings: Defaults(),
		Uptime: func() time.Duration { return s.Clock.Since(Start) - time.Duration(s.stepped.Load()) },
	}
	for _, option := range options {
		option(&s.Options)
	}
	s.open()
	t.Cleanup(func() {
		// Whoever stopped the store may since have changed its directory.
		if healthy := s.Health() == nil; s.Health() != jobstore.ErrStopped {
			Must(t, s.Check())
			if err := s.Close(); healthy {
				Must(t, err)
			}
		}
	})
	return s
}

func (s *Store) open() {
	s.t.Helper()
	store, err := jobstore.Open(s.Options)
	Must(s.t, err)
	s.Store = store
}

// Disk returns the simulated disk. The store must be on one.
func (s *Store) Disk() *disktest.Disk {
	s.t.Helper()
	simulated, ok := s.Options.FS.(*disktest.Disk)
	if !ok {
		s.t.Fatal("the store is not on a simulated disk")
	}
	return simulated
}

// Restart checks the store, stops it cleanly unless it is stopped, and opens it again.
func (s *Store) Restart() {
	s.t.Helper()
	if s.Health() != jobstore.ErrStopped {
		Must(s.t, s.Check())
		Must(s.t, s.Close())
	}
	s.open()
}

// Crash cuts the simulated disk's power, and opens the store on what was synced, which is a new Disk.
func (s *Store) Crash() {
	s.t.Helper()
	s.Options.FS = s.Disk().AfterPowerLoss(nil)
	s.open()
}

// StepClock moves the wall clock and not the monotonic one, as setting the time or a suspend does.
func (s *Store) StepClock(by time.Duration) {
	s.stepped.Add(int64(by))
	s.Clock.Set(s.Clock.Now().Add(by))
}

// Add creates a job with a status, now.
func (s *Store) Add(stream string, status job.Status) *job.Record {
	s.t.Helper()
	return s.Report(job.Report{Stream: stream, Change: job.Change{Status: status}})
}

// Report creates a job.
func (s *Store) Report(report job.Report) *job.Record {
	s.t.Helper()
	written, err := s.Create(report, 0)
	Must(s.t, err)
	return written.Record
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
