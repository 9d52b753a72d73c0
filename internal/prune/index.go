package prune

import (
	"iter"

	"github.com/tidwall/btree"

	"jobsd/internal/job"
)

// Index keeps finished jobs in the orders in which one policy removes them, so
// that a pass costs only what it removes. It is not safe for concurrent use.
type Index struct {
	standing Standing
	tiers    [tiers]*btree.BTreeG[entry]
	// hints remember where each status was last filed, which is where the next goes when jobs come in order.
	hints   job.ByStatus[btree.PathHint]
	streams map[string]*stream
	// byStream says that the streams have their own orders of ageing jobs.
	byStream bool
	// noisy holds the streams that are noisy for at least one cap.
	noisy map[string]*stream
	// Each stream's latest failures are candidates for protection: chosen has
	// the best max_protected of them, and waiting the rest.
	chosen, waiting *btree.BTreeG[*job.Record]
}

// stream is one stream's part of the index.
type stream struct {
	name string
	jobs int
	// ageing is nil until the index is sorted by stream.
	ageing *btree.BTreeG[entry]
	load   Load // of ageing
	// failures has the failed jobs before the interrupted ones, each newest first.
	failures   *btree.BTreeG[*job.Record]
	candidates [2]*job.Record
}

// NewIndex returns an index of jobs under a policy, which must not change afterwards.
func NewIndex(policy *Policy, jobs iter.Seq[*job.Record]) *Index {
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
	// Electing once at the end spares each failure the protection that the next takes from it.
	for r := range jobs {
		x.add(r)
	}
	for _, s := range x.streams {
		x.elect(s)
	}
	return x
}

func newEntryTree() *btree.BTreeG[entry] {
	return btree.NewBTreeGOptions(func(a, b entry) bool { return compareEntries(a, b) < 0 }, btree.Options{NoLocks: true})
}

// Add puts a job under the policy. An active job is never pruned, so it is ignored.
func (x *Index) Add(r *job.Record) {
	if x.add(r); r.Status.Failure() {
		x.elect(x.streams[r.Stream])
	}
}

func (x *Index) add(r *job.Record) {
	if r.Status.Active() {
		return
	}
	s := x.streams[r.Stream]
	if s == nil {
		s = &stream{name: r.Stream, failures: newFailureTree()}
		x.streams[r.Stream] = s
	}
	s.jobs++
	x.file(s, r)
	if r.Status.Failure() {
		s.failures.Set(r)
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
	x.tiers[t].SetHint(e, &x.hints[r.Status])
	x.standing.loads[t].add(r, +1)
	if t == ageingTier {
		if x.byStream {
			s.file(e)
		}
		x.weigh(s, r, +1)
	}
}

func (x *Index) unfile(s *stream, r *job.Record) {
	t, e := x.standing.place(r)
	deleteEntry(x.tiers[t], e)
	x.standing.loads[t].add(r, -1)
	if t == ageingTier {
		if x.byStream {
			deleteEntry(s.ageing, e)
		}
		x.weigh(s, r, -1)
	}
}

func (s *stream) file(e entry) {
	if s.ageing == nil {
		s.ageing = newEntryTree()
	}
	s.ageing.Load(e)
}

// SortByStream makes the orders that evicting from a noisy stream needs. A pass
// does so when it must. An index that is kept does it beforehand, so that no completion waits for it.
func (x *Index) SortByStream() {
	if !x.byStream {
		x.byStream = true
		x.tiers[ageingTier].Scan(func(e entry) bool {
			x.streams[e.job.Stream].file(e)
			return true
		})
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
