package job

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
)

// ConflictError is a report that contradicts a job's result.
type ConflictError struct {
	ID     ID
	Status Status
	// Field is what the report would have changed.
	Field string
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("%s already finished as %s, so its %s cannot change", e.ID, e.Status, e.Field)
}

// New returns the job that a clean report creates, still without an id.
func New(r Report, now time.Time) Job {
	j := Job{Stream: r.Stream, Key: r.Key, Type: r.Type, Command: r.Command.Line, Inputs: r.Inputs}
	if r.Status == Running {
		r.StartedAt = firstTime(r.StartedAt, r.CreatedAt)
	} else if r.Status.Finished() {
		r.FinishedAt = firstTime(r.FinishedAt, r.UpdatedAt)
	}
	j = j.changed(r.Change, now)
	j.CreatedAt = notAfter(now, firstTime(r.CreatedAt, j.StartedAt, j.FinishedAt))
	j.Progress = stamped(now, r.Progress...)
	return j
}

// Settled reports whether the job has a result that its reporter gave, which never changes.
func (j *Job) Settled() bool { return j.Status.Finished() && j.InterruptedBy == "" }

// Apply returns the job after a clean change. It returns false for a repeat of
// the job's result, which changes nothing.
func (j Job) Apply(c Change, now time.Time) (_ Job, changed bool, err error) {
	if !j.Settled() {
		j = j.revived().changed(c, now)
		return j, true, checkCount("labels", len(j.Labels), MaxLabels)
	}
	repeat := j.changed(c, now)
	if field := j.resultDifference(&repeat); field != "" {
		return j, false, &ConflictError{ID: j.ID, Status: j.Status, Field: field}
	}
	return j, false, nil
}

// Heard returns the job after a sign of life, and the clean events that came with it, encoded.
func (j Job) Heard(now time.Time, events ...Event) (Job, Events, error) {
	if j.Settled() {
		return j, Events{}, &ConflictError{ID: j.ID, Status: j.Status, Field: "progress"}
	}
	j = j.revived().changed(Change{}, now)
	added := stamped(now, events...)
	j.Progress = j.Progress.Followed(added)
	return j, added, nil
}

// Interrupt returns the active job as jobsd leaves it on giving up. Nothing
// that the reporter said is overwritten, in case it is still alive.
func (j Job) Interrupt(by Interruption, now time.Time) Job {
	j.CreatedAt = firstTime(j.CreatedAt, j.StartedAt, j.UpdatedAt)
	j.Status, j.InterruptedBy, j.FinishedAt, j.UpdatedAt = Interrupted, by, now, now
	return j
}

func (j Job) revived() Job {
	if j.InterruptedBy != "" {
		j.Status, j.InterruptedBy, j.FinishedAt = Running, "", time.Time{}
	}
	return j
}

func (j Job) changed(c Change, now time.Time) Job {
	j.Status, j.UpdatedAt = cmp.Or(c.Status, j.Status), now
	if j.Status == Running || !c.StartedAt.IsZero() {
		j.StartedAt = notAfter(now, firstTime(c.StartedAt, j.StartedAt))
	}
	if j.Status.Finished() {
		j.FinishedAt = notAfter(now, c.FinishedAt)
	}
	j.Worker = cmp.Or(c.Worker, j.Worker)
	j.ExitCode = cmp.Or(c.ExitCode, j.ExitCode)
	set(&j.Lease, c.Lease)
	set(&j.Error, c.Error)
	set(&j.ErrorClass, c.ErrorClass)
	set(&j.Steps, c.Steps)
	set(&j.Completed, c.Completed)
	if len(c.Labels) > 0 {
		j.Labels = mergeLabels(j.Labels, c.Labels)
	}
	return j
}

func mergeLabels(labels map[string]string, changes map[string]*string) map[string]string {
	merged := make(map[string]string, len(labels)+len(changes))
	maps.Copy(merged, labels)
	for name, value := range changes {
		if value == nil {
			delete(merged, name)
		} else {
			merged[name] = *value
		}
	}
	if len(merged) == 0 {
		return nil
	}
	return merged
}

// resultDifference names a field in which two results differ. Times do not
// count: a retry of one report may well carry a later one.
func (j *Job) resultDifference(other *Job) string {
	switch {
	case j.Status != other.Status:
		return "status"
	case j.Error != other.Error:
		return "error"
	case j.ErrorClass != other.ErrorClass:
		return "error_class"
	case other.ExitCode != nil && (j.ExitCode == nil || *j.ExitCode != *other.ExitCode):
		return "exit_code"
	case j.Steps != other.Steps:
		return "steps"
	case j.Completed != other.Completed:
		return "completed"
	case j.Worker != other.Worker:
		return "worker"
	case !maps.Equal(j.Labels, other.Labels):
		return "labels"
	}
	return ""
}

func stamped(now time.Time, events ...Event) (encoded Events) {
	const usualSize = 160
	encoded.joined = slices.Grow(encoded.joined, usualSize*len(events))
	for _, event := range events {
		event.At = notAfter(now, event.At)
		encoded = encoded.with(&StoredEvent{Event: event})
	}
	return encoded
}

// notAfter returns a reported time in UTC; one that is missing or in the future becomes now.
func notAfter(now, reported time.Time) time.Time {
	if reported.IsZero() || reported.After(now) {
		return now
	}
	return reported.UTC()
}

func set[T Duration | string | int64](field, value *T) {
	if value != nil {
		*field = *value
	}
}
