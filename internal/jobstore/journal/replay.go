package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"jobsd/internal/disk"
)

// File is a segment as it was read.
type File struct {
	Number  uint64
	Content []byte
}

// Read returns a directory's segments in order. A daemon may be writing them:
// the newest is read first, so that no earlier one is seen unfinished.
func Read(fsys disk.FS) (files []File, err error) {
	numbers, err := List(fsys)
	if err != nil {
		return nil, err
	}
	for _, n := range slices.Backward(numbers) {
		if content, err := fs.ReadFile(fsys, Name(n)); err == nil {
			files = append(files, File{n, content})
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	slices.Reverse(files)
	return files, nil
}

// Position is a place in the journal: just after frame Sequence, with the
// frames that follow in Segment or later ones.
type Position struct {
	Segment  uint64 `json:"segment"`
	Sequence uint64 `json:"sequence"`
}

// End is how a journal ends.
type End struct {
	// Sequence is the last whole frame's.
	Sequence uint64
	// Torn is where bytes that are no frame follow it, if any do.
	Torn *disk.DamageError
}

// Replay calls apply with the payload of each frame after from. A frame that is
// not whole was torn by a crash if no later one was begun, and is damage if one was.
func Replay(files []File, from Position, apply func(payload []byte) error) (End, error) {
	end := End{Sequence: from.Sequence}
	for _, file := range files {
		if file.Number < from.Segment {
			continue
		}
		var offset int64
		brokenBefore := func(later uint64) error {
			damage := disk.DamageError{File: Name(file.Number), Offset: offset}
			if end.Torn != nil {
				damage = *end.Torn
			}
			damage.Problem = fmt.Sprintf("frame %d is missing or broken, and frame %d follows it", end.Sequence+1, later)
			return &damage
		}
		for _, frame := range Frames(file.Content) {
			// After a crash, some file systems show an unsynced block's earlier content: an old segment's.
			if frame.Sequence <= end.Sequence {
				continue
			}
			if frame.Sequence != end.Sequence+1 {
				return end, brokenBefore(frame.Sequence)
			}
			if err := apply(frame.Payload); err != nil {
				return end, &disk.DamageError{File: Name(file.Number), Offset: frame.Offset, Problem: err.Error()}
			}
			end, offset = End{Sequence: frame.Sequence}, frame.End()
		}
		rest := file.Content[offset:]
		// One flipped bit can make the last frame's header claim to be a later one's, so that header is passed over.
		if len(rest) > 0 && hasHeader(rest[1:], end.Sequence+2) {
			return end, brokenBefore(end.Sequence + 2)
		}
		if end.Torn == nil && bytes.Count(rest, []byte{0}) < len(rest) {
			end.Torn = &disk.DamageError{File: Name(file.Number), Offset: offset, Problem: "the last frame is not whole"}
		}
	}
	return end, nil
}
