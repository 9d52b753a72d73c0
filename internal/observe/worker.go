package observe

import (
	"time"

	"jobsd/internal/jobstore/history"
	"jobsd/internal/prune"
)

// WorkerState says whether a worker is at work.
type WorkerState string

// The states of a worker.
const (
	WorkerActive   WorkerState = "active"
	WorkerInactive WorkerState = "inactive"
)

// Worker is a host or process that runs jobs.
type Worker struct {
	Name        string      `json:"name"`
	State       WorkerState `json:"state"`
	Active      bool        `json:"active"`
	ActiveJobs  int         `json:"active_jobs"`
	FirstSeenAt time.Time   `json:"first_seen_at"`
	LastSeenAt  time.Time   `json:"last_seen_at"`
	// ExpiresAt is when an inactive worker is removed.
	ExpiresAt *time.Time `json:"expires_at,omitzero"`
}

// WorkerList is one page of workers, by name.
type WorkerList struct {
	Workers    []Worker `json:"workers"`
	NextCursor *string  `json:"next_cursor"`
}

// DescribeWorker returns a worker's summary.
func (s *Scene) DescribeWorker(w history.Worker) Worker {
	worker := Worker{
		Name: w.Name, State: WorkerActive, ActiveJobs: w.ActiveJobs,
		FirstSeenAt: w.FirstSeen.Time(), LastSeenAt: w.LastSeen.Time(),
	}
	if worker.Active = prune.WorkerActive(worker.ActiveJobs, w.LastSeen, s.instant()); !worker.Active {
		worker.State, worker.ExpiresAt = WorkerInactive, optional(w.LastSeen.Add(s.Policy.WorkerTTL))
	}
	return worker
}

// ListWorkers returns a page of matching workers.
func (s *Scene) ListWorkers(q NameQuery) WorkerList {
	list := WorkerList{Workers: []Worker{}}
	for w := range s.Workers(q.From) {
		worker := s.DescribeWorker(w)
		if !q.matches(w.Name, string(worker.State)) {
			continue
		}
		if len(list.Workers) == q.Limit {
			list.NextCursor = nameCursor(w.Name)
			break
		}
		list.Workers = append(list.Workers, worker)
	}
	return list
}

// WorkerCounts counts the workers in each state.
func (s *Scene) WorkerCounts() map[WorkerState]int {
	byState := map[WorkerState]int{WorkerActive: 0, WorkerInactive: 0}
	for w := range s.Workers("") {
		byState[s.DescribeWorker(w).State]++
	}
	return byState
}
