package jobstore

import (
	"errors"
	"io/fs"
	"regexp"
	"slices"

	"jobsd/internal/inputs"
	"jobsd/internal/job"
	"jobsd/internal/joblog"
	"jobsd/internal/jobstore/history"
)

// untracedIDs are skipped when a file is lost that may have been the only one to know of some.
const untracedIDs = 10_000

// A longer number than these is noise, which would use up the counter.
var (
	idMember = regexp.MustCompile(`"id":\s*"(job-\d{6,12})\b`)
	logEntry = regexp.MustCompile(`^job-\d{6,12}\b`)
)

// trace returns the ids that a broken text names, and keeps the counter beyond them.
func (s *salvage) trace(text []byte) (ids []job.ID) {
	for _, match := range idMember.FindAllSubmatch(text, -1) {
		if id, err := job.ParseID(string(match[1])); err == nil {
			ids, s.lastID = append(ids, id), max(s.lastID, id)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// traceIDs keeps the counter beyond the ids that the directory's other files name.
func (s *salvage) traceIDs() error {
	logs, err := s.fs.ReadDir(joblog.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range logs {
		if id, err := job.ParseID(logEntry.FindString(entry.Name())); err == nil {
			s.lastID = max(s.lastID, id)
		}
	}
	if s.wholeLedger {
		return nil
	}
	names, err := SetAsideFiles(s.fs)
	if err != nil {
		return err
	}
	for _, name := range names {
		content, err := fs.ReadFile(s.fs, name)
		if err != nil {
			return err
		}
		s.trace(content)
	}
	return nil
}

// withBlobs returns an entry for each blob: the known one, or a new one that is as young as the repair.
func (s *salvage) withBlobs(known []history.Input) (entries []history.Input, err error) {
	byID := make(map[string]history.Input)
	for _, input := range known {
		byID[input.ID] = input
	}
	ids, err := inputs.Blobs{FS: s.fs}.IDs()
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		info, err := fs.Stat(s.fs, inputs.Dir+"/"+id)
		if err != nil {
			return nil, err
		}
		input, ok := byID[id]
		if !ok {
			input = history.Input{ID: id, UploadedAt: job.InstantOf(s.now)}
		}
		// The commit that took back a mark may be among those lost. The next sweep decides anew.
		input.Size, input.Marked = info.Size(), false
		entries = append(entries, input)
	}
	return entries, nil
}
