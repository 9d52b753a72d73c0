package disk_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"jobsd/internal/disk"
	"jobsd/internal/disk/disktest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func makeDir(t *testing.T, path string) *disk.Dir {
	dir, err := disk.MakeDir(path)
	must(t, err)
	t.Cleanup(func() { _ = dir.Close() })
	return dir
}

// TestRealAndSimulatedDisksAgree is what lets a test on one speak for the other.
func TestRealAndSimulatedDisksAgree(t *testing.T) {
	for name, fsys := range map[string]disk.FS{"real": makeDir(t, t.TempDir()), "simulated": disktest.New()} {
		t.Run(name, func(t *testing.T) {
			must(t, errors.Join(fsys.Mkdir("sub"), fsys.Mkdir("sub"), fsys.Replace("b", []byte("old content"))))
			f, err := disk.Create(fsys, "b")
			must(t, err)
			_, err = f.WriteAt([]byte("new"), 2)
			must(t, errors.Join(err, f.Allocate(9), f.Allocate(1), f.Truncate(7), f.Sync(), f.Close()))
			must(t, errors.Join(fsys.Replace("a", nil), fsys.Rename("b", "a"), fsys.SyncDir("."), disk.RemoveIfPresent(fsys, "b")))

			content, err := fs.ReadFile(fsys, "a")
			if err != nil || string(content) != "\x00\x00new\x00\x00" {
				t.Errorf("read %q, %v", content, err)
			}
			if entries, err := fsys.ReadDir("."); err != nil || len(entries) != 2 || entries[0].Name() != "a" || !entries[1].IsDir() {
				t.Errorf("listed %v, %v", entries, err)
			}
			_, openErr := fsys.Open("b")
			_, createErr := fsys.OpenWriter("nowhere/b")
			for _, err := range []error{openErr, createErr, fsys.Remove("b"), fsys.Rename("b", "c"), fsys.SyncDir("nowhere")} {
				if !errors.Is(err, fs.ErrNotExist) {
					t.Errorf("a missing file gives %v", err)
				}
			}
		})
	}
}

func TestEverythingIsPrivateWhateverTheUmaskOrTheOldMode(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "state")
	defer syscall.Umask(syscall.Umask(0))
	must(t, makeDir(t, path).Mkdir("made"))
	for _, name := range []string{"replaced", "reopened", "jobsd.lock"} {
		must(t, os.WriteFile(filepath.Join(path, name), nil, 0o666))
	}
	must(t, os.Chmod(path, 0o755))
	dir := makeDir(t, path)
	f, err := dir.OpenWriter("reopened")
	must(t, err)
	must(t, errors.Join(f.Close(), dir.Replace("replaced", nil), dir.Lock()))
	must(t, filepath.Walk(filepath.Dir(path), func(name string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode() != disk.FileMode && info.Mode() != fs.ModeDir|disk.DirMode {
			t.Errorf("%s has mode %v", name, info.Mode())
		}
		return err
	}))
}

func TestASharedDirectoryIsRefused(t *testing.T) {
	path := t.TempDir()
	must(t, os.Chmod(path, fs.ModeSticky|0o777))
	if _, err := disk.MakeDir(path); err == nil || !strings.Contains(err.Error(), "shared") {
		t.Errorf("MakeDir() = %v", err)
	}
}

func TestTheLockIsHeldUntilClose(t *testing.T) {
	path := t.TempDir()
	first, second := makeDir(t, path), makeDir(t, path)
	must(t, first.Lock())
	if err := second.Lock(); !errors.Is(err, disk.ErrLocked) {
		t.Errorf("a second lock gives %v", err)
	}
	must(t, errors.Join(first.Close(), second.Lock()))
}

func TestAFailedReplaceLeavesTheOldFileAlone(t *testing.T) {
	dir := makeDir(t, t.TempDir())
	must(t, dir.Replace("a", []byte("old")))
	err := dir.ReplaceWith("a", func(io.Writer) error {
		if entries, err := dir.ReadDir("."); err != nil || !disk.IsLeftover(entries[0].Name(), "a") || disk.IsLeftover(".a2", "a") {
			t.Errorf("the temporary file is not recognised in %v: %v", entries, err)
		}
		return &fs.PathError{Op: "write", Path: "/secret", Err: syscall.ENOSPC}
	})
	entries, _ := dir.ReadDir(".")
	if content, _ := fs.ReadFile(dir, "a"); disk.Cause(err) != "no space left on device" || string(content) != "old" || len(entries) != 1 {
		t.Errorf("%v left %q in %v", err, content, entries)
	}
}
