// Package prunetest is the retention rules written as plainly as possible, with
// no index, as the oracle that tests hold the real pruner against.
package prunetest

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"jobsd/internal/job"
	"jobsd/internal/prune"
)

// Job is what the rules need to know of a job.
type Job struct {
	ID       job.ID
	Stream   string
	Status   job.Status
	Finished time.Time
	Pinned   bool
	Size     int64
}

// JobOf returns a record's.
func JobOf(r *job.Record) Job {
	return Job{ID: r.ID, Stream: r.Stream, Status: r.Status, Finished: r.Finished.Time(), Pinned: r.Pinned, Size: r.Size()}
}

func older(a, b Job) int { return cmp.Or(a.Finished.Compare(b.Finished), cmp.Compare(a.ID, b.ID)) }

// Pass returns the reason for which each job is kept or removed.
func Pass(jobs []Job, policy *prune.Policy, now time.Time) map[job.ID]prune.Reason {
	m := model{jobs: slices.Clone(jobs), policy: policy, ttls: make(map[job.ID]prune.TTL)}
	for _, j := range jobs {
		m.ttls[j.ID] = ttlOf(j, policy)
	}
	fates, kept := make(map[job.ID]prune.Reason), m.reasons()
	for _, j := range jobs {
		if kept[j.ID] == prune.WithinTTL && !now.Before(m.expiry(j)) {
			fates[j.ID] = prune.Expired
			m.remove(j)
		}
	}
	evict := func(reason prune.Reason, limit int64, weight func(Job) int64) {
		for total(m.with(func(j Job) bool { return j.Status.Finished() }), weight) > limit {
			victim := m.victim(limit, weight)
			fates[victim.ID] = reason
			m.remove(victim)
		}
	}
	evict(prune.OverJobs, int64(policy.MaxJobs), func(Job) int64 { return 1 })
	evict(prune.OverBytes, policy.MaxBytes, func(j Job) int64 { return j.Size })
	maps.Copy(fates, m.reasons())
	return fates
}

type model struct {
	jobs   []Job
	policy *prune.Policy
	ttls   map[job.ID]prune.TTL
}

func ttlOf(j Job, policy *prune.Policy) prune.TTL {
	for _, rule := range policy.Streams {
		pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(rule.Match), `\*`, ".*") + "$"
		if !rule.TTL[j.Status].IsZero() && regexp.MustCompile(pattern).MatchString(j.Stream) {
			return rule.TTL[j.Status]
		}
	}
	return policy.TTL[j.Status]
}

func (m *model) expiry(j Job) time.Time {
	span, _ := m.ttls[j.ID].Span()
	return j.Finished.Add(span)
}

func (m *model) with(test func(Job) bool) []Job {
	return slices.DeleteFunc(slices.Clone(m.jobs), func(j Job) bool { return !test(j) })
}

func (m *model) remove(gone Job) { m.jobs = m.with(func(j Job) bool { return j.ID != gone.ID }) }

func (m *model) protected() []Job {
	var candidates []Job
	for _, status := range []job.Status{job.Failed, job.Interrupted} {
		latest := m.with(func(j Job) bool {
			return j.Status == status && !slices.ContainsFunc(m.jobs, func(other Job) bool {
				return other.Stream == j.Stream && (other.Status == status || other.Status == job.Failed) && older(j, other) < 0
			})
		})
		slices.SortFunc(latest, func(a, b Job) int { return older(b, a) })
		candidates = append(candidates, latest...)
	}
	return candidates[:min(len(candidates), m.policy.MaxProtected)]
}

func (m *model) reasons() map[job.ID]prune.Reason {
	reasons, protected := make(map[job.ID]prune.Reason), m.protected()
	for _, j := range m.jobs {
		switch {
		case j.Status.Active():
			reasons[j.ID] = prune.Active
		case j.Pinned:
			reasons[j.ID] = prune.Pinned
		case slices.Contains(protected, j):
			reasons[j.ID] = prune.LatestFailure
		case m.ttls[j.ID] == prune.Forever:
			reasons[j.ID] = prune.KeptForever
		default:
			reasons[j.ID] = prune.WithinTTL
		}
	}
	return reasons
}

func (m *model) victim(limit int64, weight func(Job) int64) Job {
	reasons := m.reasons()
	keptFor := func(reason prune.Reason) []Job { return m.with(func(j Job) bool { return reasons[j.ID] == reason }) }

	ageing, byStream := keptFor(prune.WithinTTL), make(map[string][]Job)
	for _, j := range ageing {
		byStream[j.Stream] = append(byStream[j.Stream], j)
	}
	var most int64
	for _, name := range slices.Sorted(maps.Keys(byStream)) {
		if held := total(byStream[name], weight); len(byStream[name]) > 100 && float64(held) > float64(limit)/10 && held > most {
			ageing, most = byStream[name], held
		}
	}
	if len(ageing) > 0 {
		return slices.MinFunc(ageing, func(a, b Job) int { return cmp.Or(m.expiry(a).Compare(m.expiry(b)), older(a, b)) })
	}
	for _, reason := range []prune.Reason{prune.KeptForever, prune.LatestFailure} {
		if jobs := keptFor(reason); len(jobs) > 0 {
			return slices.MinFunc(jobs, older)
		}
	}
	return slices.MinFunc(keptFor(prune.Pinned), older)
}

func total(jobs []Job, weight func(Job) int64) (sum int64) {
	for _, j := range jobs {
		sum += weight(j)
	}
	return sum
}
