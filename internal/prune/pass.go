package prune

import (
	"strconv"

	"jobsd/internal/job"
)

// A stream is noisy when its ageing jobs number over noisyJobs and hold over
// one part in noisyShare of a cap.
const (
	noisyJobs  = 100
	noisyShare = 10
)

// limit is one of the caps on finished jobs.
type limit struct {
	reason Reason
	size   int64
}

func (p *Policy) caps() [2]limit {
	return [2]limit{{OverJobs, int64(p.MaxJobs)}, {OverBytes, p.MaxBytes}}
}

func (l limit) measure(load Load) int64 {
	if l.reason == OverJobs {
		return int64(load.Jobs)
	}
	return load.Bytes
}

func (l limit) noisy(load Load) bool {
	return load.Jobs > noisyJobs && l.measure(load)*noisyShare > l.size
}

func (l limit) String() string {
	if l.reason == OverJobs {
		return strconv.FormatInt(l.size, 10)
	}
	return FormatSize(l.size)
}

// Moment is the one reading of the clock that a pass gets.
type Moment struct {
	Now job.Instant
	// HoldAge says that Now is in doubt: nothing is removed for its age, and only the caps apply.
	HoldAge bool
}

// Pass takes out of the index what the policy no longer keeps, and returns it in the order of removal.
func (x *Index) Pass(at Moment) []Removal {
	var removals []Removal
	if !at.HoldAge {
		removals = x.expire(at.Now)
	}
	for _, limit := range x.standing.Policy.caps() {
		for limit.measure(x.standing.Finished()) > limit.size {
			victim := x.victim(limit)
			x.Remove(victim)
			removals = append(removals, Removal{victim, Cause{Reason: limit.reason, Limit: limit.String()}})
		}
	}
	return removals
}

// expire may remove one job at a time, because an ageing job's removal never
// protects another: what it uncovers has a weaker claim than it had.
func (x *Index) expire(now job.Instant) (removals []Removal) {
	var last TTL
	var limit string
	for {
		next, ok := x.tiers[ageingTier].Min()
		if !ok || next.at > now {
			return removals
		}
		ttl, rule := x.standing.Policy.TTLFor(next.job.Stream, next.job.Status)
		if ttl != last {
			last, limit = ttl, ttl.String()
		}
		x.Remove(next.job)
		removals = append(removals, Removal{next.job, Cause{Reason: Expired, Limit: limit, Rule: rule}})
	}
}

// victim returns the job that goes next when limit is exceeded.
func (x *Index) victim(limit limit) *job.Record {
	var noisiest *stream
	for _, s := range x.noisy {
		if !limit.noisy(s.load) {
			continue
		}
		if noisiest == nil {
			noisiest = s
		} else if lead := limit.measure(s.load) - limit.measure(noisiest.load); lead > 0 || lead == 0 && s.name < noisiest.name {
			noisiest = s
		}
	}
	if noisiest != nil {
		x.SortByStream()
		next, _ := noisiest.ageing.Min()
		return next.job
	}
	t := ageingTier
	for x.tiers[t].Len() == 0 {
		t++
	}
	next, _ := x.tiers[t].Min()
	return next.job
}

// FormatSize writes a number of bytes in the largest binary unit that is exact, such as "64MiB".
func FormatSize(bytes int64) string {
	units := []string{"B", "KiB", "MiB", "GiB", "TiB"}
	for len(units) > 1 && bytes > 0 && bytes%1024 == 0 {
		bytes, units = bytes/1024, units[1:]
	}
	return strconv.FormatInt(bytes, 10) + units[0]
}
