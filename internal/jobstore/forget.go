package jobstore

import (
	"slices"

	"jobsd/internal/job"
	"jobsd/internal/jobstore/history"
	"jobsd/internal/prune"
)

// Forget removes a finished job, from the disk too.
func (s *Store) Forget(id job.ID) error {
	return s.forget(func(d *draft) error {
		r, err := find(d.State, id)
		if err != nil {
			return err
		}
		if r.Status.Active() {
			return ErrStillActive
		}
		d.forget(r)
		return nil
	})
}

// ForgetStream removes a stream's finished jobs, from the disk too, and
// returns how many. Its summary goes with them, unless it has an active job.
func (s *Store) ForgetStream(name string) (count int, err error) {
	err = s.forget(func(d *draft) error {
		if d.Stream(name) == nil {
			return ErrStreamNotFound
		}
		finished := slices.Collect(d.Matching(history.Filter{Stream: name, Statuses: job.FinishedStatuses}))
		slices.SortFunc(finished, job.CompareAge)
		d.forget(finished...)
		if count = len(finished); d.Stream(name).JobCount() == 0 {
			d.dropStreams(name)
			d.declareStreams()
		}
		return nil
	})
	return count, err
}

func (d *draft) forget(jobs ...*job.Record) {
	removals := make([]prune.Removal, len(jobs))
	for i, r := range jobs {
		d.index.Remove(r)
		removals[i] = prune.Removal{Job: r, Cause: prune.Cause{Reason: prune.Forgotten}}
	}
	d.remove(removals)
}

func (s *Store) forget(decide func(*draft) error) error {
	if _, err := s.commit(decide); err != nil {
		return err
	}
	return s.Checkpoint()
}

// SetAsideFiles lists the unmasked originals in the store's directory, which forgetting does not reach.
func (s *Store) SetAsideFiles() ([]string, error) { return SetAsideFiles(s.files.fs) }
