package prune

import (
	"math"
	"slices"

	"github.com/tidwall/btree"

	"jobsd/internal/job"
)

// newFailureTree orders failures by their claim to protection: failed before
// interrupted, then newest first.
func newFailureTree() *btree.BTreeG[*job.Record] {
	return btree.NewBTreeGOptions(betterClaim, btree.Options{NoLocks: true})
}

func betterClaim(a, b *job.Record) bool {
	if a.Status != b.Status {
		return a.Status == job.Failed
	}
	return job.CompareAge(a, b) > 0
}

var firstInterrupted = &job.Record{Status: job.Interrupted, Finished: math.MaxInt64}

// latestFailures returns the stream's newest failed job, and its newest
// interrupted one if no failed one is newer. Either may be nil.
func (s *stream) latestFailures() [2]*job.Record {
	var failed, interrupted *job.Record
	if first, ok := s.failures.Min(); ok && first.Status == job.Failed {
		failed = first
	}
	s.failures.Ascend(firstInterrupted, func(r *job.Record) bool {
		if failed == nil || job.CompareAge(r, failed) > 0 {
			interrupted = r
		}
		return false
	})
	return [2]*job.Record{failed, interrupted}
}

// elect brings protection up to date after a stream's failures changed.
func (x *Index) elect(s *stream) {
	before := s.candidates
	s.candidates = s.latestFailures()
	for _, r := range before {
		if r == nil || slices.Contains(s.candidates[:], r) {
			continue
		}
		if _, wasWaiting := x.waiting.Delete(r); !wasWaiting {
			x.protect(r, false)
		}
	}
	for _, r := range s.candidates {
		if r != nil && !slices.Contains(before[:], r) {
			x.waiting.Set(r)
		}
	}
	for x.waiting.Len() > 0 {
		best, _ := x.waiting.Min()
		if x.chosen.Len() == x.standing.Policy.MaxProtected {
			worst, _ := x.chosen.Max()
			if betterClaim(worst, best) {
				return
			}
			x.protect(worst, false)
			x.waiting.Set(worst)
		}
		x.waiting.Delete(best)
		x.protect(best, true)
	}
}

// protect moves a job to the tier that gaining or losing protection gives it.
func (x *Index) protect(r *job.Record, protected bool) {
	s := x.streams[r.Stream]
	x.unfile(s, r)
	if protected {
		x.chosen.Set(r)
		x.standing.protected.Set(r.ID, struct{}{})
	} else {
		x.chosen.Delete(r)
		x.standing.protected.Delete(r.ID)
	}
	x.file(s, r)
}
