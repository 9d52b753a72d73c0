package jobstore

import (
	"jobsd/internal/job"
	"jobsd/internal/jobstore/history"
	"jobsd/internal/prune"
	"jobsd/internal/redact"
)

// Trigger is what started a pass.
type Trigger string

// The triggers of a pass.
const (
	OnLoad       Trigger = "load"
	OnCompletion Trigger = "completion"
	OnUpdate     Trigger = "update" // a finished job was pinned, unpinned or given a log
	OnTick       Trigger = "tick"
	OnReload     Trigger = "reload"
)

// Pass is what one run of the pruner did.
type Pass struct {
	At      job.Instant `json:"at"`
	Trigger Trigger     `json:"trigger"`
	Removed int         `json:"removed"`
}

// View is the history at one moment, with the policy's answers for it. It
// never changes, so readers take no lock and hold up no writer.
type View struct {
	*history.State
	prune.Standing
	Masker *redact.Masker
	// LastPass is zero when no pass has run, as when the files are only read.
	LastPass Pass
	// AgeHeld says that the clock jumped, and passes leave age alone for now.
	AgeHeld bool

	replaced chan struct{}
	logNews  bool
}

// Replaced is closed once the store has a newer view.
func (v *View) Replaced() <-chan struct{} { return v.replaced }

// Find returns a retained job, a GoneError or a NotFoundError.
func (v *View) Find(id job.ID) (*job.Record, error) { return find(v.State, id) }

func find(s *history.State, id job.ID) (*job.Record, error) {
	if r := s.Job(id); r != nil {
		return r, nil
	}
	if id == 0 || id > s.LastID {
		return nil, &NotFoundError{ID: id}
	}
	return nil, &GoneError{ID: id, Tombstone: s.Tombstone(id)}
}
