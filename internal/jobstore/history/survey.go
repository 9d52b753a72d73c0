package history

import (
	"slices"

	"jobsd/internal/job"
)

// Survey returns what List and Count do. A filter that no running total
// answers costs it one look at each job, where those two may take two.
func (s *State) Survey(f Filter, before Cursor, limit int) (page []*job.Record, more bool, counts job.ByStatus[int]) {
	if len(f.tests()) == 0 {
		page, more = s.List(f, before, limit)
		return page, more, s.Count(f)
	}
	if before == (Cursor{}) {
		before = newest
	}
	q := s.search(&f)
	for _, status := range job.Statuses {
		room := 0
		if slices.Contains(f.statuses(), status) {
			room = limit + 1
		}
		for r := range q.matches(status, Cursor{}) {
			if counts[status]++; room > 0 && CursorOf(r).compare(before) < 0 {
				page, room = append(page, r), room-1
			}
		}
	}
	slices.SortFunc(page, func(a, b *job.Record) int { return CursorOf(b).compare(CursorOf(a)) })
	return page[:min(limit, len(page))], len(page) > limit, counts
}
