package disk

import "io"

// pieceBytes takes a disk about as long as one small sync.
const pieceBytes = 128 << 10

// PoliteWriter writes a large file from its start, and syncs it piece by piece
// while busy says that others are waiting for syncs of their own. Left to pile
// up, the whole file would stand before theirs in the disk's queue. This only
// paces the writing: making the file durable is still the caller's to do.
func PoliteWriter(file File, busy func() bool) io.Writer {
	return &politeWriter{file: file, busy: busy}
}

type politeWriter struct {
	file            File
	busy            func() bool
	written, synced int64
}

func (w *politeWriter) Write(b []byte) (int, error) {
	n, err := w.file.WriteAt(b, w.written)
	if w.written += int64(n); err == nil && w.written-w.synced >= pieceBytes && w.busy != nil && w.busy() {
		w.synced, err = w.written, w.file.Sync()
	}
	return n, err
}
