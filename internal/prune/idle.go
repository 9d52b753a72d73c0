package prune

import (
	"slices"

	"github.com/tidwall/btree"

	"jobsd/internal/job"
)

// IdleQueue holds the names of the streams, or of the workers, that may be
// forgotten, longest idle first.
type IdleQueue struct {
	since map[string]job.Instant
	order *btree.BTreeG[idler]
}

type idler struct {
	since job.Instant
	name  string
}

// NewIdleQueue returns an empty queue.
func NewIdleQueue() *IdleQueue {
	longerIdle := func(a, b idler) bool { return a.since < b.since || a.since == b.since && a.name < b.name }
	return &IdleQueue{since: make(map[string]job.Instant), order: btree.NewBTreeGOptions(longerIdle, btree.Options{NoLocks: true})}
}

// Track records whether name is idle, and since when.
func (q *IdleQueue) Track(name string, idle bool, since job.Instant) {
	if old, ok := q.since[name]; ok {
		if idle && old == since {
			return
		}
		q.order.Delete(idler{old, name})
		delete(q.since, name)
	}
	if idle {
		q.since[name] = since
		q.order.Set(idler{since, name})
	}
}

// take removes names from the front for as long as due says so.
func (q *IdleQueue) take(due func(since job.Instant, taken int) bool) (names []string) {
	for {
		next, ok := q.order.Min()
		if !ok || !due(next.since, len(names)) {
			return names
		}
		q.Track(next.name, false, 0)
		names = append(names, next.name)
	}
}

// Expects reports whether the policy looks out for a stream, which is then never forgotten.
func (p *Policy) Expects(stream string) bool {
	return p.ExpectEvery(stream) > 0 || slices.Contains(p.Declared(), stream)
}

// SurplusStreams takes from idle the streams to forget when known streams exist.
func (p *Policy) SurplusStreams(idle *IdleQueue, known int) []string {
	return idle.take(func(_ job.Instant, taken int) bool { return known-taken > p.MaxStreams })
}

// SpentWorkers takes from idle, the workers without an active job, those to
// remove when known workers exist: inactive ones past worker_ttl or max_streams.
func (p *Policy) SpentWorkers(idle *IdleQueue, known int, at Moment) []string {
	return idle.take(func(lastSeen job.Instant, taken int) bool {
		expired := !at.HoldAge && at.Now >= lastSeen.Add(p.WorkerTTL)
		return !WorkerActive(0, lastSeen, at.Now) && (expired || known-taken > p.MaxStreams)
	})
}
