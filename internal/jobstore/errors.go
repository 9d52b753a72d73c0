package jobstore

import (
	"errors"
	"fmt"
	"time"

	"jobsd/internal/disk"
	"jobsd/internal/job"
	"jobsd/internal/jobstore/history"
)

// UnavailableError says why the store takes no writes. Its message names no path.
type UnavailableError struct {
	Since time.Time
	// Err is the cause, for the log. It may name a path.
	Err error
}

// The two states in which a store takes no writes although nothing is wrong with its disk.
var (
	ErrStopped  = &UnavailableError{Err: errors.New("jobsd is stopping")}
	ErrReadOnly = &UnavailableError{Err: errors.New("no daemon is running: start one with `jobsd serve`")}
)

// final reports whether the store will never take writes again.
func (e *UnavailableError) final() bool { return e == ErrStopped || e == ErrReadOnly }

func (e *UnavailableError) Error() string {
	if e.final() {
		return e.Err.Error()
	}
	return "jobsd cannot write to its disk: " + disk.Cause(e.Err)
}

func (e *UnavailableError) Unwrap() error { return e.Err }

// NotFoundError is an id that the directory never issued.
type NotFoundError struct{ ID job.ID }

func (e *NotFoundError) Error() string { return fmt.Sprintf("%s was never issued here", e.ID) }

// GoneError is a job that existed and was removed.
type GoneError struct {
	ID job.ID
	// Tombstone is nil when the job is older than the tombstones.
	Tombstone *history.Tombstone
}

func (e *GoneError) Error() string { return fmt.Sprintf("%s is no longer retained", e.ID) }

// LimitError is a write that a limit of the policy refuses for now.
type LimitError struct {
	// Key is the limit's key in the configuration.
	Key     string
	Problem string
}

func (e *LimitError) Error() string { return fmt.Sprintf("%s (retention.%s)", e.Problem, e.Key) }

// InputError is an input file that a job cannot attach.
type InputError struct {
	ID string
	// Marked says that the file is being deleted, rather than unknown.
	Marked bool
}

func (e *InputError) Error() string {
	if e.Marked {
		return fmt.Sprintf("input %s is being deleted: upload it again", e.ID)
	}
	return fmt.Sprintf("input %.70q does not exist: upload it first", e.ID)
}

// ItemError says which of many jobs was refused, counting from 0.
type ItemError struct {
	Index int
	Err   error
}

func (e *ItemError) Error() string { return e.Err.Error() }
func (e *ItemError) Unwrap() error { return e.Err }

// ConfigMissingError refuses a start with the defaults where they are probably an accident.
type ConfigMissingError struct{ File string }

func (e *ConfigMissingError) Error() string {
	return fmt.Sprintf("this directory was last served with the configuration %s, and the defaults could remove history that it keeps: "+
		"start with --config FILE, or with --config /dev/null if the defaults are meant", e.File)
}

// Errors without details.
var (
	ErrNotOwner       = errors.New("the job belongs to another user")
	ErrStreamNotFound = errors.New("no such stream")
	ErrStillActive    = errors.New("an active job cannot be forgotten: finish or cancel it first")
)
