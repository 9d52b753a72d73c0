package joblog

import (
	"cmp"
	"context"
	"errors"
	"io/fs"

	"jobsd/internal/disk"
)

// DirArchive returns the archive in a directory, which is created when it is first needed.
func DirArchive(path string) *Archive { return &Archive{kind: "dir", shelf: dirShelf(path)} }

// dirShelf opens its directory for each use, so that it follows a disk that is mounted again.
type dirShelf string

// open adds a slash, with which the kernel itself says when the path is no directory.
func (d dirShelf) open() (*disk.Dir, error) { return disk.OpenDir(string(d) + "/") }

// change leaves the mode of a directory that exists alone: it is the operator's.
func (d dirShelf) change(do func(disk.FS) error) error {
	dir, err := d.open()
	if errors.Is(err, fs.ErrNotExist) {
		dir, err = disk.MakeDir(string(d))
	}
	if err == nil {
		err = errors.Join(do(dir), dir.Close())
	}
	return dirError(err)
}

func dirError(err error) error {
	if err == nil {
		return nil
	}
	return &ArchiveError{Problem: "archive.dir: " + disk.Cause(err), Err: err}
}

func (d dirShelf) check(context.Context) error {
	return d.change(func(disk.FS) error { return nil })
}

// put gives its temporary file a fixed name, so that the retry or the deletion that follows a crash finds it.
func (d dirShelf) put(_ context.Context, name string, content []byte) error {
	return d.change(func(dir disk.FS) error {
		temporary := name + temporarySuffix
		file, err := disk.Create(dir, temporary)
		if err != nil {
			return err
		}
		_, err = file.WriteAt(content, 0)
		if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
			err = dir.Rename(temporary, name)
		}
		if err != nil {
			return errors.Join(err, disk.RemoveIfPresent(dir, temporary))
		}
		return dir.SyncDir(".")
	})
}

func (d dirShelf) get(_ context.Context, name string) ([]byte, error) {
	dir, err := d.open()
	if err != nil {
		return nil, dirError(err)
	}
	defer func() { _ = dir.Close() }()
	content, err := fs.ReadFile(dir, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNotArchived
	}
	return content, dirError(err)
}

func (d dirShelf) remove(_ context.Context, names []string) (gone map[string]bool, err error) {
	err = d.change(func(dir disk.FS) (failure error) {
		removed := make(map[string]bool, len(names))
		for _, name := range names {
			err := errors.Join(disk.RemoveIfPresent(dir, name), disk.RemoveIfPresent(dir, name+temporarySuffix))
			removed[name], failure = err == nil, cmp.Or(failure, err)
		}
		if err := dir.SyncDir("."); err != nil {
			return err
		}
		gone = removed
		return failure
	})
	return gone, err
}
