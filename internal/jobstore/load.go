package jobstore

import (
	"errors"
	"fmt"
	"math"
	"time"

	"jobsd/internal/disk"
	"jobsd/internal/job"
	"jobsd/internal/jobstore/history"
	"jobsd/internal/jobstore/journal"
	"jobsd/internal/jobstore/snapshot"
	"jobsd/internal/redact"
)

// firstSegment is that of a directory's first start. Any later one proves that there was a ledger.
const firstSegment = 1

// loaded is what a directory holds.
type loaded struct {
	state *history.State
	// frames counts those that were replayed, up to end.
	frames int
	end    journal.End
	files  files
	// current says that jobs.json, or the file that takes its place, holds the state's jobs as jobsd writes them.
	current bool
}

// load reads a directory as a start finds it, and changes nothing in it.
func load(fsys disk.FS, masker *redact.Masker, now time.Time) (*loaded, error) {
	im, err := readImage(fsys)
	if err != nil {
		return nil, err
	}
	return im.load(fsys, masker, now)
}

func (im *image) load(fsys disk.FS, masker *redact.Masker, now time.Time) (*loaded, error) {
	ledger, err := im.loadLedger()
	if err != nil {
		return nil, err
	}
	l := &loaded{files: files{fs: fsys, ledgerBytes: int64(len(im.ledger.content)), nextSegment: max(ledger.Journal.Segment, firstSegment)}}
	if last := im.lastSegment(); len(last.Content) > 0 {
		l.files.nextSegment = max(l.files.nextSegment, last.Number+1)
	} else {
		l.files.nextSegment = max(l.files.nextSegment, last.Number)
	}
	jobs, err := l.loadJobs(im, ledger, masker, now)
	if text, ok := errors.AsType[*snapshot.TextError](err); ok {
		return nil, &disk.DamageError{File: snapshot.JobsFile, Offset: text.Offset, Line: text.Line, Problem: text.Problem}
	} else if err != nil {
		return nil, err
	}
	l.state = history.Assemble(ledger.Ledger, jobs)
	l.files.bytes = l.files.ledgerBytes + l.state.Bytes

	l.end, err = journal.Replay(im.segments, ledger.Journal, func(payload []byte) error {
		if l.frames++; l.files.adopted != nil {
			return nil
		}
		return l.state.Replay(payload)
	})
	switch {
	case err != nil:
		return nil, err
	case l.files.adopted != nil && l.frames > 0:
		return nil, replaced("the journal holds commits that were made to the one it wrote")
	case ledger.Stopped && l.frames > 0:
		return nil, errOlderLedger
	}
	l.current = l.current && l.frames == 0
	l.state.Settle()
	return l, nil
}

// loadLedger returns an empty ledger when the directory never had one.
func (im *image) loadLedger() (*snapshot.Ledger, error) {
	if !im.ledger.exists() {
		// A first start that was cut short leaves no ledger, but only the first segment, empty.
		if last := im.lastSegment(); last.Number > firstSegment || len(last.Content) > 0 {
			return nil, missing(snapshot.LedgerFile)
		}
		return new(snapshot.Ledger), nil
	}
	ledger, err := snapshot.ReadLedger(im.ledger.content)
	if err == nil && im.lacksSegmentOf(ledger) {
		err = missing(journal.Name(ledger.Journal.Segment))
	}
	return ledger, err
}

func (l *loaded) loadJobs(im *image, ledger *snapshot.Ledger, masker *redact.Masker, now time.Time) ([]*job.Record, error) {
	if file, ok := im.named(ledger); ok {
		if file.name != snapshot.JobsFile {
			if im.jobs.exists() && im.jobs.checksum != ledger.Previous {
				return nil, replaced(file.name + " holds jobs that were to take its place")
			}
			l.files.unfinished = &commitPoint{segment: ledger.Journal.Segment, staged: file.name}
		}
		l.files.snapshot, l.current = file.checksum, true
		return snapshot.Read(file.content)
	}
	switch {
	case !im.jobs.exists() && !im.ledger.exists():
		return nil, nil
	case !im.jobs.exists():
		return nil, missing(snapshot.JobsFile)
	case im.continuedAfter(ledger):
		return nil, errOlderLedger
	case im.jobs.checksum == ledger.Previous && len(im.segments) > 0 && im.segments[0].Number < ledger.Journal.Segment:
		// The old segments show that this is no restored jobs.json: the checkpoint never replaced it.
		return nil, &disk.DamageError{File: snapshot.NextFile, Problem: "it does not hold the jobs that the ledger says are to replace " + snapshot.JobsFile}
	}
	l.files.snapshot, l.files.adopted = im.jobs.checksum, im.jobs.content
	jobs, err := snapshot.ReadForeign(im.jobs.content, foreignParser(ledger.Inputs, masker, now))
	ledger.Workers = withWorkersOf(jobs, ledger.Workers)
	return jobs, err
}

// foreignParser reads jobs that jobsd did not write, for a directory with the given input files.
func foreignParser(inputs []history.Input, masker *redact.Masker, now time.Time) func([]byte) (*job.Record, error) {
	present := history.Assemble(history.Ledger{Inputs: inputs}, nil)
	return func(text []byte) (*job.Record, error) {
		j, err := job.ParseForeign(text, masker, now)
		if err != nil {
			return nil, err
		}
		j.Inputs = attachable(present, j.Inputs)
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

// errOlderLedger is a ledger that was put back without the rest of its directory. Its id counter is behind.
var errOlderLedger = &disk.DamageError{File: snapshot.LedgerFile, Problem: "it is from a clean stop, and the journal shows that jobsd ran on after that"}

func missing(name string) error {
	return &disk.DamageError{File: name, Problem: "it is missing, and the directory's other files depend on it"}
}

func replaced(evidence string) error {
	return &disk.DamageError{File: snapshot.JobsFile, Problem: fmt.Sprintf("it is not the file that jobsd wrote, and %s", evidence)}
}
