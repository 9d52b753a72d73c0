package joblog

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"time"

	"jobsd/internal/disk"
	"jobsd/internal/redact"
)

// File is one job's local log, which need not exist yet. It holds no open
// file, and is not safe for concurrent use.
type File struct {
	fs  disk.FS
	key Key

	// Until the file is read, layout is nil and only the extent's size may be known.
	layout *layout
	extent
	// settled says that the disk holds just the extent, durably. After a crash
	// or a failed write it may hold more, or hold it only in the page cache.
	settled bool
	masks   masks
}

// NewFile returns the log that has a key. It touches no file.
func NewFile(fsys disk.FS, key Key) *File { return &File{fs: fsys, key: key} }

// Key returns the log's.
func (f *File) Key() Key { return f.key }

// Size is the log's bytes, once Stat or any other method has looked. It is zero when there is no file.
func (f *File) Size() int64 { return f.size }

// HasCut reports whether the log, as last read or written, has a marker.
func (f *File) HasCut() bool { return f.cut }

// Stat learns the log's size without reading it.
func (f *File) Stat() error {
	if f.layout != nil {
		return nil
	}
	info, err := fs.Stat(f.fs, f.key.local())
	if err == nil {
		f.size = info.Size()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Snapshot opens the log for reading.
func (f *File) Snapshot() (*Snapshot, error) {
	file, err := f.fs.Open(f.key.local())
	if errors.Is(err, fs.ErrNotExist) {
		f.reset(extent{})
		return Empty(), nil
	} else if err != nil {
		return nil, err
	}
	content, ok := file.(io.ReaderAt)
	if !ok {
		return nil, errors.Join(errors.ErrUnsupported, file.Close())
	}
	if f.layout == nil {
		found, err := measure(file)
		if err != nil {
			return nil, errors.Join(err, file.Close())
		}
		f.reset(found)
	}
	return &Snapshot{content: content, close: file.Close, layout: f.layout, extent: f.extent}, nil
}

func (f *File) reset(e extent) { f.layout, f.extent, f.settled = new(layout), e, false }

// Batch is lines to append.
type Batch struct {
	Lines []Line
	// From, if set, is the number of the first line in the job's whole output,
	// counting from 0. Lines that the log has are skipped, and a gap gets a marker.
	From *int64
}

// Append masks lines and adds them durably, and keeps the file within limit
// bytes by cutting between its head and its tail. Now dates a marker that has no line to date it.
func (f *File) Append(batch Batch, masker *redact.Masker, limit int64, now time.Time) error {
	old, err := f.Snapshot()
	if err != nil {
		return err
	}
	defer func() { _ = old.Close() }()
	// A copy, so that a failed append leaves the key blocks where its retry expects them.
	masks, err := f.masks.resume(masker, old)
	if err != nil {
		return err
	}

	lines, grown := batch.Lines, f.extent
	added := make([]byte, 0, storedEstimate(lines))
	add := func(line Line) {
		start := len(added)
		added = line.appendWithin(added, limit/tailShare) // so that the newest line is never cut away
		grown.add(added[start:])
	}
	if batch.From != nil && *batch.From > f.total {
		if len(lines) > 0 {
			now = lines[0].TS
		}
		add(marker(now, *batch.From-f.total))
	} else if batch.From != nil {
		lines = lines[min(f.total-*batch.From, int64(len(lines))):]
	}
	for _, line := range lines {
		line.Line = masks.mask(line)
		add(line)
	}

	if grown.size > limit {
		err = f.cutTo(limit, io.MultiReader(old.From(0), bytes.NewReader(added)), grown.size)
	} else {
		err = f.extend(added, grown)
	}
	if f.total == grown.total {
		f.masks = masks
	}
	return err
}

func storedEstimate(lines []Line) (size int) {
	const framing = 80
	for i := range lines {
		size += framing + min(len(lines[i].Line), MaxLineBytes)
	}
	return size
}

// extend writes added at the end. With nothing to add it still settles the
// file, because the caller is about to vouch for the lines in it.
func (f *File) extend(added []byte, grown extent) error {
	if grown.size == 0 || len(added) == 0 && f.settled {
		return nil
	}
	file, err := f.fs.OpenWriter(f.key.local())
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if !f.settled {
		err = file.Truncate(f.size)
	}
	if err == nil {
		_, err = file.WriteAt(added, f.size)
	}
	if err == nil {
		err = file.Sync()
	}
	if err == nil && !f.settled {
		err = f.fs.SyncDir(Dir)
	}
	if f.settled = err == nil; err != nil {
		return errors.Join(err, file.Truncate(f.size))
	}
	f.extent = grown
	return nil
}

// RemoveTemporary deletes what a crash left of a rewrite.
func (f *File) RemoveTemporary() error {
	return disk.RemoveIfPresent(f.fs, f.key.local()+temporarySuffix)
}

// Remove deletes the log. That is durable once Dir is synced.
func (f *File) Remove() error {
	if err := disk.RemoveIfPresent(f.fs, f.key.local()); err != nil {
		return err
	}
	f.reset(extent{})
	return f.RemoveTemporary()
}
