package history

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/tidwall/btree"

	"jobsd/internal/job"
	"jobsd/internal/prune"
)

// Removed counts removed jobs by status, with the newest finish time among them.
type Removed struct {
	Count  job.ByStatus[int]         `json:"count,omitzero"`
	Newest job.ByStatus[job.Instant] `json:"newest_finished_at,omitzero"`
}

func (r *Removed) add(removed *job.Record) {
	r.Count[removed.Status]++
	r.Newest[removed.Status] = max(r.Newest[removed.Status], removed.Finished)
}

// Totals counts all that was ever removed from the directory.
type Totals struct {
	Expired       Removed `json:"expired,omitzero"`
	OverJobs      Removed `json:"max_jobs,omitzero"`
	OverBytes     Removed `json:"max_bytes,omitzero"`
	Forgotten     Removed `json:"forgotten,omitzero"`
	EventsDropped int64   `json:"events_dropped,omitzero"`
}

// For returns the jobs removed for one of prune.RemovalReasons.
func (t *Totals) For(reason prune.Reason) *Removed {
	switch reason {
	case prune.Expired:
		return &t.Expired
	case prune.OverJobs:
		return &t.OverJobs
	case prune.OverBytes:
		return &t.OverBytes
	default:
		return &t.Forgotten
	}
}

// Tombstone is what is remembered of a removed job.
type Tombstone struct {
	ID         job.ID      `json:"id"`
	Stream     string      `json:"stream"`
	Key        string      `json:"key,omitzero"`
	Status     job.Status  `json:"status"`
	ExitCode   *int        `json:"exit_code,omitzero"`
	ErrorClass string      `json:"error_class,omitzero"`
	FinishedAt job.Instant `json:"finished_at"`
	RemovedAt  job.Instant `json:"removed_at"`
	prune.Cause
	Owner job.Owner `json:"owner_uid,omitzero"`
}

func (t *Tombstone) outcome() job.Outcome {
	return job.Outcome{ID: t.ID, Status: t.Status, At: t.FinishedAt}
}

// tombstones keeps routine and diagnostic removals in queues of their own, so
// that a flood of successes cannot push out the evidence of a failure.
type tombstones struct {
	byID                *btree.Map[job.ID, *Tombstone]
	routine, diagnostic *btree.Map[uint64, *Tombstone]
	added               uint64
}

func newTombstones() tombstones {
	return tombstones{
		byID:       btree.NewMap[job.ID, *Tombstone](degree),
		routine:    btree.NewMap[uint64, *Tombstone](degree),
		diagnostic: btree.NewMap[uint64, *Tombstone](degree),
	}
}

func (ts *tombstones) copy() tombstones {
	return tombstones{ts.byID.Copy(), ts.routine.Copy(), ts.diagnostic.Copy(), ts.added}
}

func (ts *tombstones) queue(status job.Status) *btree.Map[uint64, *Tombstone] {
	if status.Diagnostic() {
		return ts.diagnostic
	}
	return ts.routine
}

func (ts *tombstones) add(t *Tombstone) {
	ts.added++
	ts.byID.Load(t.ID, t)
	ts.queue(t.Status).Load(ts.added, t)
}

// Tombstone returns a removed job's, or nil.
func (s *State) Tombstone(id job.ID) *Tombstone {
	t, _ := s.tombstones.byID.Get(id)
	return t
}

// Tombstones yields the tombstones in id order.
func (s *State) Tombstones() iter.Seq[*Tombstone] { return values(s.tombstones.byID, 0) }

// TombstoneCounts returns how many tombstones of each kind there are.
func (s *State) TombstoneCounts() (routine, diagnostic int) {
	return s.tombstones.routine.Len(), s.tombstones.diagnostic.Len()
}

// RecentRemovals returns the newest tombstones, newest first.
func (s *State) RecentRemovals(count int) []*Tombstone {
	var recent []*Tombstone
	for _, queue := range [...]*btree.Map[uint64, *Tombstone]{s.tombstones.diagnostic, s.tombstones.routine} {
		enough := len(recent) + count
		queue.Reverse(func(_ uint64, t *Tombstone) bool {
			recent = append(recent, t)
			return len(recent) < enough
		})
	}
	slices.SortStableFunc(recent, func(a, b *Tombstone) int { return cmp.Compare(b.RemovedAt, a.RemovedAt) })
	return recent[:min(count, len(recent))]
}

// Removal takes jobs out of the history for one cause.
type Removal struct {
	At job.Instant `json:"at"`
	prune.Cause
	IDs []job.ID `json:"ids"`
}

// remove makes a removal. Of its tombstones it adds only the newest keep of
// each kind, unless keep is zero, and calls dropped with those of the others that have a key.
func (s *State) remove(removal *Removal, keep int, dropped func(*Tombstone)) error {
	records, gone := make([]*job.Record, len(removal.IDs)), make(map[*job.Record]bool, len(removal.IDs))
	var left [2]int // by kind
	for i, id := range removal.IDs {
		if records[i], _ = s.jobs.Delete(id); records[i] == nil {
			return fmt.Errorf("it removes %s, which does not exist", id)
		}
		gone[records[i]] = true
		left[kind(records[i].Status)]++
	}
	s.changeLists(len(gone), func(list listIndex) listIndex { return list.without(gone) })

	for _, r := range records {
		s.countRemoval(r, removal.Reason)
		if r.Log != (job.Log{}) {
			s.deletions.Set(r.ID, Deletion{ID: r.ID, Log: r.Log})
		}
		if left[kind(r.Status)]--; keep == 0 || left[kind(r.Status)] < keep {
			s.tombstones.add(removal.tombstone(r))
		} else if r.Key != "" {
			dropped(removal.tombstone(r))
		}
	}
	return nil
}

func (removal *Removal) tombstone(r *job.Record) *Tombstone {
	return &Tombstone{
		ID: r.ID, Stream: r.Stream, Key: r.Key, Status: r.Status, ExitCode: r.ExitCode, ErrorClass: r.ErrorClass,
		FinishedAt: r.Finished, RemovedAt: removal.At, Cause: removal.Cause, Owner: r.Owner,
	}
}

// countRemoval moves a job from the counts of what is retained to those of what was removed.
func (s *State) countRemoval(r *job.Record, reason prune.Reason) {
	stream := s.changeStream(r.Stream, r.Created)
	s.count(stream, r, -1)
	s.Totals.For(reason).add(r)
	stream.Removed.add(r)
	if r.Status.Finished() {
		if stream.inStreak(r.Outcome()) {
			stream.Gone.Streak++
		}
		stream.Gone.note(r.Outcome())
	}
}

// kind numbers the two kinds of tombstone.
func kind(status job.Status) int {
	if status.Diagnostic() {
		return 1
	}
	return 0
}

// trimTombstones keeps the newest of each kind, and calls dropped with each of the others.
func (s *State) trimTombstones(keep int, dropped func(*Tombstone)) {
	for _, queue := range [...]*btree.Map[uint64, *Tombstone]{s.tombstones.routine, s.tombstones.diagnostic} {
		for queue.Len() > keep {
			_, t, _ := queue.PopMin()
			s.tombstones.byID.Delete(t.ID)
			dropped(t)
		}
	}
}
