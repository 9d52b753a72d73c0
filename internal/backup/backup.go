// Package backup writes a directory as a tar that restores by unpacking. It
// only reads, and takes no lock, so a daemon may be running.
package backup

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"time"

	"jobsd/internal/disk"
	"jobsd/internal/inputs"
	"jobsd/internal/joblog"
	"jobsd/internal/jobstore"
	"jobsd/internal/jobstore/snapshot"
)

// Summary is what a backup holds.
type Summary struct {
	Jobs   int `json:"jobs"`
	Logs   int `json:"logs"`
	Inputs int `json:"inputs"`
	// Bytes is the size of all its files.
	Bytes int64 `json:"bytes"`
}

// Write writes the history of one moment, with its logs and input files, and
// those of the other named files that exist.
func Write(w io.Writer, o jobstore.Options, others ...string) (Summary, error) {
	a, err := newArchive(w, o.FS, o.Clock.Now())
	if err != nil {
		return Summary{}, err
	}
	// The blobs take longest, so most are copied before the history is read.
	// That leaves the sweep no time to delete one that the history names.
	copied, err := a.addBlobs()
	if err != nil {
		return Summary{}, err
	}
	store, err := jobstore.OpenReadOnly(o)
	if err != nil {
		return Summary{}, err
	}
	view := store.View()
	for _, add := range []func() error{
		func() error { return a.addHistory(view) },
		func() error { return a.addNewBlobs(view, copied) },
		func() error { return a.addLogs(view) },
		func() error { return a.addFiles(others) },
		a.tar.Close,
	} {
		if err := add(); err != nil {
			return Summary{}, err
		}
	}
	return a.Summary, nil
}

// archive is a tar that is being written.
type archive struct {
	Summary
	tar *tar.Writer
	fs  disk.FS
	// template has the directory's owner, whom root gives the files when it unpacks them.
	template tar.Header
}

func newArchive(w io.Writer, fsys disk.FS, now time.Time) (*archive, error) {
	info, err := fs.Stat(fsys, ".")
	if err != nil {
		return nil, err
	}
	owner, err := tar.FileInfoHeader(info, "")
	if err != nil {
		return nil, err
	}
	a := &archive{tar: tar.NewWriter(w), fs: fsys, template: tar.Header{
		Uid: owner.Uid, Gid: owner.Gid, Uname: owner.Uname, Gname: owner.Gname, ModTime: now.Truncate(time.Second),
	}}
	for _, dir := range []string{inputs.Dir, joblog.Dir} {
		header := a.template
		header.Typeflag, header.Name, header.Mode = tar.TypeDir, dir+"/", int64(disk.DirMode)
		if err := a.tar.WriteHeader(&header); err != nil {
			return nil, err
		}
	}
	return a, nil
}

func (a *archive) addHistory(view *jobstore.View) error {
	jobs, ledger, err := view.Files()
	if err != nil {
		return err
	}
	a.Jobs = view.JobCount()
	if err := a.add(snapshot.LedgerFile, bytes.NewReader(ledger), int64(len(ledger))); err != nil {
		return err
	}
	return a.add(snapshot.JobsFile, bytes.NewReader(jobs), int64(len(jobs)))
}

func (a *archive) addBlobs() (copied map[string]bool, err error) {
	ids, err := inputs.Blobs{FS: a.fs}.IDs()
	if err != nil {
		return nil, err
	}
	copied = make(map[string]bool)
	for _, id := range ids {
		if copied[id], err = a.addFile(path.Join(inputs.Dir, id), &a.Inputs); err != nil {
			return nil, err
		}
	}
	return copied, nil
}

func (a *archive) addNewBlobs(view *jobstore.View, copied map[string]bool) error {
	for input := range view.Inputs("") {
		if copied[input.ID] {
			continue
		}
		if _, err := a.addFile(path.Join(inputs.Dir, input.ID), &a.Inputs); err != nil {
			return err
		}
	}
	return nil
}

// addLogs leaves out the logs of jobs that came after the view, or went before it.
func (a *archive) addLogs(view *jobstore.View) error {
	entries, err := a.fs.ReadDir(joblog.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		key, temporary, ok := joblog.ParseName(entry.Name())
		if r := view.Job(key.ID); err == nil && ok && !temporary && r != nil && r.Log.Name == key.Name {
			_, err = a.addFile(path.Join(joblog.Dir, entry.Name()), &a.Logs)
		}
	}
	return err
}

func (a *archive) addFiles(names []string) error {
	for _, name := range names {
		if _, err := a.addFile(name, new(int)); err != nil {
			return err
		}
	}
	return nil
}

// addFile adds a file as long as it is now, and counts it, unless it is gone.
func (a *archive) addFile(name string, count *int) (added bool, err error) {
	file, err := a.fs.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	info, err := file.Stat()
	if err != nil {
		return false, err
	}
	*count++
	return true, a.add(name, file, info.Size())
}

func (a *archive) add(name string, content io.Reader, size int64) error {
	header := a.template
	header.Name, header.Size, header.Mode = name, size, int64(disk.FileMode)
	err := a.tar.WriteHeader(&header)
	if err == nil {
		_, err = io.CopyN(a.tar, content, size)
	}
	if err != nil {
		return fmt.Errorf("cannot copy %s: %w", name, err)
	}
	a.Bytes += size
	return nil
}
