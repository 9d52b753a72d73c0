// Package joblog keeps job output: the line format, the local files that keep
// a log's head and tail, and the archives that hold finished logs.
package joblog

import (
	"bytes"
	"fmt"
	"strconv"
	"time"
	"unicode/utf8"

	"jobsd/internal/job"

	"github.com/dustin/go-humanize/english"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The streams of a job's output.
const (
	Stdout = "stdout"
	Stderr = "stderr"
)

// MaxLineBytes is the most text that one line keeps. A longer line is masked whole, then cut with a mark.
const MaxLineBytes = 64 << 10

const (
	// maxEscape is how many bytes JSON may need for one byte of text.
	maxEscape = len(`\u0000`)
	// maxStoredBytes is the most that one line takes in a file.
	maxStoredBytes = maxEscape*MaxLineBytes + 256
)

// The parts of a stored line, which always has its fields in this order.
const (
	beforeTS     = `{"ts":"`
	beforeStream = `","stream":"`
	beforeLine   = `","line":`
	beforeCut    = `,"cut":`
	lineEnd      = "}\n"
)

// Line is one line of a job's output, or a marker that stands for missing ones.
type Line struct {
	TS time.Time `json:"ts"`
	// Stream is Stdout or Stderr.
	Stream string `json:"stream"`
	Line   string `json:"line"`
	// Cut is set only on a marker: it is how many lines are missing here, which Line says in words.
	Cut int64 `json:"cut,omitzero"`
}

func marker(ts time.Time, missing int64) Line {
	text := fmt.Sprintf("[jobsd: %s cut here]", english.Plural(int(missing), "line", ""))
	return Line{TS: ts, Stream: Stderr, Line: text, Cut: missing}
}

// appendTo appends the line as a file holds it.
func (l *Line) appendTo(b []byte) []byte {
	b = l.TS.AppendFormat(append(b, beforeTS...), time.RFC3339Nano)
	b = append(append(append(b, beforeStream...), l.Stream...), beforeLine...)
	b, _ = jsontext.AppendQuote(b, l.Line) // invalid UTF-8 is replaced, which is all that the error says
	if l.Cut > 0 {
		b = strconv.AppendInt(append(b, beforeCut...), l.Cut, 10)
	}
	return append(b, lineEnd...)
}

// appendWithin is appendTo, with the text cut to MaxLineBytes, and further if the line would take over room bytes.
func (l *Line) appendWithin(b []byte, room int64) []byte {
	for limit := MaxLineBytes; ; limit = len(l.Line) * 3 / 4 {
		l.Line = job.Cut(l.Line, limit)
		if longer := l.appendTo(b); int64(len(longer)-len(b)) <= room || limit <= len(job.CutMark) {
			return longer
		}
	}
}

// missingAt returns how many lines a stored marker stands for, and zero for any other stored line.
func missingAt(stored []byte) int64 {
	if bytes.HasSuffix(stored, []byte(`"`+lineEnd)) {
		return 0
	}
	return max(0, Decode(stored).Cut)
}

// Encode appends a line as a reporter sends it, in the form that Parse reads fastest.
func Encode(b []byte, line Line) []byte { return line.appendTo(b) }

// Decode reads one stored line. What a failing disk or an editor has spoiled is returned as text.
func Decode(stored []byte) Line {
	stored = bytes.TrimSpace(stored)
	line, ok := decodePlain(stored)
	if !ok && json.Unmarshal(stored, &line) != nil {
		return Line{Stream: Stdout, Line: string(bytes.ToValidUTF8(stored, []byte(string(utf8.RuneError))))}
	}
	return line
}

// decodePlain reads a line that is written exactly as appendTo writes output.
// Nearly all are, and this is several times faster than the general decoder.
func decodePlain(b []byte) (line Line, ok bool) {
	b, opened := bytes.CutPrefix(b, []byte(beforeTS))
	ts, b, _ := bytes.Cut(b, []byte(beforeStream))
	stream, b, _ := bytes.Cut(b, []byte(beforeLine))
	quoted, closed := bytes.CutSuffix(b, []byte("}"))
	switch string(stream) {
	case Stdout:
		line.Stream = Stdout
	case Stderr:
		line.Stream = Stderr
	}
	if !opened || !closed || line.Stream == "" || line.TS.UnmarshalText(ts) != nil {
		return Line{}, false
	}
	var room [256]byte
	text, err := jsontext.AppendUnquote(room[:0], quoted)
	if err != nil {
		return Line{}, false
	}
	line.Line = string(text)
	return line, true
}
