// Package observe is what users are told: the views of the history that the
// API, the pages, the commands and the metrics all share.
package observe

import (
	"time"

	"jobsd/internal/belongings"
	"jobsd/internal/job"
	"jobsd/internal/jobstore"
)

// Observer looks at one directory.
type Observer struct {
	Store  *jobstore.Store
	Keeper *belongings.Keeper
}

// Scene is the history at one moment, so that all that a reply says agrees.
type Scene struct {
	*jobstore.View
	Now time.Time
	// Fault is why the store takes no writes, or nil.
	Fault *jobstore.UnavailableError
	Logs  belongings.Status
}

// Look returns the present scene.
func (o *Observer) Look() *Scene {
	return &Scene{View: o.Store.View(), Now: o.Store.Now(), Fault: o.Store.Health(), Logs: o.Keeper.Status()}
}

func (s *Scene) instant() job.Instant { return job.InstantOf(s.Now) }

// optional is null in JSON for "no time".
func optional(at job.Instant) *time.Time {
	if at == 0 {
		return nil
	}
	return new(at.Time())
}

// Seconds is a duration in JSON.
type Seconds float64

// ForeverSeconds stands for a TTL of forever.
const ForeverSeconds Seconds = -1

func seconds(d time.Duration) Seconds { return Seconds(d.Seconds()) }

// Duration converts back.
func (s Seconds) Duration() time.Duration { return time.Duration(float64(s) * float64(time.Second)) }
