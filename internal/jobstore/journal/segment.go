package journal

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"jobsd/internal/disk"
)

const (
	namePrefix = "journal-"
	nameSuffix = ".wal"

	// A segment grows by zeros ahead of its frames, because a sync that changes
	// a file's size costs the file system a commit of its own. It doubles, so
	// that a quiet daemon writes little.
	minGrowth = 16 << 10
	maxGrowth = 1 << 20
)

// Name is the file of segment number n.
func Name(n uint64) string { return fmt.Sprintf("%s%010d%s", namePrefix, n, nameSuffix) }

// List returns the numbers of the segments in a directory, in order.
func List(fsys disk.FS) ([]uint64, error) {
	entries, err := fsys.ReadDir(".")
	var numbers []uint64
	for _, entry := range entries {
		digits := strings.TrimSuffix(strings.TrimPrefix(entry.Name(), namePrefix), nameSuffix)
		if n, err := strconv.ParseUint(digits, 10, 64); err == nil && Name(n) == entry.Name() {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	return numbers, err
}

// RemoveBefore deletes the segments below number n.
func RemoveBefore(fsys disk.FS, n uint64) error {
	numbers, err := List(fsys)
	for _, old := range numbers {
		if err == nil && old < n {
			err = fsys.Remove(Name(old))
		}
	}
	return err
}

// Segment is the journal file being written.
type Segment struct {
	Number uint64
	file   disk.File
	// used is the bytes that frames take, and size those that the file has.
	used, size int64
	buffer     []byte
}

// Create starts the empty segment number n, durably.
func Create(fsys disk.FS, n uint64) (*Segment, error) {
	file, err := disk.Create(fsys, Name(n))
	if err != nil {
		return nil, err
	}
	if err := fsys.SyncDir("."); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Segment{Number: n, file: file}, nil
}

// Append writes one frame and syncs it. After an error the segment must be
// abandoned: a sync that is retried may succeed without writing anything.
func (s *Segment) Append(sequence uint64, payload []byte) error {
	b := appendFrame(s.buffer[:0], sequence, payload)
	offset := s.used
	if s.used += int64(len(b)); s.used > s.size {
		b = append(b, make([]byte, min(max(s.size, minGrowth), maxGrowth))...)
		s.size = offset + int64(len(b))
	}
	if cap(b) <= 4*maxGrowth {
		s.buffer = b
	}
	if _, err := s.file.WriteAt(b, offset); err != nil {
		return err
	}
	return s.file.Sync()
}

// Used is the bytes of frames that Append has been given.
func (s *Segment) Used() int64 { return s.used }

// Close closes the file.
func (s *Segment) Close() error { return s.file.Close() }
