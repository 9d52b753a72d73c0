package observe

import (
	"time"

	"jobsd/internal/job"
	"jobsd/internal/jobstore/history"
	"jobsd/internal/prune"
)

// Stream is a work stream's summary, which outlives its jobs.
type Stream struct {
	Name  string            `json:"name"`
	State prune.StreamState `json:"state"`

	LastStatus    job.Status `json:"last_status,omitzero"`
	LastID        job.ID     `json:"last_id,omitzero"`
	LastAt        *time.Time `json:"last_finished_at"`
	LastSuccessID job.ID     `json:"last_success_id,omitzero"`
	LastSuccessAt *time.Time `json:"last_success_at"`
	LastFailureID job.ID     `json:"last_failure_id,omitzero"`
	LastFailureAt *time.Time `json:"last_failure_at"`
	// LastError is the Trouble of a failing stream's last failure, while that job is retained.
	LastError           string `json:"last_error,omitzero"`
	ConsecutiveFailures int    `json:"consecutive_failures"`

	FirstSeenAt time.Time `json:"first_seen_at"`
	ExpectEvery Seconds   `json:"expect_every,omitzero"`
	// DueAt is when the stream is overdue without another success.
	DueAt *time.Time `json:"due_at,omitzero"`

	Retained job.ByStatus[int] `json:"retained"`
	Removed  job.ByStatus[int] `json:"removed"`
}

// StreamList is one page of streams, by name.
type StreamList struct {
	Streams    []Stream `json:"streams"`
	NextCursor *string  `json:"next_cursor"`
}

// StateOf returns a stream's state, and when its next success is due, if one is expected.
func (s *Scene) StateOf(st *history.Stream) (prune.StreamState, job.Instant) {
	return s.Policy.StreamState(prune.StreamHistory{
		Name: st.Name, FirstSeen: st.FirstSeen, LastSuccess: st.Outcomes.LastSuccess, LastFailure: st.Outcomes.LastFailure,
	}, s.instant())
}

// DescribeStream returns a stream's summary.
func (s *Scene) DescribeStream(st *history.Stream) Stream {
	state, due := s.StateOf(st)
	o := &st.Outcomes
	stream := Stream{
		Name: st.Name, State: state,
		LastStatus: o.Last.Status, LastID: o.Last.ID, LastAt: optional(o.Last.At),
		LastSuccessID: o.LastSuccess.ID, LastSuccessAt: optional(o.LastSuccess.At),
		LastFailureID: o.LastFailure.ID, LastFailureAt: optional(o.LastFailure.At), ConsecutiveFailures: o.Streak,
		FirstSeenAt: st.FirstSeen.Time(), ExpectEvery: seconds(s.Policy.ExpectEvery(st.Name)), DueAt: optional(due),
		Retained: st.Retained, Removed: st.Removed.Count,
	}
	if failure := s.Job(o.LastFailure.ID); failure != nil && state == prune.Failing {
		stream.LastError = Trouble(new(failure.Job()))
	}
	return stream
}

// ListStreams returns a page of matching streams.
func (s *Scene) ListStreams(q NameQuery) StreamList {
	list := StreamList{Streams: []Stream{}}
	for st := range s.Streams(q.From) {
		if state, _ := s.StateOf(st); !q.matches(st.Name, string(state)) {
			continue
		}
		if len(list.Streams) == q.Limit {
			list.NextCursor = nameCursor(st.Name)
			break
		}
		list.Streams = append(list.Streams, s.DescribeStream(st))
	}
	return list
}

// StreamCounts counts the streams in each state.
func (s *Scene) StreamCounts() map[prune.StreamState]int {
	byState := make(map[prune.StreamState]int, len(prune.StreamStates))
	for st := range s.Streams("") {
		state, _ := s.StateOf(st)
		byState[state]++
	}
	return byState
}
