package runner

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"jobsd/internal/job"
	"jobsd/internal/runner/spool"
)

// copiedInputBytes is how much input is copied before the command starts, and so is safe from it.
const copiedInputBytes = 1 << 20

var errChanged = errors.New("it changed before it was stored")

// openInputs comes before the command's start: the command may move or delete its inputs.
func (d *description) openInputs(paths []string) {
	room := int64(copiedInputBytes)
	for _, path := range paths {
		if len(d.inputs) == job.MaxInputs {
			d.note(spool.NotAttached(path, fmt.Errorf("a job has at most %d", job.MaxInputs)))
		} else if input, err := openInput(path, &room); err != nil {
			d.note(spool.NotAttached(path, err))
		} else {
			d.inputs = append(d.inputs, input)
		}
	}
}

func openInput(path string, room *int64) (*spool.Input, error) {
	// Merely opening a pipe would take something from the command.
	before, err := os.Stat(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	} else if !before.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	input := &spool.Input{Name: validName(filepath.Base(path))}
	if before.Size() <= *room {
		defer func() { _ = file.Close() }()
		// Files under /proc have more than their size says.
		content, err := io.ReadAll(io.LimitReader(file, *room+1))
		if *room -= int64(len(content)); err == nil && *room < 0 {
			err = errChanged
		}
		input.Content = spool.Bytes(content)
		return input, err
	}
	// The file stays open until the wrapper ends.
	input.Content = io.NewSectionReader(file, 0, before.Size())
	input.Verify = func() error {
		if now, err := file.Stat(); err != nil || now.Size() != before.Size() || !now.ModTime().Equal(before.ModTime()) {
			return errChanged
		}
		return nil
	}
	return input, nil
}
