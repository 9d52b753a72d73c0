package jobstore

import (
	"bytes"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"jobsd/internal/job"
	"jobsd/internal/jobstore/history"
	"jobsd/internal/jobstore/journal"
)

// minJobBytes is less than any new job takes in a frame.
const minJobBytes = 90

// segmentFrame is a whole frame.
type segmentFrame struct {
	journal.Frame
	segment uint64
}

// replay applies every whole frame to state, and reports the rest.
func (s *salvage) replay(state *history.State) {
	frames, lostBytes := s.wholeFrames()
	for _, frame := range frames {
		if frame.Sequence > s.sequence+1 && s.wholeLedger && lostBytes == 0 {
			s.lose(Loss{File: journal.Name(frame.segment), Offset: frame.Offset, Problem: "the commits that came before this point are gone"})
			s.lastID = max(s.lastID, state.LastID) + untracedIDs
		}
		s.sequence = max(s.sequence, frame.Sequence)
		for line := range bytes.Lines(frame.Payload) {
			var change history.Change
			if err := json.Unmarshal(line, &change); err != nil {
				s.lose(Loss{File: journal.Name(frame.segment), Offset: frame.Offset, Problem: "a change cannot be read", IDs: s.trace(line)})
			} else if s.applies(state, &change, frame) {
				_ = state.Apply(&change, func(*history.Tombstone) {}) // it fails only to remove a job that is not there
			}
		}
	}
	// Lost frames may have issued ids that nothing else names, but no more than fit in them.
	s.lastID = max(s.lastID, state.LastID) + job.ID(lostBytes/minJobBytes)
}

// wholeFrames returns the frames in order, and counts the bytes that are none.
func (s *salvage) wholeFrames() (frames []segmentFrame, lostBytes int) {
	// A frame whose sync failed may be whole, but a later segment has the one that took its number.
	bySequence := make(map[uint64]segmentFrame)
	for _, segment := range s.segments {
		superseded := segment.Number < s.ledger.Journal.Segment
		var end int64
		skip := func(gap []byte) {
			if len(gap) > 0 && !superseded {
				lostBytes += len(gap)
				s.lose(Loss{File: journal.Name(segment.Number), Offset: end, Bytes: len(gap), Problem: "one or more commits are not whole", IDs: s.trace(gap)})
			}
		}
		for _, frame := range journal.Frames(segment.Content) {
			skip(segment.Content[end:frame.Offset])
			end = frame.End()
			if later := frame.Sequence > s.ledger.Journal.Sequence; later && !superseded || !later && superseded && s.held == nil {
				bySequence[frame.Sequence] = segmentFrame{frame, segment.Number}
			}
		}
		skip(bytes.TrimRight(segment.Content[end:], "\x00"))
	}
	for _, sequence := range slices.Sorted(maps.Keys(bySequence)) {
		frames = append(frames, bySequence[sequence])
	}
	return frames, lostBytes
}

// applies fits a change to a state that may lack earlier ones, or have later
// ones, and reports whether anything is left to apply.
func (s *salvage) applies(state *history.State, change *history.Change, frame segmentFrame) bool {
	if removal := change.Remove; removal != nil {
		removal.IDs = slices.DeleteFunc(removal.IDs, func(id job.ID) bool {
			s.lastID = max(s.lastID, id)
			return state.Job(id) == nil
		})
	}
	j := change.Job
	if j == nil {
		return true
	}
	old := state.Job(j.ID)
	if old == nil {
		return state.Tombstone(j.ID) == nil || !s.wasRemoved(j.ID, j.Stream)
	}
	// Only the last segment is sure to be newer than every snapshot.
	if frame.segment == s.lastSegment().Number {
		return true
	}
	if bytes.Contains(old.Line(), elementsOf(j.Progress)) && old.EventsDropped >= j.EventsDropped {
		j.Progress, j.EventsDropped = job.Events{}, old.EventsDropped
	}
	return !old.Job().UpdatedAt.After(j.UpdatedAt)
}

// elementsOf returns events as they stand in a job's line.
func elementsOf(events job.Events) []byte {
	array, _ := events.MarshalJSON() // it cannot fail
	return array[1 : len(array)-1]
}
