package jobstore

import (
	"errors"
	"fmt"

	"jobsd/internal/job"
	"jobsd/internal/jobstore/history"
)

// Written is a job as a write left it. The same commit may have removed it again, which View shows.
type Written struct {
	*job.Record
	// Created is false for a job that already existed.
	Created bool
	View    *View
}

// Create records a new job, or returns the one that already has the report's key.
func (s *Store) Create(report job.Report, owner job.Owner) (Written, error) {
	written, err := s.CreateAll([]job.Report{report}, owner)
	if item, ok := errors.AsType[*ItemError](err); ok {
		return Written{}, item.Err
	} else if err != nil {
		return Written{}, err
	}
	return written[0], nil
}

// CreateAll creates all the jobs in one commit, or none. An ItemError says which report was refused.
func (s *Store) CreateAll(reports []job.Report, owner job.Owner) ([]Written, error) {
	masker := s.View().Masker
	clean := make([]job.Report, len(reports))
	for i := range reports {
		var err error
		if clean[i], err = reports[i].Clean(masker); err != nil {
			return nil, &ItemError{Index: i, Err: err}
		}
	}
	jobs := make([]job.Job, len(reports))
	return s.add(func(d *draft) []job.Job {
		for i, report := range clean {
			jobs[i] = job.New(report, d.now())
			jobs[i].Owner = owner
		}
		return jobs
	})
}

// Import adds jobs that job.ParseForeign read, under new ids, in one commit. A
// job whose key is already known is skipped, and its Written has no Record if
// that job was removed. Links to input files that this directory lacks are dropped.
func (s *Store) Import(foreign []job.Job) ([]Written, error) {
	positions := make([]int, 0, len(foreign))
	added, err := s.add(func(d *draft) (jobs []job.Job) {
		for i, j := range foreign {
			j = j.Imported(d.now())
			if id, known := d.keys[jobKey{j.Stream, j.Key, j.Owner}]; !known || d.Job(id) != nil {
				j.Inputs = attachable(d.State, j.Inputs)
				jobs, positions = append(jobs, j), append(positions, i)
			}
		}
		return jobs
	})
	if item, ok := errors.AsType[*ItemError](err); ok {
		item.Index = positions[item.Index]
	}
	if err != nil {
		return nil, err
	}
	written := make([]Written, len(foreign))
	for i, w := range added {
		written[positions[i]] = w
	}
	return written, nil
}

func (s *Store) add(prepare func(*draft) []job.Job) (written []Written, err error) {
	view, err := s.commit(func(d *draft) error {
		jobs := prepare(d)
		if err := d.admit(jobs); err != nil {
			return err
		}
		written = make([]Written, len(jobs))
		for i, j := range jobs {
			if id, known := d.keys[jobKey{j.Stream, j.Key, j.Owner}]; known {
				written[i].Record = d.Job(id)
				continue
			}
			j.ID = d.LastID + 1
			written[i] = Written{Record: d.report(j, j.Progress), Created: true}
		}
		return nil
	})
	for i := range written {
		written[i].View = view
	}
	return written, err
}

// admit checks all that can refuse new jobs, so that adding them cannot stop half-way.
func (d *draft) admit(jobs []job.Job) error {
	if job.ID(len(jobs)) > job.MaxID-d.LastID {
		return job.Invalid("", "this directory has no job ids left")
	}
	active, earlier := d.ActiveCount(), map[jobKey]bool{}
	for i := range jobs {
		j := &jobs[i]
		key := jobKey{j.Stream, j.Key, j.Owner}
		if id, known := d.keys[key]; known {
			if _, err := find(d.State, id); err != nil {
				return &ItemError{Index: i, Err: err}
			}
			continue
		}
		if earlier[key] {
			continue
		}
		earlier[key] = j.Key != ""
		if j.Status.Active() {
			if active++; active > d.policy().MaxActive {
				problem := fmt.Sprintf("at most %d jobs may be active at once", d.policy().MaxActive)
				return &ItemError{Index: i, Err: &LimitError{Key: "max_active", Problem: problem}}
			}
		}
		for _, id := range j.Inputs {
			if input, ok := d.Input(id); !ok || input.Marked {
				return &ItemError{Index: i, Err: &InputError{ID: id, Marked: ok}}
			}
		}
	}
	return nil
}

// report stores a job as its reporter gave it, which is also a sign of life from its worker.
func (d *draft) report(j job.Job, gained job.Events) *job.Record {
	if j.Worker != "" {
		d.seeWorker(j.Worker, job.InstantOf(j.FinishTime()), j.Status.Active())
	}
	return d.put(j, gained)
}

func attachable(state *history.State, ids []string) (present []string) {
	for _, id := range ids {
		if input, ok := state.Input(id); ok && !input.Marked {
			present = append(present, id)
		}
	}
	return present
}
