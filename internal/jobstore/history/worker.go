package history

import (
	"iter"

	"jobsd/internal/job"
)

// Worker is a host or process that runs jobs.
type Worker struct {
	Name       string      `json:"name"`
	FirstSeen  job.Instant `json:"first_seen_at"`
	LastSeen   job.Instant `json:"last_seen_at"`
	ActiveJobs int         `json:"-"`
}

// Sighting is a sign of life from a worker, or the declaration of a stream.
type Sighting struct {
	Name string      `json:"name"`
	At   job.Instant `json:"at"`
}

// Worker returns a known worker.
func (s *State) Worker(name string) (Worker, bool) { return s.workers.Get(name) }

// Workers yields the workers in name order, from a name on.
func (s *State) Workers(from string) iter.Seq[Worker] { return values(s.workers, from) }

// WorkerCount is the number of known workers.
func (s *State) WorkerCount() int { return s.workers.Len() }

// workerAt returns the worker that is at work on a job, which may be nil, or "".
func workerAt(r *job.Record) string {
	if r == nil || r.Status.Finished() {
		return ""
	}
	return r.Worker
}

func (s *State) countWork(name string, r *job.Record, sign int) {
	if name == "" {
		return
	}
	worker, known := s.workers.Get(name)
	if !known {
		worker = Worker{Name: name, FirstSeen: r.Created, LastSeen: r.Finished}
	}
	worker.ActiveJobs += sign
	s.workers.Set(name, worker)
}

func (s *State) seeWorker(seen Sighting) {
	worker, known := s.workers.Get(seen.Name)
	if !known {
		worker = Worker{Name: seen.Name, FirstSeen: seen.At}
	}
	worker.FirstSeen, worker.LastSeen = min(worker.FirstSeen, seen.At), max(worker.LastSeen, seen.At)
	s.workers.Set(seen.Name, worker)
}
