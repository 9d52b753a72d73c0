package joblog

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf8"
)

const blockBytes = 64 << 10

// extent measures a log.
type extent struct {
	size int64
	// total counts the lines of the job's whole output, those that markers stand for included.
	total int64
	cut   bool
}

func (e *extent) add(stored []byte) {
	missing := missingAt(stored)
	e.size += int64(len(stored))
	e.total += max(1, missing)
	e.cut = e.cut || missing > 0
}

// measure finds a log's whole lines. A crash may have left part of a line
// after them, or blocks that were never written.
func measure(r io.Reader) (e extent, err error) {
	err = eachLine(bufio.NewReaderSize(r, maxStoredBytes), func(stored []byte) bool {
		whole := bytes.HasPrefix(stored, []byte(beforeTS)) && bytes.HasSuffix(stored, []byte(lineEnd)) &&
			bytes.IndexByte(stored, 0) < 0 && utf8.Valid(stored)
		if whole {
			e.add(stored)
		}
		return whole
	})
	return e, err
}

// eachLine calls more with each line that has its newline, until more returns false.
func eachLine(r *bufio.Reader, more func(stored []byte) bool) error {
	for {
		stored, err := r.ReadSlice('\n')
		if errors.Is(err, io.EOF) || errors.Is(err, bufio.ErrBufferFull) {
			return nil
		}
		if err != nil || !more(stored) {
			return err
		}
	}
}

// Snapshot is a log as it was at one moment. Later changes to the log do not reach it.
type Snapshot struct {
	content io.ReaderAt
	close   func() error
	layout  *layout
	extent
}

// layout is shared by the snapshots in which an offset means the same. It has
// a size so that each one has an address of its own.
type layout struct{ _ byte }

// Empty returns the snapshot of a job without output.
func Empty() *Snapshot { return &Snapshot{content: strings.NewReader("")} }

// Close releases the snapshot.
func (s *Snapshot) Close() error {
	if s.close == nil {
		return nil
	}
	return s.close()
}

// Total counts the lines of the job's whole output, cut ones included.
func (s *Snapshot) Total() int64 { return s.total }

// From returns the JSON Lines from an offset on.
func (s *Snapshot) From(offset int64) io.Reader {
	return io.NewSectionReader(s.content, offset, s.size-offset)
}

// Last returns the JSON Lines of the last count lines. A marker counts as one.
func (s *Snapshot) Last(count int) (io.Reader, error) {
	block := make([]byte, min(blockBytes, s.size))
	for end := s.size; end > 0; {
		start := max(0, end-blockBytes)
		rest := block[:end-start]
		if _, err := s.content.ReadAt(rest, start); err != nil {
			return nil, err
		}
		for i := bytes.LastIndexByte(rest, '\n'); i >= 0; i = bytes.LastIndexByte(rest[:i], '\n') {
			if count--; count < 0 {
				return s.From(start + int64(i) + 1), nil
			}
		}
		end = start
	}
	return s.From(0), nil
}

// Tail returns the last count lines.
func (s *Snapshot) Tail(count int) (lines []Line, err error) {
	last, err := s.Last(count)
	if err != nil {
		return nil, err
	}
	stored, err := io.ReadAll(last)
	for line := range bytes.Lines(stored) {
		lines = append(lines, Decode(line))
	}
	return lines, err
}

// Since returns the JSON Lines that an earlier snapshot of the log did not have.
// If some of them are already cut, it begins with a marker for just those.
func (s *Snapshot) Since(earlier *Snapshot) (io.Reader, error) {
	if s.layout == earlier.layout && s.layout != nil {
		return s.From(earlier.size), nil
	}
	var passed extent
	var remainder []byte
	err := eachLine(bufio.NewReaderSize(s.From(0), maxStoredBytes), func(stored []byte) bool {
		if passed.total >= earlier.total {
			return false
		}
		if passed.add(stored); passed.total > earlier.total {
			unseen := marker(Decode(stored).TS, passed.total-earlier.total)
			remainder = unseen.appendTo(nil)
		}
		return true
	})
	return io.MultiReader(bytes.NewReader(remainder), s.From(passed.size)), err
}

// CopyText writes the text of stored lines, as the job printed it.
func CopyText(w io.Writer, stored io.Reader) error {
	out := bufio.NewWriter(w)
	err := eachLine(bufio.NewReaderSize(stored, maxStoredBytes), func(line []byte) bool {
		_, err := out.WriteString(Decode(line).Line + "\n")
		return err == nil
	})
	return errors.Join(err, out.Flush())
}
