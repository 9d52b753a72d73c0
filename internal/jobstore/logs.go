package jobstore

import (
	"jobsd/internal/job"
	"jobsd/internal/jobstore/history"
)

// FindOwned is Find for a writer: a job that owner may not change is ErrNotOwner.
func (v *View) FindOwned(id job.ID, owner job.Owner) (*job.Record, error) {
	return findOwned(v.State, id, owner)
}

// LogNews tells its one reader of a view in which a job with a log changed its
// status or was removed, or the policy changed. Waking a thread for every other
// view would cost a lone writer a tenth of its time.
func (s *Store) LogNews() <-chan struct{} { return s.logNews }

// ChangeLogs commits what change does to the logs of those jobs that are still
// retained. It leaves the jobs' times alone, so it changes no job's age.
func (s *Store) ChangeLogs(ids []job.ID, change func(*job.Log)) (*View, error) {
	return s.commit(func(d *draft) error {
		for _, id := range ids {
			r := d.Job(id)
			if r == nil {
				continue
			}
			j := r.Job()
			if change(&j.Log); j.Log != r.Log {
				d.put(j, job.Events{})
			}
		}
		return nil
	})
}

// LogsDeleted takes removed jobs' logs off the queue of deletions.
func (s *Store) LogsDeleted(ids []job.ID) error {
	if len(ids) == 0 {
		return nil
	}
	_, err := s.commit(func(d *draft) error {
		d.record(history.Change{LogsDeleted: ids})
		return nil
	})
	return err
}
