package jobstore

import (
	"jobsd/internal/job"
	"jobsd/internal/jobstore/history"
)

// Update changes a job's status, error, counts or labels.
func (s *Store) Update(id job.ID, change job.Change, owner job.Owner) (Written, error) {
	change, err := change.Clean(s.View().Masker)
	if err != nil {
		return Written{}, err
	}
	return s.change(id, owner, func(d *draft, r *job.Record) (*job.Record, error) {
		j, changed, err := r.Job().Apply(change, d.now())
		if err != nil || !changed {
			return r, err
		}
		return d.report(j, job.Events{}), nil
	})
}

// AddEvent appends a progress event.
func (s *Store) AddEvent(id job.ID, event job.Event, owner job.Owner) (Written, error) {
	event, err := event.Clean(s.View().Masker)
	if err != nil {
		return Written{}, err
	}
	return s.hear(id, owner, event)
}

// Heartbeat renews a job's lease.
func (s *Store) Heartbeat(id job.ID, owner job.Owner) (Written, error) { return s.hear(id, owner) }

func (s *Store) hear(id job.ID, owner job.Owner, events ...job.Event) (Written, error) {
	return s.change(id, owner, func(d *draft, r *job.Record) (*job.Record, error) {
		j, gained, err := r.Job().Heard(d.now(), events...)
		if err != nil {
			return nil, err
		}
		return d.report(j, gained), nil
	})
}

// Pin exempts a job from age, or returns it to the policy.
func (s *Store) Pin(id job.ID, pinned bool) (Written, error) {
	return s.change(id, 0, func(d *draft, r *job.Record) (*job.Record, error) {
		if r.Pinned == pinned {
			return r, nil
		}
		j := r.Job()
		j.Pinned = pinned
		return d.put(j, job.Events{}), nil
	})
}

// Cancel is an operator's verdict on a job that has no result. It says nothing of the job's worker.
func (s *Store) Cancel(id job.ID) (Written, error) {
	return s.change(id, 0, func(d *draft, r *job.Record) (*job.Record, error) {
		j, changed, err := r.Job().Apply(job.Change{Status: job.Cancelled}, d.now())
		if err != nil || !changed {
			return r, err
		}
		return d.put(j, job.Events{}), nil
	})
}

// change commits what alter does to a retained job that owner may change.
func (s *Store) change(id job.ID, owner job.Owner, alter func(*draft, *job.Record) (*job.Record, error)) (Written, error) {
	var altered *job.Record
	view, err := s.commit(func(d *draft) error {
		r, err := findOwned(d.State, id, owner)
		if err == nil {
			altered, err = alter(d, r)
		}
		return err
	})
	return Written{Record: altered, View: view}, err
}

func findOwned(state *history.State, id job.ID, owner job.Owner) (*job.Record, error) {
	r, err := find(state, id)
	if err == nil && owner != 0 && r.Owner != owner {
		return nil, ErrNotOwner
	}
	return r, err
}
