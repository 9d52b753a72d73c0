package joblog

import (
	"bytes"
	"errors"
	"fmt"
	"time"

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

func parseLine(text []byte) (Line, error) {
	sent, err := job.Decode[struct {
		TS     time.Time `json:"ts"`
		Stream string    `json:"stream"`
		Line   *string   `json:"line"`
	}](text)
	switch {
	case err != nil:
		return Line{}, err
	case sent.Line == nil:
		return Line{}, errors.New(`"line" is required`)
	case sent.Stream == "":
		sent.Stream = Stdout
	case sent.Stream != Stdout && sent.Stream != Stderr:
		return Line{}, errors.New(`"stream" must be stdout or stderr`)
	}
	return Line{TS: sent.TS, Stream: sent.Stream, Line: *sent.Line}, nil
}
