package joblog

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"net/http"
)

// ErrNotArchived says that the archive answered, and does not have the log.
var ErrNotArchived = errors.New("the archive does not have this log")

// ArchiveError is an archive that cannot be used. Its message names no local path.
type ArchiveError struct {
	Problem string
	// Err is the cause, for the daemon's log. It may be nil, and may name a path.
	Err error
}

func (e *ArchiveError) Error() string { return "the log archive cannot be used: " + e.Problem }
func (e *ArchiveError) Unwrap() error { return e.Err }

// shelf is where an archive keeps its files. Its errors are ErrNotArchived or an ArchiveError.
type shelf interface {
	// check finds the faults that need no upload to show.
	check(ctx context.Context) error
	// put stores a file durably and atomically, in place of any with its name.
	put(ctx context.Context, name string, content []byte) error
	get(ctx context.Context, name string) ([]byte, error)
	// remove returns the names that are now absent, and an error if any others are not.
	remove(ctx context.Context, names []string) (gone map[string]bool, err error)
}

// Archive keeps finished logs, gzipped, outside the daemon's directory. It is safe for concurrent use.
type Archive struct {
	kind  string
	shelf shelf
	// transport is nil for an archive without connections.
	transport *http.Transport
}

// Kind is "dir" or "s3".
func (a *Archive) Kind() string { return a.kind }

// Close drops the idle connections of an archive, which may be nil. It can still be used.
func (a *Archive) Close() {
	if a != nil && a.transport != nil {
		a.transport.CloseIdleConnections()
	}
}

// Check returns an ArchiveError if the archive is plainly unusable.
func (a *Archive) Check(ctx context.Context) error { return a.shelf.check(ctx) }

// Put stores a log, in place of any earlier copy.
func (a *Archive) Put(ctx context.Context, key Key, log *Snapshot) error {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	if _, err := io.Copy(packer, log.From(0)); err != nil {
		return err
	}
	if err := packer.Close(); err != nil {
		return err
	}
	return a.shelf.put(ctx, key.archived(), packed.Bytes())
}

// Get reads a log whole, so that damage is an error and never half a log.
func (a *Archive) Get(ctx context.Context, key Key) (*Snapshot, error) {
	packed, err := a.shelf.get(ctx, key.archived())
	if err != nil {
		return nil, err
	}
	var content []byte
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	if err == nil {
		content, err = io.ReadAll(unpacker)
	}
	if err != nil {
		return nil, &ArchiveError{Problem: "its copy of this log is damaged", Err: err}
	}
	found, err := measure(bytes.NewReader(content))
	return &Snapshot{content: bytes.NewReader(content), extent: found}, err
}

// Delete removes logs. It returns those that the archive now lacks, also when it fails for others.
func (a *Archive) Delete(ctx context.Context, keys []Key) (deleted []Key, err error) {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = key.archived()
	}
	gone, err := a.shelf.remove(ctx, names)
	for i, key := range keys {
		if gone[names[i]] {
			deleted = append(deleted, key)
		}
	}
	return deleted, err
}
