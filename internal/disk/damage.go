package disk

import (
	"bytes"
	"fmt"
)

// DamageError is a file that does not hold what it should.
type DamageError struct {
	File string
	// Offset counts bytes from 0. Line counts from 1, and is 0 where lines mean nothing.
	Offset  int64
	Line    int
	Problem string
}

func (e *DamageError) Error() string {
	return e.Finding() + "; run `jobsd repair`, which sets it aside and saves every whole job"
}

// Finding is the error without its advice.
func (e *DamageError) Finding() string {
	position := fmt.Sprintf("byte %d", e.Offset)
	if e.Line > 0 {
		position = fmt.Sprintf("line %d (%s)", e.Line, position)
	}
	return fmt.Sprintf("%s is damaged at %s: %s", e.File, position, e.Problem)
}

// LineAt returns the number of the line of text that holds the byte at offset.
func LineAt(text []byte, offset int64) int {
	return 1 + bytes.Count(text[:min(offset, int64(len(text)))], []byte("\n"))
}
