package jobstore

import (
	"fmt"
	"time"

	"jobsd/internal/job"
	"jobsd/internal/jobstore/history"
)

// sightingPrecision spares a busy worker a second change with each of its reports.
const sightingPrecision = time.Second

// WorkerHeartbeat records a sign of life from a worker.
func (s *Store) WorkerHeartbeat(name string) (*View, error) {
	if err := job.CheckName("worker", name); err != nil {
		return nil, err
	}
	return s.commit(func(d *draft) error {
		if !d.seeWorker(name, d.at.Now, false) {
			return &LimitError{Key: "max_streams", Problem: fmt.Sprintf("%d workers are active, and no more can be tracked", d.WorkerCount())}
		}
		return nil
	})
}

// seeWorker notes that a worker was alive at some time. It is false when the
// worker is new and active ones fill the limit. One with an active job always
// finds room, since such jobs are bounded themselves.
func (d *draft) seeWorker(name string, at job.Instant, working bool) bool {
	if worker, known := d.Worker(name); known && at >= worker.FirstSeen && at < worker.LastSeen.Add(sightingPrecision) {
		return true
	} else if !known {
		d.dropSpentWorkers(d.WorkerCount() + 1)
		if d.WorkerCount() >= d.policy().MaxStreams && !working {
			return false
		}
	}
	d.record(history.Change{SeeWorker: &history.Sighting{Name: name, At: at}})
	d.trackWorker(name)
	return true
}

func (d *draft) dropSpentWorkers(known int) {
	if spent := d.policy().SpentWorkers(d.idleWorkers, known, d.at); spent != nil {
		d.record(history.Change{DropWorkers: spent})
	}
}
