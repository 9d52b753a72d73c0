package history

import (
	"iter"
	"slices"
	"strings"

	"jobsd/internal/job"
	"jobsd/internal/prune"
)

// Filter selects jobs. A job must meet every field that is set.
type Filter struct {
	// Statuses and Streams each match any of their values. In a stream, * is any text.
	Statuses []job.Status
	Streams  []string
	// Stream is one stream's exact name, in place of Streams.
	Stream string
	Worker string
	// Labels are "name=value" or "name"; all must match.
	Labels []string
	Text   string
	// Since and Until select the jobs that were under way at some time between
	// them: created by Until, and not finished before Since.
	Since, Until job.Instant
}

func (f *Filter) statuses() []job.Status {
	if len(f.Statuses) == 0 {
		return job.Statuses
	}
	return f.Statuses
}

// oneStream returns the filter's stream, if it names exactly one.
func (f *Filter) oneStream() (string, bool) {
	if f.Stream != "" {
		return f.Stream, true
	}
	if len(f.Streams) != 1 || strings.Contains(f.Streams[0], "*") {
		return "", false
	}
	return f.Streams[0], true
}

func (f *Filter) matchesStream(name string) bool {
	return name == f.Stream || slices.ContainsFunc(f.Streams, func(match string) bool { return prune.MatchStream(match, name) })
}

func (f *Filter) anyStream() bool { return f.Stream == "" && len(f.Streams) == 0 }

// tests returns what a job must pass besides its status and its stream.
func (f *Filter) tests() (tests []func(*job.Record) bool) {
	if f.Since != 0 {
		tests = append(tests, func(r *job.Record) bool { return r.Status.Active() || r.Finished >= f.Since })
	}
	if f.Until != 0 {
		tests = append(tests, func(r *job.Record) bool { return r.Created <= f.Until })
	}
	if f.Worker != "" {
		tests = append(tests, func(r *job.Record) bool { return r.Worker == f.Worker })
	}
	for _, label := range f.Labels {
		tests = append(tests, job.HasLabel(label))
	}
	if f.Text != "" {
		tests = append(tests, job.Mentions(f.Text))
	}
	return tests
}

// search is a filter, ready to run.
type search struct {
	active, finished scan
	// Matching jobs were created no later than ceiling, and finished ones no earlier than floor.
	floor, ceiling Cursor
}

// scan is the part of an index to go through, and what its jobs must pass.
type scan struct {
	index listIndex
	group string
	tests []func(*job.Record) bool
}

func (s *State) search(f *Filter) search {
	tests := f.tests()
	all := tests
	if !f.anyStream() {
		all = append(slices.Clip(tests), func(r *job.Record) bool { return f.matchesStream(r.Stream) })
	}
	q := search{active: scan{s.lists[allActive], "", all}, finished: scan{s.lists[allFinished], "", all}, ceiling: newest}
	if name, ok := f.oneStream(); ok {
		q.finished = scan{s.lists[streamGroups], name, tests}
	} else if f.Worker != "" {
		q.finished = scan{s.lists[workerGroups], f.Worker, all}
	}
	if f.Since != 0 {
		q.floor = Cursor{Created: f.Since.Add(-s.longest)}
	}
	if f.Until != 0 {
		q.ceiling = Cursor{Created: f.Until + 1}
	}
	return q
}

// matches yields the matching jobs of one status, newest first, that come after floor.
func (q *search) matches(status job.Status, floor Cursor) iter.Seq[*job.Record] {
	scan := &q.active
	if status.Finished() {
		if scan = &q.finished; q.floor.compare(floor) > 0 {
			floor = q.floor
		}
	}
	return func(yield func(*job.Record) bool) {
	jobs:
		for r := range scan.index.older(scan.group, status, q.ceiling) {
			if CursorOf(r).compare(floor) < 0 {
				return
			}
			for _, test := range scan.tests {
				if !test(r) {
					continue jobs
				}
			}
			if !yield(r) {
				return
			}
		}
	}
}

// List returns the newest matching jobs that come before a cursor, newest
// first, and whether more follow. The zero Cursor starts with the newest of all.
func (s *State) List(f Filter, before Cursor, limit int) (page []*job.Record, more bool) {
	q := s.search(&f)
	if before != (Cursor{}) && before.compare(q.ceiling) < 0 {
		q.ceiling = before
	}
	var floor Cursor
	for _, status := range f.statuses() {
		if s.Retained[status] == 0 {
			continue
		}
		earlier := len(page)
		for r := range q.matches(status, floor) {
			if page = append(page, r); len(page)-earlier > limit {
				break
			}
		}
		if earlier > 0 {
			slices.SortFunc(page, func(a, b *job.Record) int { return CursorOf(b).compare(CursorOf(a)) })
		}
		if len(page) > limit {
			page, floor = page[:limit+1], CursorOf(page[limit])
		}
	}
	return page[:min(limit, len(page))], len(page) > limit
}

// Matching yields every matching job, in no promised order.
func (s *State) Matching(f Filter) iter.Seq[*job.Record] {
	q := s.search(&f)
	return func(yield func(*job.Record) bool) {
		for _, status := range f.statuses() {
			for r := range q.matches(status, Cursor{}) {
				if !yield(r) {
					return
				}
			}
		}
	}
}

// Count returns how many jobs match the filter with each status, whatever statuses it names.
func (s *State) Count(f Filter) (counts job.ByStatus[int]) {
	f.Statuses = nil
	switch {
	case len(f.tests()) > 0:
		for r := range s.Matching(f) {
			counts[r.Status]++
		}
	case f.anyStream():
		counts = s.Retained
	default:
		for stream := range s.streamsOf(&f) {
			for _, status := range job.Statuses {
				counts[status] += stream.Retained[status]
			}
		}
	}
	return counts
}

func (s *State) streamsOf(f *Filter) iter.Seq[*Stream] {
	return func(yield func(*Stream) bool) {
		if name, ok := f.oneStream(); ok {
			if stream := s.Stream(name); stream != nil {
				yield(stream)
			}
			return
		}
		for stream := range s.Streams("") {
			if f.matchesStream(stream.Name) && !yield(stream) {
				return
			}
		}
	}
}

// Pruned returns how many jobs of the filter's streams and statuses were
// removed, and the newest finish time among them. It leaves out those that the
// filter's times rule out; removed jobs keep nothing for its other fields to test.
func (s *State) Pruned(f Filter) (count int, newestFinished job.Instant) {
	add := func(removed *Removed) {
		for _, status := range f.statuses() {
			if removed.Count[status] > 0 {
				count, newestFinished = count+removed.Count[status], max(newestFinished, removed.Newest[status])
			}
		}
	}
	if f.anyStream() {
		for _, reason := range prune.RemovalReasons {
			add(s.Totals.For(reason))
		}
	} else {
		for stream := range s.streamsOf(&f) {
			if f.Until == 0 || stream.FirstSeen <= f.Until {
				add(&stream.Removed)
			}
		}
	}
	if newestFinished < f.Since {
		return 0, 0
	}
	return count, newestFinished
}

// Neighbours returns the retained runs of a job's stream just before and after it; either may be nil.
func (s *State) Neighbours(r *job.Record) (previous, next *job.Record) {
	if page, _ := s.List(Filter{Stream: r.Stream}, CursorOf(r), 1); len(page) > 0 {
		previous = page[0]
	}
	for _, status := range job.Statuses {
		index, group := s.lists[streamGroups], r.Stream
		if status.Active() {
			index, group = s.lists[allActive], ""
		}
		for later := range index.newer(group, status, CursorOf(r)) {
			if later.Stream != r.Stream {
				continue
			}
			if next == nil || CursorOf(later).compare(CursorOf(next)) < 0 {
				next = later
			}
			break
		}
	}
	return previous, next
}

// Oldest returns the retained job with the earliest finish time, or nil.
func (s *State) Oldest() (oldest *job.Record) {
	for _, status := range job.Statuses {
		if s.Retained[status] == 0 {
			continue
		}
		for r := range s.everyJob(status).newer("", status, Cursor{}) {
			if oldest == nil || job.CompareAge(r, oldest) < 0 {
				oldest = r
			}
			// No job finishes before it is created, so none further on can be older.
			if CursorOf(r).compare(Cursor{oldest.Finished, oldest.ID}) >= 0 {
				break
			}
		}
	}
	return oldest
}
