package joblog

import (
	"bufio"
	"errors"
	"io"

	"jobsd/internal/disk"
)

// A cut keeps one part in so many of the limit for each end. The rest stays free, so that appends seldom need another.
const headShare, tailShare = 4, 2

// Shrink cuts the log to less than limit bytes, or to a lone marker.
func (f *File) Shrink(limit int64) error {
	old, err := f.Snapshot()
	if err != nil {
		return err
	}
	defer func() { _ = old.Close() }()
	if old.size <= limit {
		return nil
	}
	return f.cutTo(limit, old.From(0), old.size)
}

// cutTo replaces the file with the head and tail of content, which has size bytes.
func (f *File) cutTo(limit int64, content io.Reader, size int64) error {
	return f.replace(func(put func(stored []byte)) error {
		var read int64
		var gap Line
		closeGap := func() {
			if gap.Cut > 0 {
				gap = marker(gap.TS, gap.Cut)
				put(gap.appendTo(nil))
			}
		}
		inTail := false
		err := eachLine(bufio.NewReaderSize(content, maxStoredBytes), func(stored []byte) bool {
			start, missing := read, missingAt(stored)
			read += int64(len(stored))
			switch {
			case inTail || gap.Cut == 0 && missing == 0 && read <= limit/headShare:
				put(stored)
			case missing == 0 && size-start <= limit/tailShare:
				closeGap()
				put(stored)
				inTail = true
			default:
				if gap.Cut == 0 {
					gap.TS = Decode(stored).TS
				}
				gap.Cut += max(1, missing)
			}
			return true
		})
		if !inTail {
			closeGap()
		}
		return err
	})
}

// Restore replaces the log with a copy from the archive.
func (f *File) Restore(archived *Snapshot) error {
	return f.replace(func(put func(stored []byte)) error {
		return eachLine(bufio.NewReaderSize(archived.From(0), maxStoredBytes), func(stored []byte) bool {
			put(stored)
			return true
		})
	})
}

// replace swaps the file, atomically, for the lines that produce puts.
func (f *File) replace(produce func(put func(stored []byte)) error) error {
	temporary := f.key.local() + temporarySuffix
	file, err := disk.Create(f.fs, temporary)
	if err != nil {
		return errors.Join(err, f.RemoveTemporary())
	}
	var written extent
	out := bufio.NewWriterSize(io.NewOffsetWriter(file, 0), 4*blockBytes)
	err = produce(func(stored []byte) {
		_, _ = out.Write(stored) // Flush returns the first error
		written.add(stored)
	})
	if err = errors.Join(err, out.Flush(), file.Sync(), file.Close()); err == nil {
		err = f.fs.Rename(temporary, f.key.local())
	}
	if err != nil {
		return errors.Join(err, f.RemoveTemporary())
	}
	f.reset(written)
	err = f.fs.SyncDir(Dir)
	f.settled = err == nil
	return err
}
