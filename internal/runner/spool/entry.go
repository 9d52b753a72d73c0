// Package spool takes a run's record to a daemon exactly once: straight away,
// or by way of a file that waits until the daemon is there.
package spool

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"jobsd/internal/job"
)

// An entry's file is a tar of these parts, the report first.
const (
	reportPart = "report.json"
	inputPart  = "input/"
	logPart    = "log/"
)

// The most that is read of an entry. Put stays well inside.
const (
	maxEntryBytes  = 32 << 20
	maxReportBytes = 1 << 20
	maxParts       = job.MaxInputs + 200
)

// Entry is what is known of one run. Its report has a key, which makes delivering it again harmless.
type Entry struct {
	Report job.Report
	Inputs []*Input
	// Log goes on to its next batch only once the last one has arrived. It may be nil.
	Log iter.Seq[Batch]
}

// Batch is consecutive lines of output.
type Batch struct {
	// From is the number of the first line in the run's whole output.
	From int64
	// Lines is JSON Lines. Without any, the batch says that the lines before From are missing.
	Lines *io.SectionReader
}

// Input is a file that is to be attached to the job.
type Input struct {
	Name    string
	Content *io.SectionReader
	// Verify, if set, fails when Content is no longer what the command was given.
	Verify func() error

	// id is set once it is uploaded, and refusal once it is given up.
	id      string
	refusal error
}

func (in *Input) verify() error {
	if in.Verify == nil {
		return nil
	}
	return in.Verify()
}

// Warning is the event by which a job says what could not be recorded as asked.
func Warning(message string) job.Event { return job.Event{Type: "warning", Message: message} }

// NotAttached is the warning for an input that the job goes without.
func NotAttached(name string, cause error) job.Event {
	return Warning(fmt.Sprintf("the input %s is not attached: %v", name, cause))
}

// Bytes is content that is held in memory.
func Bytes(content []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
}

func fromStart(content *io.SectionReader) io.Reader {
	return io.NewSectionReader(content, 0, content.Size())
}

func (e *Entry) encode(w io.Writer) error {
	report, err := json.Marshal(&e.Report)
	if err != nil {
		return err
	}
	archive := tar.NewWriter(w)
	add := func(name string, content *io.SectionReader) error {
		if err := archive.WriteHeader(&tar.Header{Name: name, Size: content.Size(), Mode: 0o600}); err != nil {
			return err
		}
		_, err := io.Copy(archive, fromStart(content))
		return err
	}
	if err := add(reportPart, Bytes(report)); err != nil {
		return err
	}
	for _, input := range e.Inputs {
		if err := errors.Join(add(inputPart+input.Name, input.Content), input.verify()); err != nil {
			return err
		}
	}
	if e.Log != nil {
		for batch := range e.Log {
			if err := add(logPart+strconv.FormatInt(batch.From, 10), batch.Lines); err != nil {
				return err
			}
		}
	}
	return archive.Close()
}

// decode reads an entry's report, and finds its other parts without reading
// them. Damage after the report costs only the parts from there on.
func decode(file *os.File, size int64) (*Entry, error) {
	whole := io.NewSectionReader(file, 0, size)
	archive := tar.NewReader(whole)
	next := func() (string, *io.SectionReader, error) {
		header, err := archive.Next()
		if err != nil {
			return "", nil, err
		}
		offset, err := whole.Seek(0, io.SeekCurrent)
		if err == nil && header.Size > size-offset {
			err = io.ErrUnexpectedEOF
		}
		return header.Name, io.NewSectionReader(file, offset, header.Size), err
	}

	name, content, err := next()
	if err != nil {
		return nil, fmt.Errorf("it is not a tar file: %w", err)
	} else if name != reportPart || content.Size() > maxReportBytes {
		return nil, errors.New("it does not begin with a report")
	}
	text, err := io.ReadAll(content)
	if err != nil {
		return nil, err
	}
	var e Entry
	if e.Report, err = job.Decode[job.Report](text); err != nil {
		return nil, err
	} else if e.Report.Key == "" {
		return nil, errors.New("its report has no key")
	}

	var log []Batch
	for range maxParts {
		if name, content, err = next(); err != nil {
			break
		}
		if input, ok := strings.CutPrefix(name, inputPart); ok {
			e.Inputs = append(e.Inputs, &Input{Name: input, Content: content})
		} else if from, err := strconv.ParseInt(strings.TrimPrefix(name, logPart), 10, 64); err == nil {
			log = append(log, Batch{From: from, Lines: content})
		}
	}
	if !errors.Is(err, io.EOF) {
		e.Report.Progress = append(e.Report.Progress, Warning("the run's spool entry is damaged: output or inputs may be missing"))
	}
	e.Log = slices.Values(log)
	return &e, nil
}
