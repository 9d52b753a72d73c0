package disk

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// The modes of everything that jobsd creates.
const (
	DirMode  fs.FileMode = 0o700
	FileMode fs.FileMode = 0o600
)

// lockName is never renamed or deleted: a lock on a file that is can be held twice.
const lockName = "jobsd.lock"

// ErrLocked says that another process is using the directory.
var ErrLocked = errors.New("another jobsd is using it")

// Dir is the FS of a real directory.
type Dir struct {
	root *os.Root
	lock *flock.Flock
}

// OpenDir opens a directory that exists, and changes nothing in it.
func OpenDir(path string) (*Dir, error) {
	root, err := os.OpenRoot(path)
	if err != nil {
		return nil, err
	}
	return &Dir{root: root}, nil
}

// MakeDir opens a directory, after creating it durably or making it private.
func MakeDir(path string) (*Dir, error) {
	if err := makeDurably(filepath.Clean(path)); err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.Mode()&fs.ModeSticky != 0 {
		return nil, fmt.Errorf("%s is shared between users: give jobsd a directory of its own", path)
	}
	if info.IsDir() && info.Mode().Perm() != DirMode {
		if err := os.Chmod(path, DirMode); err != nil {
			return nil, err
		}
	}
	return OpenDir(path)
}

// makeDurably is os.MkdirAll, with each new name synced: a power loss must not
// take the whole directory after a write in it was acknowledged.
func makeDurably(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	parent := filepath.Dir(path)
	if err := makeDurably(parent); err != nil {
		return err
	}
	if err := os.Mkdir(path, DirMode); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err := os.Chmod(path, DirMode); err != nil {
		return err
	}
	return syncAndClose(os.Open(parent))
}

func syncAndClose(f *os.File, err error) error {
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// Path is where the directory is.
func (d *Dir) Path() string { return d.root.Name() }

// Lock claims the directory until Close, or fails with ErrLocked.
func (d *Dir) Lock() error {
	lock := flock.New(filepath.Join(d.Path(), lockName), flock.SetPermissions(FileMode))
	locked, err := lock.TryLock()
	if err != nil {
		return err
	}
	if !locked {
		return fmt.Errorf("%s: %w", d.Path(), ErrLocked)
	}
	d.lock = lock
	return d.MakePrivate(lockName)
}

// NoteInLock keeps a short text in the lock's file, which outlasts the loss of any other. The caller holds the lock.
func (d *Dir) NoteInLock(text string) error {
	return d.root.WriteFile(lockName, []byte(text), FileMode)
}

// LockNote returns what NoteInLock kept, or "".
func LockNote(fsys FS) string {
	text, _ := fs.ReadFile(fsys, lockName) // no file is no note
	return string(text)
}

// MakePrivate gives FileMode to those of the named files that exist.
func (d *Dir) MakePrivate(names ...string) error {
	for _, name := range names {
		if err := d.root.Chmod(name, FileMode); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Close releases the directory and its lock.
func (d *Dir) Close() error {
	if d.lock != nil {
		return errors.Join(d.lock.Unlock(), d.root.Close())
	}
	return d.root.Close()
}

// Open implements FS.
func (d *Dir) Open(name string) (fs.File, error) { return d.root.FS().Open(name) }

// ReadDir implements FS.
func (d *Dir) ReadDir(name string) ([]fs.DirEntry, error) { return fs.ReadDir(d.root.FS(), name) }

// OpenWriter implements FS.
func (d *Dir) OpenWriter(name string) (File, error) {
	f, err := d.root.OpenFile(name, os.O_WRONLY|os.O_CREATE, FileMode)
	if err != nil {
		return nil, err
	}
	if err := f.Chmod(FileMode); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return dataFile{f}, nil
}

// Replace implements FS. A crash may leave the temporary file, which IsLeftover recognises.
func (d *Dir) Replace(name string, content []byte) error {
	return d.ReplaceWith(name, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// ReplaceWith is Replace for content that write produces.
func (d *Dir) ReplaceWith(name string, write func(io.Writer) error) error {
	f, err := renameio.NewPendingFile(name, renameio.WithRoot(d.root), renameio.WithStaticPermissions(FileMode))
	if err != nil {
		return err
	}
	if err = write(f); err == nil {
		err = f.CloseAtomicallyReplace()
	}
	return errors.Join(err, f.Cleanup())
}

// Rename implements FS.
func (d *Dir) Rename(from, to string) error { return d.root.Rename(from, to) }

// Remove implements FS.
func (d *Dir) Remove(name string) error { return d.root.Remove(name) }

// Mkdir implements FS.
func (d *Dir) Mkdir(name string) error {
	if err := d.root.Mkdir(name, DirMode); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return d.root.Chmod(name, DirMode)
}

// SyncDir implements FS.
func (d *Dir) SyncDir(name string) error { return syncAndClose(d.root.Open(name)) }

// dataFile syncs no more of a file's metadata than reading it back needs.
type dataFile struct{ *os.File }
