package snapshot

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"jobsd/internal/disk"
	"jobsd/internal/job"
)

// Value is one JSON value of a text.
type Value struct {
	Text   []byte
	Offset int64
}

// TextError is a problem at one place in a text.
type TextError struct {
	Offset  int64
	Line    int
	Problem string
}

func (e *TextError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Problem) }

func errorAt(text []byte, offset int64, problem string) error {
	return &TextError{Offset: offset, Line: disk.LineAt(text, offset), Problem: problem}
}

// Text returns a file that a person may have saved as UTF-8, by its byte-order mark.
func Text(content []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return text, err
}

// ReadForeign decodes a jobs.json that jobsd did not write, with parse. Every
// job must have an id of its own. Its error is a TextError.
func ReadForeign(content []byte, parse func([]byte) (*job.Record, error)) ([]*job.Record, error) {
	text, err := Text(content)
	if err != nil {
		return nil, errorAt(nil, 0, err.Error())
	}
	switch trimmed := bytes.TrimSpace(text); {
	case len(trimmed) == 0:
		return nil, errorAt(text, 0, "the file is empty")
	case trimmed[0] != '[':
		return nil, errorAt(text, 0, fmt.Sprintf("it starts with %q, not with the \"[\" of an array of jobs", trimmed[:1]))
	}
	values, err := split(text, math.MaxInt)
	if err != nil {
		return nil, err
	}
	records, err := parseAll(text, values, parse)
	if err != nil {
		return nil, err
	}
	seen := make(map[job.ID]bool, len(records))
	for i, r := range records {
		switch {
		case r.ID == 0:
			return nil, errorAt(text, values[i].Offset, "id: is required")
		case seen[r.ID]:
			return nil, errorAt(text, values[i].Offset, fmt.Sprintf("%s appears twice", r.ID))
		}
		seen[r.ID] = true
	}
	return records, nil
}

// ErrTooMany says that a list has more values than its reader allows.
var ErrTooMany = errors.New("too many jobs")

// ReadList decodes JSON Lines, or one array, with parse. It also returns the
// line on which each value starts. Its error is a TextError or ErrTooMany.
func ReadList[T any](content []byte, limit int, parse func([]byte) (T, error)) (parsed []T, lineOf func(index int) int, err error) {
	text, err := Text(content)
	if err != nil {
		return nil, nil, errorAt(nil, 0, err.Error())
	}
	values, err := split(text, limit)
	if err != nil {
		return nil, nil, err
	}
	parsed, err = parseAll(text, values, parse)
	return parsed, func(index int) int { return disk.LineAt(text, values[index].Offset) }, err
}

// split returns the elements of an array, or the values that follow each other in text.
func split(text []byte, limit int) (values []Value, err error) {
	// Whoever parses a value judges its names and its encoding, and can say more about them.
	dec := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	array := dec.PeekKind() == '['
	if array {
		_, err = dec.ReadToken()
	}
	for err == nil && (!array || dec.PeekKind() != ']') {
		var value jsontext.Value
		if value, err = dec.ReadValue(); err == nil {
			if len(values) == limit {
				return nil, ErrTooMany
			}
			end := dec.InputOffset()
			start := end - int64(len(value))
			values = append(values, Value{Text: text[start:end], Offset: start})
		}
	}
	if err == nil {
		_, _ = dec.ReadToken() // the "]" that was peeked
		if _, err = dec.ReadToken(); !errors.Is(err, io.EOF) {
			return nil, errorAt(text, nextValueAt(text, dec.InputOffset()), "more follows the array")
		}
	}
	syntax, broken := errors.AsType[*jsontext.SyntacticError](err)
	if !broken {
		return values, nil
	}
	offset, problem := syntax.ByteOffset, syntax.Err.Error()
	if errors.Is(err, io.ErrUnexpectedEOF) {
		problem = "it ends too early"
	}
	if !array {
		// A line that is cut short shows only on the next one.
		offset = nextValueAt(text, dec.InputOffset())
	}
	return nil, errorAt(text, offset, "not valid JSON: "+problem)
}

func nextValueAt(text []byte, offset int64) int64 {
	return int64(len(text) - len(bytes.TrimLeft(text[offset:], " \t\r\n")))
}
