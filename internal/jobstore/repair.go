package jobstore

import (
	"errors"
	"time"

	"jobsd/internal/disk"
	"jobsd/internal/job"
	"jobsd/internal/jobstore/history"
	"jobsd/internal/jobstore/journal"
	"jobsd/internal/jobstore/snapshot"
)

// Repaired is what a repair found and did.
type Repaired struct {
	// Damage is why the directory would not start. It is empty for a healthy one, which is left as it is.
	Damage string `json:"damage,omitzero"`
	// Jobs counts those that the directory holds now.
	Jobs   int    `json:"jobs"`
	NextID job.ID `json:"next_id"`
	// Lost is what could not be saved.
	Lost []Loss `json:"lost"`
	// StillRemoved are whole jobs that were left out, because jobsd had removed them.
	StillRemoved []job.ID `json:"still_removed"`
	// Renumbered are whole jobs that had no id, or another job's.
	Renumbered []Renumbering `json:"renumbered"`
	// SetAside has the files as they were.
	SetAside []string `json:"set_aside"`
}

// Loss is a part of a file that a repair could not read.
type Loss struct {
	File   string `json:"file"`
	Offset int64  `json:"offset"`
	Line   int    `json:"line,omitzero"`
	// Bytes is its length, where that is known.
	Bytes   int    `json:"bytes,omitzero"`
	Problem string `json:"problem"`
	// IDs are the jobs that it still names. An earlier or a later state of them may have been saved.
	IDs []job.ID `json:"ids,omitzero"`
}

// Renumbering is a job that was saved under a new id.
type Renumbering struct {
	From job.ID `json:"from,omitzero"`
	To   job.ID `json:"to"`
}

// Repair makes a damaged directory whole, with every job that can be saved, and
// prunes nothing. The caller holds the lock. Until its one commit point it
// changes none of the files that it reads, so it can be cut short and run again.
func Repair(o Options) (*Repaired, error) {
	now := o.Clock.Now().UTC()
	im, err := readImage(o.FS)
	if err != nil {
		return nil, err
	}
	found, damage := im.load(o.FS, o.Masker, now)
	if damage == nil {
		return &Repaired{Jobs: found.state.JobCount(), NextID: found.state.LastID + 1}, nil
	}
	broken, ok := errors.AsType[*disk.DamageError](damage)
	if !ok {
		return nil, damage
	}
	s := &salvage{image: im, fs: o.FS, masker: o.Masker, now: now, report: Repaired{Damage: broken.Finding()}}
	state, err := s.run(o.ConfigFile)
	if err != nil {
		return nil, err
	}
	if s.report.SetAside, err = im.setAside(o.FS, now); err != nil {
		return nil, err
	}
	position := journal.Position{Segment: max(im.lastSegment().Number, s.ledger.Journal.Segment, firstSegment) + 1, Sequence: s.sequence}
	if err := im.replaceWith(o.FS, state, position); err != nil {
		return nil, err
	}
	s.report.Jobs, s.report.NextID = state.JobCount(), state.LastID+1
	return &s.report, nil
}

// setAside keeps a copy of every file that a repair replaces.
func (im *image) setAside(fsys disk.FS, now time.Time) (names []string, err error) {
	if err := disk.RemoveIfPresent(fsys, ReserveFile); err != nil {
		return nil, err
	}
	originals := []storedFile{im.jobs, im.next, im.repaired, im.ledger}
	for _, segment := range im.segments {
		if len(segment.Content) > 0 {
			originals = append(originals, newStoredFile(journal.Name(segment.Number), segment.Content))
		}
	}
	for _, file := range originals {
		if !file.exists() {
			continue
		}
		name, err := SetAside(fsys, file.name, file.content, now)
		if err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, nil
}

// replaceWith commits a state as a checkpoint does.
func (im *image) replaceWith(fsys disk.FS, state *history.State, position journal.Position) error {
	f := files{fs: fsys, snapshot: im.jobs.checksum}
	if err := f.save(state, snapshot.Ledger{Journal: position, Stopped: true}, snapshot.RepairedFile); err != nil {
		return err
	}
	if err := f.removeLeftovers(); err != nil {
		return err
	}
	// The segment is what shows that the directory had a ledger, should that be lost again.
	segment, err := journal.Create(fsys, position.Segment)
	if err != nil {
		return err
	}
	return segment.Close()
}
