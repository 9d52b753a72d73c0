package joblog

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"jobsd/internal/job"
)

// LineError is a line that Parse refuses.
type LineError struct {
	// Number counts from 1, blank lines included.
	Number  int
	Problem string
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %s", e.Number, e.Problem) }

// Parse reads the JSON Lines that a reporter sent. A missing or future time
// becomes now, and a missing stream Stdout. Its error is a LineError.
func Parse(body []byte, now time.Time) ([]Line, error) {
	const shortest = len(`{"line":""}`)
	lines := make([]Line, 0, min(bytes.Count(body, []byte("\n")), len(body)/shortest)+1)
	number := 0
	for text := range bytes.Lines(body) {
		number++
		if text = bytes.TrimSpace(text); len(text) == 0 {
			continue
		}
		line, ok := decodePlain(text)
		if !ok {
			var err error
			if line, err = parseLine(text); err != nil {
				return nil, &LineError{Number: number, Problem: err.Error()}
			}
		}
		if line.TS.IsZero() || line.TS.After(now) {
			line.TS = now
		}
		line.TS = job.InstantOf(line.TS).Time()
		lines = append(lines, line)
	}
	return lines, nil
}

var parseOptions = json.JoinOptions(json.RejectUnknownMembers(true), jsontext.AllowInvalidUTF8(true))

func parseLine(text []byte) (Line, error) {
	var sent struct {
		TS     time.Time `json:"ts"`
		Stream string    `json:"stream"`
		Line   *string   `json:"line"`
	}
	switch err := json.Unmarshal(text, &sent, parseOptions); {
	case err != nil:
		return Line{}, explain(err)
	case sent.Line == nil:
		return Line{}, errors.New(`"line" is required`)
	case sent.Stream == "":
		sent.Stream = Stdout
	case sent.Stream != Stdout && sent.Stream != Stderr:
		return Line{}, errors.New(`"stream" must be stdout or stderr`)
	}
	return Line{TS: sent.TS, Stream: sent.Stream, Line: *sent.Line}, nil
}

// explain never quotes a value, which is not yet masked.
func explain(err error) error {
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok || semantic.JSONPointer == "" {
		return errors.New(`is not one JSON object such as {"line": "text"}`)
	}
	switch field := semantic.JSONPointer.LastToken(); {
	case errors.Is(err, json.ErrUnknownName):
		return fmt.Errorf("unknown field %.40q: use ts, stream and line", field)
	case field == "ts":
		return errors.New(`"ts" must be an RFC 3339 time such as 2026-01-02T03:04:05Z`)
	default:
		return fmt.Errorf("%.40q must be a string", field)
	}
}
