// Package inputs keeps the content of input files, each in a blob named by its SHA-256.
package inputs

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"regexp"

	"jobsd/internal/disk"
)

// Dir holds the blobs, within the daemon's directory.
const Dir = "inputs"

const temporaryPrefix = ".upload-"

var (
	blobName      = regexp.MustCompile(`^[0-9a-f]{64}$`)
	temporaryName = regexp.MustCompile(`^\.upload-[0-9A-Z]{26,}$`)
)

// Blobs is the blobs of one directory.
type Blobs struct{ FS disk.FS }

// Open opens a blob. An id that is no SHA-256 in hex does not exist.
func (b Blobs) Open(id string) (fs.File, error) {
	if !blobName.MatchString(id) {
		return nil, fs.ErrNotExist
	}
	return b.FS.Open(Dir + "/" + id)
}

// Has reports whether a blob exists.
func (b Blobs) Has(id string) bool {
	blob, err := b.Open(id)
	return err == nil && blob.Close() == nil
}

// Remove deletes blobs and temporary files durably. It returns those that are gone, also when it fails for others.
func (b Blobs) Remove(names []string) (gone []string, failure error) {
	for _, name := range names {
		var err error
		if blobName.MatchString(name) || temporaryName.MatchString(name) {
			err = disk.RemoveIfPresent(b.FS, Dir+"/"+name)
		}
		if err == nil {
			gone = append(gone, name)
		} else if failure == nil {
			failure = err
		}
	}
	if len(gone) == 0 {
		return nil, failure
	}
	if err := b.FS.SyncDir(Dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return gone, failure
}

// List returns the names of the blobs and the temporary files, and of nothing else in Dir.
func (b Blobs) List() (names []string, err error) {
	entries, err := b.FS.ReadDir(Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if name := entry.Name(); entry.Type().IsRegular() && (blobName.MatchString(name) || temporaryName.MatchString(name)) {
			names = append(names, name)
		}
	}
	return names, err
}

// Pending is a blob that is being written, under a temporary name.
type Pending struct {
	io.Writer
	fs   disk.FS
	name string
	file disk.File
}

// TemporaryName returns a name for Create that no other upload has.
func TemporaryName() string { return temporaryPrefix + rand.Text() }

// Create begins a blob in Dir, which must exist. The caller must Discard it in the end.
func (b Blobs) Create(temporaryName string) (*Pending, error) {
	name := Dir + "/" + temporaryName
	file, err := b.FS.OpenWriter(name)
	if err != nil {
		return nil, err
	}
	return &Pending{Writer: io.NewOffsetWriter(file, 0), fs: b.FS, name: name, file: file}, nil
}

// Sync makes the content durable. It is the slow part, and comes before Publish.
func (p *Pending) Sync() error { return p.file.Sync() }

// Publish durably gives the blob its id, in place of any that has it.
func (p *Pending) Publish(id string) error {
	if err := p.fs.Rename(p.name, Dir+"/"+id); err != nil {
		return err
	}
	return p.fs.SyncDir(Dir)
}

// Discard closes the blob, and deletes it unless it was published.
func (p *Pending) Discard() error {
	return errors.Join(p.file.Close(), disk.RemoveIfPresent(p.fs, p.name))
}
