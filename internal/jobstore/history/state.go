// Package history is everything that jobsd remembers, as one value that is
// cheap to copy, with the changes that the journal records and the queries
// that readers ask. It records decisions and makes none.
package history

import (
	"iter"
	"sync"
	"time"

	"github.com/tidwall/btree"

	"jobsd/internal/job"
)

// degree is small, because each commit copies the nodes on the paths that it touches.
const degree = 16

// State is the whole history. One that is shared is never changed: a writer
// changes a Copy, which shares all that it leaves alone.
type State struct {
	// LastID is the highest id ever issued.
	LastID job.ID
	// Retained counts the jobs by status, and Bytes is what they take in jobs.json.
	Retained job.ByStatus[int]
	Bytes    int64
	Totals   Totals
	// InputBytes is the size of all input files.
	InputBytes int64
	// ConfigFile is the configuration file that the directory was last served with.
	ConfigFile string

	jobs  *btree.Map[job.ID, *job.Record]
	lists [groupings]listIndex
	// longest is at least the time from any job's creation to its finish.
	longest time.Duration

	tombstones tombstones
	streams    *btree.Map[string, *Stream]
	workers    *btree.Map[string, Worker]
	inputs     *btree.Map[string, Input]
	uploadURLs *btree.Map[string, UploadURL]
	deletions  *btree.Map[job.ID, Deletion]

	// ownStreams are the streams that no copy shares, which may change in place.
	ownStreams map[string]*Stream
	// staleStreams have summaries that Settle must count again.
	staleStreams []*Stream
	copying      *sync.Mutex
}

// New returns an empty history.
func New() *State {
	s := &State{
		copying:    new(sync.Mutex),
		jobs:       btree.NewMap[job.ID, *job.Record](degree),
		tombstones: newTombstones(),
		streams:    btree.NewMap[string, *Stream](degree),
		workers:    btree.NewMap[string, Worker](degree),
		inputs:     btree.NewMap[string, Input](degree),
		uploadURLs: btree.NewMap[string, UploadURL](degree),
		deletions:  btree.NewMap[job.ID, Deletion](degree),
	}
	for group := range groupings {
		s.lists[group] = newListIndex(group)
	}
	return s
}

// Copy returns a state that later changes to s do not reach, and the other way
// round. Others may be reading or copying s meanwhile, if nobody changes it.
func (s *State) Copy() *State {
	// Copying a tree writes to its source.
	s.copying.Lock()
	defer s.copying.Unlock()
	s.Settle()
	clear(s.ownStreams)
	c := *s
	c.copying, c.ownStreams = new(sync.Mutex), nil
	c.jobs = s.jobs.Copy()
	for group, list := range s.lists {
		c.lists[group] = list.copy()
	}
	c.tombstones = s.tombstones.copy()
	c.streams, c.workers = s.streams.Copy(), s.workers.Copy()
	c.inputs, c.uploadURLs, c.deletions = s.inputs.Copy(), s.uploadURLs.Copy(), s.deletions.Copy()
	return &c
}

// Job returns a retained job, or nil.
func (s *State) Job(id job.ID) *job.Record {
	r, _ := s.jobs.Get(id)
	return r
}

// Jobs yields the retained jobs in id order.
func (s *State) Jobs() iter.Seq[*job.Record] { return values(s.jobs, 0) }

// JobCount is the number of retained jobs.
func (s *State) JobCount() int { return s.jobs.Len() }

// ActiveCount is the number of active jobs.
func (s *State) ActiveCount() int { return job.Sum(s.Retained, job.ActiveStatuses) }

// values yields a map's values in key order, from a key on.
func values[K job.ID | uint64 | string, V any](m *btree.Map[K, V], from K) iter.Seq[V] {
	return func(yield func(V) bool) {
		m.Ascend(from, func(_ K, value V) bool { return yield(value) })
	}
}

// Put adds a job, or replaces the one with its id, which it returns.
func (s *State) Put(r *job.Record) (old *job.Record) {
	stream := s.changeStream(r.Stream, r.Created)
	if r.Status == job.Succeeded {
		s.splitRemovedStreak(stream, r.Outcome())
	}
	old = s.put(stream, r)
	for _, list := range s.lists {
		list.replace(old, r)
	}
	s.Totals.EventsDropped += r.EventsDropped
	if old != nil {
		s.Totals.EventsDropped -= old.EventsDropped
	}
	return old
}

// everyJob returns the index that has all the jobs with a status.
func (s *State) everyJob(status job.Status) listIndex {
	if status.Active() {
		return s.lists[allActive]
	}
	return s.lists[allFinished]
}

// changeLists changes each list index by some number of jobs, side by side when they are many.
func (s *State) changeLists(jobs int, change func(listIndex) listIndex) {
	const worthAGoroutine = 1000
	var all sync.WaitGroup
	for group, list := range s.lists {
		if jobs < worthAGoroutine {
			s.lists[group] = change(list)
		} else {
			all.Go(func() { s.lists[group] = change(list) })
		}
	}
	all.Wait()
}

// put is all of Put that a job from jobs.json needs, but for the list indexes.
func (s *State) put(stream *Stream, r *job.Record) (old *job.Record) {
	s.LastID = max(s.LastID, r.ID)
	if old, _ = s.jobs.Set(r.ID, r); old != nil {
		s.count(stream, old, -1)
	}
	s.count(stream, r, +1)
	if was, is := workerAt(old), workerAt(r); was != is {
		s.countWork(was, old, -1)
		s.countWork(is, r, +1)
	}
	s.longest = max(s.longest, time.Duration(r.Finished-r.Created))
	s.summarize(stream, old, r)
	return old
}

// count adds a job to the running totals, or takes it out of them.
func (s *State) count(stream *Stream, r *job.Record, sign int) {
	s.Retained[r.Status] += sign
	s.Bytes += int64(sign) * r.Size()
	stream.Retained[r.Status] += sign
	for _, id := range r.Inputs {
		if input, ok := s.inputs.Get(id); ok {
			input.Uses += sign
			s.inputs.Set(id, input)
		}
	}
}
