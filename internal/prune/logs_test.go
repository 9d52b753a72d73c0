package prune

import (
	"slices"
	"testing"
	"time"

	"jobsd/internal/job"
)

// logShelf makes logs of jobs that finish a minute apart.
type logShelf []LocalLog

func (s *logShelf) add(bytes int64, j job.Job) job.ID {
	j.ID = job.ID(len(*s) + 1)
	j.FinishedAt = time.Date(2026, 1, 1, 0, len(*s), 0, 0, time.UTC)
	*s = append(*s, LocalLog{Job: job.NewRecord(j, 1), Bytes: bytes})
	return j.ID
}

func (s *logShelf) evictTo(maxBytes int64) ([]job.ID, []LogCut) {
	policy := Default()
	policy.MaxLogBytes = maxBytes
	index := NewIndex(&policy, slices.Values([]*job.Record{}))
	for _, log := range *s {
		index.Add(log.Job)
	}
	standing := index.Standing()
	return standing.EvictLogs(*s)
}

func TestLogsGoInOrderAndOnlyAsNeeded(t *testing.T) {
	var s logShelf
	s.add(1000, job.Job{Stream: "a", Status: job.Running, Log: job.Log{Archived: true}})
	pinned := s.add(1000, job.Job{Stream: "a", Status: job.Succeeded, Pinned: true})
	protected := s.add(1000, job.Job{Stream: "b", Status: job.Failed})
	cancelled := s.add(1000, job.Job{Stream: "a", Status: job.Cancelled})
	older := s.add(1000, job.Job{Stream: "a", Status: job.Succeeded})
	newer := s.add(1000, job.Job{Stream: "a", Status: job.Succeeded})
	archived := s.add(1000, job.Job{Stream: "a", Status: job.Failed, Pinned: true, Log: job.Log{Archived: true}})
	order := []job.ID{archived, older, newer, cancelled, protected, pinned}
	for count := range len(order) + 1 {
		if evict, cuts := s.evictTo(int64(7000 - 1000*count)); !slices.Equal(evict, order[:count]) || cuts != nil {
			t.Errorf("got %v and %v, want %v", evict, cuts, order[:count])
		}
	}
}

func TestAFloodOfLogsPaysForItself(t *testing.T) {
	var s logShelf
	s.add(1000, job.Job{Stream: "quiet", Status: job.Failed})
	s.add(1000, job.Job{Stream: "quiet", Status: job.Failed})
	for range 50 {
		s.add(1000, job.Job{Stream: "flood", Status: job.Failed})
	}
	if evict, _ := s.evictTo(49_000); !slices.Equal(evict, []job.ID{3, 4, 5}) {
		t.Errorf("got %v", evict)
	}
	// With ten ageing logs left the stream is no longer noisy, and the oldest goes.
	if evict, _ := s.evictTo(12_000); len(evict) != 40 || evict[39] != 1 {
		t.Errorf("got %v", evict)
	}
}

func TestOneLogInAHundredGoesEarlyUnlessItIsExemptFromAge(t *testing.T) {
	for pinned, want := range map[bool]int{false: 11, true: 1} {
		var s logShelf
		for range 1000 {
			s.add(10, job.Job{Stream: "a", Status: job.Succeeded, Pinned: pinned})
		}
		if evict, _ := s.evictTo(9999); len(evict) != want {
			t.Errorf("pinned %v: %d logs go, want %d", pinned, len(evict), want)
		}
	}
}

func TestTheLongestActiveLogsAreCutFirst(t *testing.T) {
	var s logShelf
	for _, bytes := range []int64{200, 6000, 8000, 1000} {
		s.add(bytes, job.Job{Stream: "a", Status: job.Running})
	}
	for maxBytes, want := range map[int64][]LogCut{
		15_000: {{3, 4000}},
		10_000: {{3, 4000}, {2, 4000}},
		9000:   {{3, 2000}, {2, 2000}},
		1:      {{3, MinCutLogBytes}, {2, MinCutLogBytes}, {4, MinCutLogBytes}},
	} {
		if evict, cuts := s.evictTo(maxBytes); evict != nil || !slices.Equal(cuts, want) {
			t.Errorf("%d bytes: got %v and %v, want %v", maxBytes, evict, cuts, want)
		}
	}
}

func TestDeletionsPastTheBoundAreAbandonedUnarchivedFirst(t *testing.T) {
	for surplus, want := range map[int][]job.ID{0: nil, 1: {5}, 4: {5, 7, 1, 2}} {
		pending := MaxPendingDeletions + surplus
		got := AbandonedDeletions(func(yield func(job.ID, job.Log) bool) {
			for id := job.ID(1); id <= job.ID(pending); id++ {
				if !yield(id, job.Log{Archived: id != 5 && id != 7}) {
					return
				}
			}
		}, pending)
		if !slices.Equal(got, want) {
			t.Errorf("%d too many: got %v, want %v", surplus, got, want)
		}
	}
}
