package runner

import (
	"bytes"
	"time"

	"jobsd/internal/joblog"
	"jobsd/internal/redact"
)

// maxRawLine is how much of a line is masked. It is twice what is kept, so
// that a secret which lies across the cut is still recognised.
const maxRawLine = 2 * joblog.MaxLineBytes

// splitter turns one stream's writes into chunks of whole lines.
type splitter struct {
	capture *capture
	stream  string
	keys    redact.Lines
	// partial is a line that has not ended yet.
	partial []byte
	// skipping says that the line under way is past maxRawLine.
	skipping bool
	last     time.Time
}

func (s *splitter) write(data []byte, at time.Time) {
	s.last = at
	for len(data) > 0 {
		if len(s.partial) == 0 && !s.skipping {
			if end := bytes.LastIndexByte(data[:min(len(data), chunkBytes)], '\n') + 1; end > 0 {
				s.emit(data[:end], false)
				data = data[end:]
				continue
			}
		}
		piece, rest, ended := bytes.Cut(data, []byte("\n"))
		s.extend(piece)
		if data = rest; ended {
			s.endLine()
		}
	}
}

func (s *splitter) extend(piece []byte) {
	if s.skipping {
		s.keys.Skip(piece)
		return
	}
	if s.partial = append(s.partial, piece...); len(s.partial) > maxRawLine {
		s.emit(append(s.partial, '\n'), true)
		s.partial, s.skipping = s.partial[:0], true
	}
}

func (s *splitter) endLine() {
	if !s.skipping {
		s.partial = append(s.partial, '\n')
		s.emit(s.partial, false)
	}
	s.partial, s.skipping = s.partial[:0], false
}

// close keeps a last line that has no newline.
func (s *splitter) close() {
	if len(s.partial) > 0 {
		s.endLine()
	}
}

func (s *splitter) emit(text []byte, overlong bool) {
	lines := int64(bytes.Count(text, []byte("\n")))
	s.capture.add(chunk{at: s.last, stream: s.stream, text: text, size: len(text), lines: lines, keys: s.keys, overlong: overlong})
	s.keys.Skip(text)
}
