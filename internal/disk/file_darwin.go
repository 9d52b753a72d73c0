package disk

import (
	"io/fs"

	"golang.org/x/sys/unix"
)

// Sync is os.File's here, which also flushes the drive's cache.

func (f dataFile) Allocate(size int64) error {
	info, err := f.Stat()
	if err != nil || info.Size() >= size {
		return err
	}
	more := unix.Fstore_t{Flags: unix.F_ALLOCATEALL, Posmode: unix.F_PEOFPOSMODE, Length: size - info.Size()}
	if err := unix.FcntlFstore(f.Fd(), unix.F_PREALLOCATE, &more); err != nil {
		return &fs.PathError{Op: "preallocate", Path: f.Name(), Err: err}
	}
	return f.Truncate(size)
}
