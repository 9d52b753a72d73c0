package history

import (
	"iter"

	"jobsd/internal/job"
)

// Outcomes sums up some of a stream's finished jobs.
type Outcomes struct {
	Last        job.Outcome `json:"last,omitzero"`
	LastSuccess job.Outcome `json:"last_success,omitzero"`
	LastFailure job.Outcome `json:"last_failure,omitzero"`
	// Streak counts the failures since the stream's last success.
	Streak int `json:"consecutive_failures,omitzero"`
}

// note takes one more outcome into the three "last" fields.
func (o *Outcomes) note(outcome job.Outcome) {
	keepNewer := func(last *job.Outcome) {
		if outcome.Compare(*last) > 0 {
			*last = outcome
		}
	}
	keepNewer(&o.Last)
	if outcome.Status == job.Succeeded {
		keepNewer(&o.LastSuccess)
	} else if outcome.Status.Failure() {
		keepNewer(&o.LastFailure)
	}
}

// Stream is a work stream's summary. The ledger stores only what the stream's
// removed jobs contribute; the rest follows from the retained ones, so the two
// files cannot disagree, and a corrected result corrects the summary.
type Stream struct {
	Name      string      `json:"name"`
	FirstSeen job.Instant `json:"first_seen_at"`
	Removed   Removed     `json:"removed,omitzero"`
	// Gone sums up the removed jobs.
	Gone Outcomes `json:"removed_outcomes,omitzero"`

	Retained job.ByStatus[int] `json:"-"`
	// Outcomes sums up all the stream's jobs, retained and removed.
	Outcomes Outcomes `json:"-"`
	stale    bool
}

// JobCount is the number of the stream's retained jobs.
func (st *Stream) JobCount() int { return job.Sum(st.Retained, job.Statuses) }

// inStreak reports whether outcome is a failure since the last success.
func (st *Stream) inStreak(outcome job.Outcome) bool {
	return outcome.Status.Failure() && outcome.Compare(st.Outcomes.LastSuccess) > 0
}

// Stream returns a stream's summary, or nil.
func (s *State) Stream(name string) *Stream {
	stream, _ := s.streams.Get(name)
	return stream
}

// Streams yields the streams in name order, from a name on.
func (s *State) Streams(from string) iter.Seq[*Stream] { return values(s.streams, from) }

// StreamCount is the number of known streams.
func (s *State) StreamCount() int { return s.streams.Len() }

// changeStream returns a stream that may be changed, known since seen at the latest.
func (s *State) changeStream(name string, seen job.Instant) *Stream {
	stream := s.ownStreams[name]
	if stream == nil {
		stream = &Stream{Name: name, FirstSeen: seen}
		if shared := s.Stream(name); shared != nil {
			*stream = *shared
		}
		if s.ownStreams == nil {
			s.ownStreams = make(map[string]*Stream)
		}
		s.ownStreams[name] = stream
		s.streams.Set(name, stream)
	}
	stream.FirstSeen = min(stream.FirstSeen, seen)
	return stream
}

func (s *State) dropStream(name string) {
	s.streams.Delete(name)
	delete(s.ownStreams, name)
}

// summarize brings a summary up to date after r replaced old, which may be nil.
func (s *State) summarize(stream *Stream, old, r *job.Record) {
	outcome := r.Outcome()
	if old != nil && old.Status.Finished() {
		if old.Outcome() == outcome {
			return
		}
		s.markStale(stream)
	}
	if r.Status.Active() {
		return
	}
	all := &stream.Outcomes
	if stream.inStreak(outcome) {
		all.Streak++
	} else if r.Status == job.Succeeded && outcome.Compare(all.LastSuccess) > 0 {
		if outcome.Compare(stream.Gone.LastFailure) > 0 {
			stream.Gone.Streak = 0
		}
		if all.Streak = 0; outcome.Compare(all.LastFailure) < 0 {
			s.markStale(stream)
		}
	}
	all.note(outcome)
}

// splitRemovedStreak handles a success that is reported late, and falls among
// failures that are already removed: their tombstones tell how many came after it.
func (s *State) splitRemovedStreak(stream *Stream, success job.Outcome) {
	if success.Compare(stream.Outcomes.LastSuccess) <= 0 || success.Compare(stream.Gone.LastFailure) > 0 {
		return
	}
	after := 0
	for t := range values(s.tombstones.diagnostic, 0) {
		if t.Stream == stream.Name && t.Status.Failure() && t.outcome().Compare(success) > 0 {
			after++
		}
	}
	stream.Gone.Streak = min(stream.Gone.Streak, max(after, 1))
}

func (s *State) markStale(stream *Stream) {
	if !stream.stale {
		stream.stale = true
		s.staleStreams = append(s.staleStreams, stream)
	}
}

// Settle counts again the summaries that a late or corrected result upset.
// Waiting until now makes a batch of such results cost one count.
func (s *State) Settle() {
	if s.staleStreams == nil {
		return
	}
	for _, stream := range s.staleStreams {
		// A success is never taken back, so the last one is already right.
		lastSuccess := stream.Outcomes.LastSuccess
		stream.Outcomes, stream.stale = stream.Gone, false
		stream.Outcomes.note(lastSuccess)
		for _, status := range job.FinishedStatuses {
			if status == job.Succeeded {
				continue
			}
			for r := range s.lists[streamGroups].older(stream.Name, status, newest) {
				if stream.inStreak(r.Outcome()) {
					stream.Outcomes.Streak++
				}
				stream.Outcomes.note(r.Outcome())
			}
		}
	}
	s.staleStreams = nil
}
