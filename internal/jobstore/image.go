package jobstore

import (
	"errors"
	"io/fs"

	"jobsd/internal/disk"
	"jobsd/internal/jobstore/journal"
	"jobsd/internal/jobstore/snapshot"
)

// storedFile is a file as it was read. One that does not exist has no checksum.
type storedFile struct {
	name     string
	content  []byte
	checksum snapshot.Checksum
}

func (f storedFile) exists() bool { return f.checksum != "" }

func readStored(fsys disk.FS, name string) (storedFile, error) {
	content, err := fs.ReadFile(fsys, name)
	if errors.Is(err, fs.ErrNotExist) {
		return storedFile{name: name}, nil
	}
	return newStoredFile(name, content), err
}

func newStoredFile(name string, content []byte) storedFile {
	return storedFile{name, content, snapshot.ChecksumOf(content)}
}

// image is the registry's files, read and not yet decoded. Reading is quick, so
// it fits between two checkpoints of a running daemon.
type image struct {
	ledger, next, repaired, jobs storedFile
	segments                     []journal.File
}

// readImage reads the files in the order in which a checkpoint moves its jobs
// through them. So if the ledger is still the same afterwards, they belong together.
func readImage(fsys disk.FS) (*image, error) {
	var failures []error
	read := func(name string) storedFile {
		file, err := readStored(fsys, name)
		failures = append(failures, err)
		return file
	}
	im := &image{ledger: read(snapshot.LedgerFile), next: read(snapshot.NextFile), repaired: read(snapshot.RepairedFile), jobs: read(snapshot.JobsFile)}
	segments, err := journal.Read(fsys)
	im.segments = segments
	return im, errors.Join(append(failures, err)...)
}

// named returns the file that holds a ledger's jobs, if one does.
func (im *image) named(ledger *snapshot.Ledger) (storedFile, bool) {
	for _, file := range [...]storedFile{im.jobs, im.next, im.repaired} {
		if file.exists() && file.checksum == ledger.Snapshot {
			return file, true
		}
	}
	return storedFile{}, false
}

// lastSegment is the zero File when there is none.
func (im *image) lastSegment() journal.File {
	if len(im.segments) == 0 {
		return journal.File{}
	}
	return im.segments[len(im.segments)-1]
}

// lacksSegmentOf reports whether the segment is gone that took the commits after a ledger.
func (im *image) lacksSegmentOf(ledger *snapshot.Ledger) bool {
	for _, segment := range im.segments {
		if segment.Number == ledger.Journal.Segment {
			return false
		}
	}
	return !ledger.Stopped
}

// continuedAfter reports whether the ledger of a clean stop is older than the last checkpoint.
func (im *image) continuedAfter(ledger *snapshot.Ledger) bool {
	return ledger.Stopped && im.lastSegment().Number > ledger.Journal.Segment
}
