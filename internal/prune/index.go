package prune

import (
	"github.com/tidwall/btree"

	"jobsd/internal/job"
)

// Index keeps finished jobs in the orders in which one policy removes them, so
// that a pass costs only what it removes. It is not safe for concurrent use.
type Index struct {
	standing Standing
	tiers    [tiers]*btree.BTreeG[entry]
	streams  map[string]*stream
	// noisy holds the streams that are noisy for at least one cap.
	noisy map[string]*stream
	// Each stream's latest failures are candidates for protection: chosen has
	// the best max_protected of them, and waiting the rest.
	chosen, waiting *btree.BTreeG[*job.Record]
}

// stream is one stream's part of the index.
type stream struct {
	name   string
	jobs   int
	ageing *btree.BTreeG[entry]
	load   Load // of ageing
	// failures has the failed jobs before the interrupted ones, each newest first.
	failures   *btree.BTreeG[*job.Record]
	candidates [2]*job.Record
}

// NewIndex returns an empty index for a policy, which must not change afterwards.
func NewIndex(policy *Policy) *Index {
	x := &Index{
		standing: Standing{Policy: policy, protected: new(btree.Map[job.ID, struct{}])},
		streams:  make(map[string]*stream),
		noisy:    make(map[string]*stream),
		chosen:   newFailureTree(),
		waiting:  newFailureTree(),
	}
	for t := range x.tiers {
		x.tiers[t] = newEntryTree()
	}
	return x
}

func newEntryTree() *btree.BTreeG[entry] {
	return btree.NewBTreeGOptions(func(a, b entry) bool { return compareEntries(a, b) < 0 }, btree.Options{NoLocks: true})
}

// Add puts a job under the policy. An active job is never pruned, so it is ignored.
func (x *Index) Add(r *job.Record) {
	if r.Status.Active() {
		return
	}
	s := x.streams[r.Stream]
	if s == nil {
		s = &stream{name: r.Stream, ageing: newEntryTree(), failures: newFailureTree()}
		x.streams[r.Stream] = s
	}
	s.jobs++
	x.file(s, r)
	if r.Status.Failure() {
		s.failures.Set(r)
		x.elect(s)
	}
}

// Remove takes out a job that was added.
func (x *Index) Remove(r *job.Record) {
	if r.Status.Active() {
		return
	}
	s := x.streams[r.Stream]
	if r.Status.Failure() {
		s.failures.Delete(r)
		x.elect(s)
	}
	x.unfile(s, r)
	if s.jobs--; s.jobs == 0 {
		delete(x.streams, r.Stream)
	}
}

func (x *Index) file(s *stream, r *job.Record) {
	t, e := x.standing.place(r)
	x.tiers[t].Load(e)
	x.standing.loads[t].add(r, +1)
	if t == ageingTier {
		s.ageing.Load(e)
		x.weigh(s, r, +1)
	}
}

func (x *Index) unfile(s *stream, r *job.Record) {
	t, e := x.standing.place(r)
	deleteEntry(x.tiers[t], e)
	x.standing.loads[t].add(r, -1)
	if t == ageingTier {
		deleteEntry(s.ageing, e)
		x.weigh(s, r, -1)
	}
}

// deleteEntry spares the search for the first entry, which is the one that a pass removes.
func deleteEntry(tree *btree.BTreeG[entry], e entry) {
	if first, _ := tree.Min(); first == e {
		tree.PopMin()
	} else {
		tree.Delete(e)
	}
}

func (x *Index) weigh(s *stream, r *job.Record, sign int) {
	caps := x.standing.Policy.caps()
	noisy := func() bool { return caps[0].noisy(s.load) || caps[1].noisy(s.load) }
	was := noisy()
	s.load.add(r, sign)
	if is := noisy(); is && !was {
		x.noisy[s.name] = s
	} else if was && !is {
		delete(x.noisy, s.name)
	}
}

// Standing returns the index's present answers.
func (x *Index) Standing() Standing {
	s := x.standing
	s.protected = s.protected.Copy()
	s.Unprotected = x.waiting.Len()
	if next, ok := x.tiers[ageingTier].Min(); ok {
		s.NextExpiry = next.at
	}
	return s
}
