package disktest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"syscall"
	"time"

	"jobsd/internal/disk"
)

var _ disk.FS = (*Disk)(nil)

func (d *Disk) find(name string) (*node, error) {
	if !fs.ValidPath(name) {
		return nil, fs.ErrInvalid
	}
	n := d.root
	if name == "." {
		return n, nil
	}
	for part := range strings.SplitSeq(name, "/") {
		if n = n.entries[part]; n == nil {
			return nil, syscall.ENOENT
		}
	}
	return n, nil
}

func (d *Disk) findDirectory(name string) (*node, error) {
	dir, err := d.find(name)
	if err == nil && dir.entries == nil {
		return nil, syscall.ENOTDIR
	}
	return dir, err
}

// inParent makes a call that works on name's entry in its directory.
func (d *Disk) inParent(kind Kind, name string, action func(dir *node, base string) error) error {
	return d.do(Call{kind, name}, func() error {
		dir, err := d.findDirectory(path.Dir(name))
		if err != nil {
			return err
		}
		return action(dir, path.Base(name))
	}, nil)
}

// Open implements disk.FS. The file keeps the content that it has now.
func (d *Disk) Open(name string) (fs.File, error) {
	var opened *reader
	err := d.do(Call{Open, name}, func() error {
		n, err := d.find(name)
		if err == nil {
			opened = &reader{bytes.NewReader(n.cached.bytes()), describe(path.Base(name), n)}
		}
		return err
	}, nil)
	if err != nil {
		return nil, err
	}
	return opened, nil
}

// ReadDir implements disk.FS.
func (d *Disk) ReadDir(name string) (entries []fs.DirEntry, err error) {
	err = d.do(Call{ReadDir, name}, func() error {
		dir, err := d.findDirectory(name)
		if err != nil {
			return err
		}
		for _, base := range sortedNames(dir.entries) {
			entries = append(entries, fs.FileInfoToDirEntry(describe(base, dir.entries[base])))
		}
		return nil
	}, nil)
	return entries, err
}

// OpenWriter implements disk.FS.
func (d *Disk) OpenWriter(name string) (disk.File, error) {
	w := &writer{disk: d, name: name}
	err := d.inParent(OpenWriter, name, func(dir *node, base string) error {
		if dir.entries[base] == nil {
			dir.link(link{to: base, node: new(node)})
		}
		if w.node = dir.entries[base]; w.node.entries != nil {
			return syscall.EISDIR
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.open++
	return w, nil
}

// Replace implements disk.FS, in the steps that disk.Dir takes.
func (d *Disk) Replace(name string, content []byte) error {
	d.mu.Lock()
	d.temporaries++
	temporary := path.Join(path.Dir(name), fmt.Sprintf(".%s%019d", path.Base(name), d.temporaries))
	d.mu.Unlock()
	f, err := d.OpenWriter(temporary)
	if err != nil {
		return err
	}
	if _, err = f.WriteAt(content, 0); err == nil {
		err = f.Sync()
	}
	if err = cmp.Or(err, f.Close()); err == nil {
		err = d.Rename(temporary, name)
	}
	if err != nil {
		return errors.Join(err, d.Remove(temporary))
	}
	return nil
}

// Rename implements disk.FS. Between directories, each side is durable only once it is synced.
func (d *Disk) Rename(from, to string) error {
	return d.inParent(Rename, from, func(dir *node, base string) error {
		target, err := d.findDirectory(path.Dir(to))
		switch moved := dir.entries[base]; {
		case err != nil || moved == nil:
			return cmp.Or[error](err, syscall.ENOENT)
		case target == dir:
			dir.link(link{from: base, to: path.Base(to), node: moved})
		default:
			dir.link(link{from: base})
			target.link(link{to: path.Base(to), node: moved})
		}
		return nil
	})
}

// Remove implements disk.FS.
func (d *Disk) Remove(name string) error {
	return d.inParent(Remove, name, func(dir *node, base string) error {
		if dir.entries[base] == nil {
			return syscall.ENOENT
		}
		if len(dir.entries[base].entries) > 0 {
			return syscall.ENOTEMPTY
		}
		dir.link(link{from: base})
		return nil
	})
}

// Mkdir implements disk.FS.
func (d *Disk) Mkdir(name string) error {
	return d.inParent(Mkdir, name, func(dir *node, base string) error {
		if dir.entries[base] == nil {
			dir.link(link{to: base, node: newDirectory()})
		}
		return nil
	})
}

// SyncDir implements disk.FS.
func (d *Disk) SyncDir(name string) error {
	return d.do(Call{SyncDir, name}, func() error {
		dir, err := d.findDirectory(name)
		if err == nil {
			dir.sync()
		}
		return err
	}, nil)
}

// writer is a disk.File.
type writer struct {
	disk   *Disk
	name   string
	node   *node
	closed bool
}

func (w *writer) do(kind Kind, action func() error, failed func()) error {
	return w.disk.do(Call{kind, w.name}, func() error {
		if w.closed {
			return fs.ErrClosed
		}
		return action()
	}, failed)
}

func (w *writer) WriteAt(data []byte, offset int64) (written int, err error) {
	store := func(data []byte) error {
		end, err := w.disk.room(w.node, offset+int64(len(data)))
		if written = int(max(0, end-offset)); written > 0 {
			w.node.write(write{offset: offset, data: bytes.Clone(data[:written])})
		}
		return err
	}
	err = w.do(Write, func() error { return store(data) }, func() { _ = store(data[:len(data)/2]) })
	return written, err
}

func (w *writer) Truncate(size int64) error {
	return w.do(Truncate, func() error {
		w.node.write(write{offset: size})
		return nil
	}, nil)
}

func (w *writer) Allocate(size int64) error {
	return w.do(Allocate, func() error {
		if size <= 0 {
			return syscall.EINVAL
		}
		_, err := w.disk.room(w.node, size)
		if err == nil && size > w.node.cached.size {
			w.node.write(write{offset: size})
		}
		return err
	}, nil)
}

func (w *writer) Sync() error {
	return w.do(Sync, func() error {
		w.node.sync()
		return nil
	}, w.node.abandonWrites)
}

func (w *writer) Close() error {
	release := func() {
		w.closed = true
		w.disk.open--
	}
	return w.do(Close, func() error {
		release()
		return nil
	}, release)
}

// reader is an fs.File, an io.ReaderAt and an io.Seeker.
type reader struct {
	*bytes.Reader
	info fs.FileInfo
}

var _ io.ReadSeekCloser = (*reader)(nil)

func (r *reader) Stat() (fs.FileInfo, error) { return r.info, nil }
func (r *reader) Close() error               { return nil }

// info is an fs.FileInfo.
type info struct {
	name string
	size int64
	mode fs.FileMode
}

func describe(name string, n *node) fs.FileInfo {
	if n.entries != nil {
		return info{name, 0, fs.ModeDir | disk.DirMode}
	}
	return info{name, n.cached.size, disk.FileMode}
}

func (i info) Name() string       { return i.name }
func (i info) Size() int64        { return i.size }
func (i info) Mode() fs.FileMode  { return i.mode }
func (i info) ModTime() time.Time { return time.Time{} }
func (i info) IsDir() bool        { return i.mode.IsDir() }
func (i info) Sys() any           { return nil }
