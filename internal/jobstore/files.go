package jobstore

import (
	"errors"
	"io/fs"

	"jobsd/internal/disk"
	"jobsd/internal/jobstore/history"
	"jobsd/internal/jobstore/journal"
	"jobsd/internal/jobstore/snapshot"
)

// files writes checkpoints, and knows what the last one left on disk.
//
// A checkpoint (a) starts a new segment, (b) writes jobs.json.next, (c) replaces
// the ledger, which commits it, (d) renames .next to jobs.json and (e) deletes
// the old segments.
type files struct {
	fs disk.FS
	// snapshot is the checksum of jobs.json, and saved the state whose jobs it holds, if that is known.
	snapshot snapshot.Checksum
	saved    *history.State
	// ledgerBytes is the size of the ledger, and bytes that of both files.
	ledgerBytes, bytes int64
	// nextSegment is the lowest number that no frame was ever written under.
	nextSegment uint64
	// unfinished is a checkpoint that may have committed. Its .next is then the
	// only copy of its jobs, so it must be finished before another begins.
	unfinished *commitPoint
	// adopted is a jobs.json that jobsd did not write, until it is set aside.
	adopted []byte
	// busy, if set, says whether reports are being written now.
	busy func() bool
}

// commitPoint is steps (c) to (e) of one checkpoint.
type commitPoint struct {
	// ledger is nil when it is already in place.
	ledger  []byte
	segment uint64
	// staged is the file that is still to be renamed to jobs.json, if one is.
	staged string
	// retried says that the rename may have happened, even though it reported an error.
	retried bool
}

// save writes a state as the checkpoint at a position, with its jobs staged
// under a name. Without a name it keeps the present jobs.json.
func (f *files) save(state *history.State, ledger snapshot.Ledger, staged string) (err error) {
	ledger.Ledger, ledger.Snapshot, ledger.Previous = state.Ledger(), f.snapshot, f.snapshot
	if staged != "" {
		if ledger.Snapshot, err = f.stage(staged, state); err != nil {
			// What was written of it may be what fills the disk.
			return errors.Join(err, disk.RemoveIfPresent(f.fs, staged))
		}
	}
	content, err := ledger.Encode()
	if err != nil {
		return err
	}
	f.snapshot, f.saved = ledger.Snapshot, state
	f.ledgerBytes, f.bytes = int64(len(content)), int64(len(content))+state.Bytes
	f.unfinished = &commitPoint{ledger: content, segment: ledger.Journal.Segment, staged: staged}
	return f.finish()
}

func (f *files) syncJobs() error {
	file, err := f.fs.OpenWriter(snapshot.JobsFile)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

func (f *files) stage(name string, state *history.State) (snapshot.Checksum, error) {
	file, err := disk.Create(f.fs, name)
	if err != nil {
		return "", err
	}
	checksum, err := snapshot.Write(disk.PoliteWriter(file, f.busy), state.Jobs())
	if err == nil {
		err = file.Sync()
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return "", err
	}
	// The ledger must not reach the disk ahead of the file that it names.
	return checksum, f.fs.SyncDir(".")
}

// finish completes the unfinished checkpoint, if there is one.
func (f *files) finish() error {
	point := f.unfinished
	if point == nil {
		return nil
	}
	if point.ledger != nil {
		if err := f.fs.Replace(snapshot.LedgerFile, point.ledger); err != nil {
			return err
		}
	}
	if err := f.fs.SyncDir("."); err != nil {
		return err
	}
	if point.staged != "" {
		err := f.fs.Rename(point.staged, snapshot.JobsFile)
		if err != nil && (!point.retried || !errors.Is(err, fs.ErrNotExist)) {
			point.retried, f.saved = true, nil
			return err
		}
		point.staged = ""
	}
	if err := journal.RemoveBefore(f.fs, point.segment); err != nil {
		return err
	}
	// Without this, a forgotten job could stay on the disk through a power loss.
	if err := f.fs.SyncDir("."); err != nil {
		return err
	}
	f.unfinished = nil
	return nil
}

// removeLeftovers deletes what checkpoints that never committed left behind.
func (f *files) removeLeftovers() error {
	entries, err := f.fs.ReadDir(".")
	for _, entry := range entries {
		name := entry.Name()
		staged := name == snapshot.NextFile || name == snapshot.RepairedFile
		if err == nil && (staged && (f.unfinished == nil || name != f.unfinished.staged) || disk.IsLeftover(name, snapshot.LedgerFile)) {
			err = f.fs.Remove(name)
		}
	}
	return err
}
