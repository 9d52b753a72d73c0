package jobstore

import (
	"errors"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"time"

	"jobsd/internal/disk"
	"jobsd/internal/jobstore/snapshot"
)

const (
	// SetAsideDir holds the originals of adopted and of damaged files. They are not masked.
	SetAsideDir = "set-aside"
	// SetAsideTTL is how long they stay.
	SetAsideTTL = 30 * 24 * time.Hour

	stampLayout = "20060102T150405Z"
)

// A set-aside file's name is the time, the content's checksum and the original name.
var setAsideName = regexp.MustCompile(`^\d{8}T\d{6}Z-[0-9a-f]{16}-.`)

// SetAside durably keeps a copy of a file's content, and returns where.
func SetAside(fsys disk.FS, original string, content []byte, now time.Time) (string, error) {
	suffix := "-" + string(snapshot.ChecksumOf(content)) + "-" + original
	name := path.Join(SetAsideDir, now.UTC().Format(stampLayout)+suffix)
	if err := fsys.Mkdir(SetAsideDir); err != nil {
		return "", err
	}
	file, err := fsys.OpenWriter(name)
	if err != nil {
		return "", err
	}
	if _, err = file.WriteAt(content, 0); err == nil {
		err = file.Sync()
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return "", errors.Join(err, fsys.Remove(name))
	}
	if err := fsys.SyncDir(SetAsideDir); err != nil {
		return "", err
	}
	// A start that keeps failing must not pile up copies. The directory's own
	// name becomes durable with the checkpoint that follows.
	return name, removeSetAside(fsys, func(other string) bool { return other != name && strings.HasSuffix(other, suffix) })
}

// SetAsideFiles lists the files that jobsd set aside, relative to its directory.
func SetAsideFiles(fsys disk.FS) (names []string, err error) {
	entries, err := fsys.ReadDir(SetAsideDir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if setAsideName.MatchString(entry.Name()) {
			names = append(names, path.Join(SetAsideDir, entry.Name()))
		}
	}
	return names, err
}

func expireSetAside(fsys disk.FS, now time.Time) error {
	return removeSetAside(fsys, func(name string) bool {
		at, err := time.Parse(stampLayout, path.Base(name)[:len(stampLayout)])
		return err == nil && now.Sub(at) >= SetAsideTTL
	})
}

func removeSetAside(fsys disk.FS, due func(name string) bool) error {
	names, err := SetAsideFiles(fsys)
	for _, name := range names {
		if err == nil && due(name) {
			err = fsys.Remove(name)
		}
	}
	return err
}
