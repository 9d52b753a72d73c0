package journal

import (
	"fmt"
	"io/fs"

	"jobsd/internal/disk"
)

// Position is a place in the journal: just after frame Sequence, with the
// frames that follow in Segment or later ones.
type Position struct {
	Segment  uint64 `json:"segment"`
	Sequence uint64 `json:"sequence"`
}

// Replay calls apply with the payload of each frame after from, in the given
// segments, and returns the last frame's sequence number. A frame that is not
// whole was torn by a crash if no later one follows it, and is damage if one does.
func Replay(fsys disk.FS, segments []uint64, from Position, apply func(payload []byte) error) (uint64, error) {
	sequence := from.Sequence
	// The place where the next frame should have been, if bytes that are no frame stand there.
	var broken *disk.DamageError
	for _, n := range segments {
		if n < from.Segment {
			continue
		}
		segment, err := fs.ReadFile(fsys, Name(n))
		if err != nil {
			return 0, err
		}
		var end int64
		for _, frame := range Frames(segment) {
			// After a crash, some file systems show an unsynced block's earlier content: an old segment's.
			if frame.Sequence <= sequence {
				continue
			}
			if frame.Sequence != sequence+1 {
				if broken == nil || end > 0 {
					broken = &disk.DamageError{File: Name(n), Offset: end}
				}
				broken.Problem = fmt.Sprintf("frame %d is missing or broken, and frame %d follows it", sequence+1, frame.Sequence)
				return 0, broken
			}
			if err := apply(frame.Payload); err != nil {
				return 0, &disk.DamageError{File: Name(n), Offset: frame.Offset, Problem: err.Error()}
			}
			sequence, end, broken = frame.Sequence, frame.End(), nil
		}
		if broken == nil && end < int64(len(segment)) && !allZero(segment[end:]) {
			broken = &disk.DamageError{File: Name(n), Offset: end}
		}
	}
	return sequence, nil
}

func allZero(b []byte) bool {
	for _, c := range b {
		if c != 0 {
			return false
		}
	}
	return true
}
