package prune

import (
	"cmp"

	"github.com/tidwall/btree"

	"jobsd/internal/job"
)

// tier is a finished job's place in the order of eviction: lower goes first.
type tier int

const (
	ageingTier tier = iota
	foreverTier
	protectedTier
	pinnedTier
	tiers
)

var tierReasons = [tiers]Reason{WithinTTL, KeptForever, LatestFailure, Pinned}

// Load is an amount of history.
type Load struct {
	Jobs  int
	Bytes int64
}

func (l *Load) add(r *job.Record, sign int) {
	l.Jobs += sign
	l.Bytes += int64(sign) * r.Size()
}

// Standing is an Index's answers at one moment. It is immutable, and cheap to take.
type Standing struct {
	Policy *Policy
	// NextExpiry is when age next removes a job; zero when it removes none.
	NextExpiry job.Instant
	// Unprotected counts latest failures that max_protected leaves to age.
	Unprotected int

	protected *btree.Map[job.ID, struct{}]
	loads     [tiers]Load
}

// entry is a finished job at its place in a tier.
type entry struct {
	at  job.Instant // its expiry if it is ageing, else its finish time
	job *job.Record
}

func compareEntries(a, b entry) int {
	if a.at != b.at {
		return cmp.Compare(a.at, b.at)
	}
	return job.CompareAge(a.job, b.job)
}

func (s *Standing) place(r *job.Record) (tier, entry) {
	if r.Pinned {
		return pinnedTier, entry{r.Finished, r}
	}
	if r.Status.Failure() {
		if _, protected := s.protected.Get(r.ID); protected {
			return protectedTier, entry{r.Finished, r}
		}
	}
	ttl, _ := s.Policy.TTLFor(r.Stream, r.Status)
	if span, finite := ttl.Span(); finite {
		return ageingTier, entry{r.Finished.Add(span), r}
	}
	return foreverTier, entry{r.Finished, r}
}

// Verdict says why a retained job is kept.
func (s *Standing) Verdict(r *job.Record) Verdict {
	if r.Status.Active() {
		return Verdict{Reason: Active}
	}
	t, e := s.place(r)
	if t == ageingTier {
		return Verdict{Reason: WithinTTL, ExpiresAt: e.at}
	}
	return Verdict{Reason: tierReasons[t]}
}

// CompareEviction orders finished jobs as the caps evict them when no stream is noisy.
func (s *Standing) CompareEviction(a, b *job.Record) int {
	tierA, entryA := s.place(a)
	tierB, entryB := s.place(b)
	return cmp.Or(cmp.Compare(tierA, tierB), compareEntries(entryA, entryB))
}

// Kept is the finished jobs that are kept for one reason.
func (s *Standing) Kept(reason Reason) Load {
	for t, r := range tierReasons {
		if r == reason {
			return s.loads[t]
		}
	}
	return Load{}
}

// Finished is all finished jobs, which is what the caps measure.
func (s *Standing) Finished() Load { return total(s.loads[:]) }

// Exempt is the finished jobs that age never removes, so that only a cap can.
func (s *Standing) Exempt() Load { return total(s.loads[foreverTier:]) }

// Crowded lists the caps of which exempt jobs hold 80% or more.
func (s *Standing) Crowded() (caps []Reason) {
	exempt := s.Exempt()
	for _, limit := range s.Policy.caps() {
		if 5*limit.measure(exempt) >= 4*limit.size {
			caps = append(caps, limit.reason)
		}
	}
	return caps
}

func total(loads []Load) (sum Load) {
	for _, l := range loads {
		sum.Jobs += l.Jobs
		sum.Bytes += l.Bytes
	}
	return sum
}

// Protected counts the protected failures, pinned ones included.
func (s *Standing) Protected() int { return s.protected.Len() }
