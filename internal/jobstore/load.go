package jobstore

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"time"

	"jobsd/internal/disk"
	"jobsd/internal/job"
	"jobsd/internal/jobstore/history"
	"jobsd/internal/jobstore/journal"
	"jobsd/internal/jobstore/snapshot"
	"jobsd/internal/redact"
)

// loaded is what a directory holds.
type loaded struct {
	state    *history.State
	sequence uint64
	files    files
	// current says that jobs.json, or the .next that takes its place, holds the state's jobs as jobsd writes them.
	current bool
}

// load reads a directory as a start finds it, and changes nothing in it.
func load(fsys disk.FS, masker *redact.Masker, now time.Time) (*loaded, error) {
	// The ledger comes first: it is what a running daemon's checkpoint changes first.
	ledger, ledgerBytes, err := loadLedger(fsys)
	if err != nil {
		return nil, err
	}
	l := &loaded{files: files{fs: fsys, ledgerBytes: ledgerBytes}}
	segments, err := l.findSegments(ledger)
	if err != nil {
		return nil, err
	}
	jobs, err := l.loadJobs(ledger, masker, now)
	if err != nil {
		return nil, err
	}
	l.state = history.Assemble(ledger.Ledger, jobs)
	l.files.bytes = ledgerBytes + l.state.Bytes

	frames := 0
	l.sequence, err = journal.Replay(fsys, segments, ledger.Journal, func(payload []byte) error {
		if frames++; l.files.adopted != nil || ledgerBytes == 0 {
			return nil
		}
		return l.state.Replay(payload)
	})
	switch {
	case err != nil:
		return nil, err
	case ledgerBytes == 0 && frames > 0:
		return nil, missing(snapshot.LedgerFile)
	case l.files.adopted != nil && frames > 0:
		return nil, replaced("the journal holds commits that were made to the one it wrote")
	}
	l.current = l.current && frames == 0
	l.state.Settle()
	return l, nil
}

// loadLedger returns an empty ledger, of size 0, when the directory has none.
func loadLedger(fsys disk.FS) (*snapshot.Ledger, int64, error) {
	content, err := fs.ReadFile(fsys, snapshot.LedgerFile)
	if errors.Is(err, fs.ErrNotExist) {
		return &snapshot.Ledger{Stopped: true}, 0, nil
	} else if err != nil {
		return nil, 0, err
	}
	ledger, err := snapshot.ReadLedger(content)
	return ledger, int64(len(content)), err
}

func (l *loaded) findSegments(ledger *snapshot.Ledger) ([]uint64, error) {
	segments, err := journal.List(l.files.fs)
	if err != nil {
		return nil, err
	}
	if !ledger.Stopped && !slices.Contains(segments, ledger.Journal.Segment) {
		return nil, missing(journal.Name(ledger.Journal.Segment))
	}
	// A first start that was cut short leaves no ledger, but only the first segment.
	if ledger.Snapshot == "" && len(segments) > 0 && segments[len(segments)-1] > 1 {
		return nil, missing(snapshot.LedgerFile)
	}
	l.files.nextSegment = max(ledger.Journal.Segment, 1)
	if len(segments) > 0 {
		last := segments[len(segments)-1]
		info, err := fs.Stat(l.files.fs, journal.Name(last))
		if err != nil {
			return nil, err
		}
		if info.Size() > 0 {
			last++
		}
		l.files.nextSegment = max(l.files.nextSegment, last)
	}
	return segments, nil
}

func (l *loaded) loadJobs(ledger *snapshot.Ledger, masker *redact.Masker, now time.Time) ([]*job.Record, error) {
	content, checksum, err := readChecksummed(l.files.fs, snapshot.JobsFile)
	if err != nil {
		return nil, err
	}
	if checksum != ledger.Snapshot && ledger.Snapshot != "" {
		next, nextChecksum, err := readChecksummed(l.files.fs, snapshot.NextFile)
		if err != nil {
			return nil, err
		}
		if nextChecksum == ledger.Snapshot {
			if checksum != ledger.Previous && checksum != "" {
				return nil, replaced(snapshot.NextFile + " holds jobs that were to take its place")
			}
			content, checksum = next, nextChecksum
			l.files.unfinished = &commitPoint{segment: ledger.Journal.Segment, rename: true}
		}
	}
	l.files.snapshot = checksum

	var jobs []*job.Record
	switch checksum {
	case ledger.Snapshot:
		l.current = checksum != ""
		jobs, err = snapshot.Read(content)
	case "":
		return nil, missing(snapshot.JobsFile)
	default:
		l.files.adopted = content
		jobs, err = snapshot.ReadForeign(content, foreignParser(&ledger.Ledger, masker, now))
		ledger.Workers = withWorkersOf(jobs, ledger.Workers)
	}
	if text, ok := errors.AsType[*snapshot.TextError](err); ok {
		return nil, &disk.DamageError{File: snapshot.JobsFile, Offset: text.Offset, Line: text.Line, Problem: text.Problem}
	}
	return jobs, err
}

// readChecksummed returns no checksum for a file that does not exist.
func readChecksummed(fsys disk.FS, name string) ([]byte, snapshot.Checksum, error) {
	content, err := fs.ReadFile(fsys, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, "", nil
	}
	return content, snapshot.ChecksumOf(content), err
}

// foreignParser reads jobs that jobsd did not write, for a directory with the given ledger.
func foreignParser(ledger *history.Ledger, masker *redact.Masker, now time.Time) func([]byte) (*job.Record, error) {
	inputs := history.Assemble(history.Ledger{Inputs: ledger.Inputs}, nil)
	return func(text []byte) (*job.Record, error) {
		j, err := job.ParseForeign(text, masker, now)
		if err != nil {
			return nil, err
		}
		j.Inputs = attachable(inputs, j.Inputs)
		return job.NewRecord(j, math.MaxInt), nil
	}
}

// withWorkersOf adds a sighting of its worker for each job; Assemble merges them.
func withWorkersOf(jobs []*job.Record, workers []history.Worker) []history.Worker {
	for _, r := range jobs {
		if r.Worker != "" {
			workers = append(workers, history.Worker{Name: r.Worker, FirstSeen: r.Created, LastSeen: r.Finished})
		}
	}
	return workers
}

func missing(name string) error {
	return &disk.DamageError{File: name, Problem: "it is missing, and the directory's other files depend on it"}
}

func replaced(evidence string) error {
	return &disk.DamageError{File: snapshot.JobsFile, Problem: fmt.Sprintf("it is not the file that jobsd wrote, and %s", evidence)}
}
