package disk

import (
	"errors"
	"io/fs"
	"syscall"
)

// Sync leaves out the modification time, which would cost the file system a
// commit of its own on every write.
func (f dataFile) Sync() error { return f.call("fdatasync", syscall.Fdatasync) }

func (f dataFile) Allocate(size int64) error {
	return f.call("fallocate", func(fd int) error { return syscall.Fallocate(fd, 0, 0, size) })
}

func (f dataFile) call(name string, call func(fd int) error) error {
	for {
		err := call(int(f.Fd()))
		if err == nil {
			return nil
		}
		if !errors.Is(err, syscall.EINTR) {
			return &fs.PathError{Op: name, Path: f.Name(), Err: err}
		}
	}
}
