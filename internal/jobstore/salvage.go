package jobstore

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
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

// salvage gathers a history from a damaged directory: first the ledger, then
// the snapshots from oldest to newest, then the journal.
type salvage struct {
	*image
	fs     disk.FS
	masker *redact.Masker
	now    time.Time
	report Repaired

	// ledger is whole, or else holds only the entries that could be read.
	ledger      *snapshot.Ledger
	wholeLedger bool
	// held has the jobs of the snapshot that the ledger names, if that is whole.
	held map[job.ID]bool
	// buried has the streams of the removed jobs that the ledger remembers.
	buried map[job.ID]string
	// unnumbered are the jobs that need an id.
	unnumbered []job.Job
	// lastID is the highest id that may have been issued, and sequence the last frame's number.
	lastID   job.ID
	sequence uint64
}

// run returns the history. ConfigFile stands in for one that went with the ledger.
func (s *salvage) run(configFile string) (*history.State, error) {
	s.readLedger(configFile)
	jobs := make(map[job.ID]*job.Record)
	if file, ok := s.named(s.ledger); ok {
		s.held = make(map[job.ID]bool)
		whole, err := snapshot.Read(file.content)
		if err != nil {
			return nil, err
		}
		for _, r := range whole {
			s.held[r.ID], jobs[r.ID] = true, r
		}
	}
	for _, file := range [...]storedFile{s.jobs, s.next} {
		if file.exists() && file.checksum != s.ledger.Snapshot {
			s.readSnapshot(file, jobs)
		}
	}
	if !s.jobs.exists() && s.held == nil {
		s.lose(Loss{File: snapshot.JobsFile, Problem: "it is missing: restore it from a backup if there is one"})
	}
	state := history.Assemble(s.ledger.Ledger, slices.Collect(maps.Values(jobs)))
	s.replay(state)
	if err := s.traceIDs(); err != nil {
		return nil, err
	}
	return s.conclude(state)
}

func (s *salvage) lose(loss Loss) { s.report.Lost = append(s.report.Lost, loss) }

func (s *salvage) readLedger(configFile string) {
	var err error
	s.ledger, err = snapshot.ReadLedger(s.image.ledger.content)
	if s.wholeLedger = err == nil; !s.wholeLedger {
		s.ledger = snapshot.SalvageLedger(s.image.ledger.content)
		s.ledger.ConfigFile = cmp.Or(s.ledger.ConfigFile, configFile)
		s.trace(s.image.ledger.content)
	}
	s.lastID, s.sequence = max(s.lastID, job.ID(s.ledger.LastID)), s.ledger.Journal.Sequence
	s.buried = make(map[job.ID]string)
	for _, t := range s.ledger.Tombstones {
		s.buried[t.ID] = t.Stream
	}
}

// wasRemoved reports whether a job is known to have been removed by the time of the ledger.
func (s *salvage) wasRemoved(id job.ID, stream string) bool {
	if s.held != nil {
		return id <= job.ID(s.ledger.LastID) && !s.held[id]
	}
	// The stream tells this job from another, whose id the damage changed.
	return s.buried[id] == stream
}

func (s *salvage) readSnapshot(file storedFile, jobs map[job.ID]*job.Record) {
	whole, scraps := snapshot.Salvage(file.content, func(text []byte) (job.Job, error) { return job.ParseForeign(text, s.masker, s.now) })
	for _, scrap := range scraps {
		s.lose(Loss{File: file.name, Offset: scrap.Offset, Line: scrap.Line, Bytes: len(scrap.Text), Problem: scrap.Problem, IDs: s.trace(scrap.Text)})
	}
	if file.name == snapshot.JobsFile && !snapshot.EndsArray(file.content) {
		s.lose(Loss{File: file.name, Offset: int64(len(file.content)), Problem: "it ends too early, so jobs may be missing after this point"})
	}
	inFile := make(map[job.ID]*job.Record)
	for _, j := range inOrderFirst(whole) {
		r := job.NewRecord(j, math.MaxInt)
		s.lastID = max(s.lastID, r.ID)
		first, older := inFile[r.ID], jobs[r.ID]
		switch {
		case first != nil && bytes.Equal(first.Line(), r.Line()):
		case first != nil || r.ID == 0:
			s.unnumbered = append(s.unnumbered, j)
		case s.wasRemoved(r.ID, r.Stream):
			s.report.StillRemoved = append(s.report.StillRemoved, r.ID)
		case older != nil && file.name == snapshot.JobsFile:
			// The ledger names a snapshot that was to replace this one.
			inFile[r.ID] = r
		default:
			inFile[r.ID], jobs[r.ID] = r, r
		}
	}
}

// inOrderFirst moves to the end the jobs whose id does not lie between their
// neighbours'. Of two with one id, that is the one whose id was changed.
func inOrderFirst(jobs []job.Job) []job.Job {
	var inOrder, others []job.Job
	for i, j := range jobs {
		if i > 0 && j.ID < jobs[i-1].ID || i+1 < len(jobs) && j.ID > jobs[i+1].ID {
			others = append(others, j)
		} else {
			inOrder = append(inOrder, j)
		}
	}
	return append(inOrder, others...)
}

// conclude masks the jobs, gives ids to those that need one, and counts everything afresh.
func (s *salvage) conclude(state *history.State) (*history.State, error) {
	ledger := state.Ledger()
	s.lastID = max(s.lastID, state.LastID)
	// Damage may have given two tombstones one id.
	ledger.Tombstones = slices.DeleteFunc(ledger.Tombstones, func(t *history.Tombstone) bool {
		s.lastID = max(s.lastID, t.ID)
		return state.Tombstone(t.ID) != t
	})
	lostLedger := !s.wholeLedger || s.continuedAfter(s.ledger)
	if lostLedger {
		s.lose(Loss{File: snapshot.LedgerFile, Problem: "it is missing, damaged or out of date, so what it knew of removed jobs, and of the configuration file, may be incomplete"})
	}
	lostSegment := s.lacksSegmentOf(s.ledger)
	if lostSegment {
		s.lose(Loss{File: journal.Name(s.ledger.Journal.Segment), Problem: "it is missing, with any commits that it held"})
	}
	if lostLedger || lostSegment {
		s.lastID += untracedIDs
	}
	var err error
	if ledger.Inputs, err = s.withBlobs(ledger.Inputs); err != nil {
		return nil, err
	}

	jobs := slices.Collect(state.Jobs())
	for _, j := range s.unnumbered {
		s.lastID++
		s.report.Renumbered = append(s.report.Renumbered, Renumbering{From: j.ID, To: s.lastID})
		j.ID, j.Log = s.lastID, job.Log{} // a log's file is named after the id
		jobs = append(jobs, job.NewRecord(j, math.MaxInt))
	}
	if s.lastID > job.MaxID {
		return nil, errors.New("the damaged files name a job id so high that none would be left: correct it in them by hand")
	}
	parse := foreignParser(ledger.Inputs, s.masker, s.now)
	for i, r := range jobs {
		if jobs[i], err = parse(r.Line()); err != nil {
			return nil, err
		}
	}
	ledger.LastID, ledger.Workers = uint64(s.lastID), withWorkersOf(jobs, ledger.Workers)
	slices.Sort(s.report.StillRemoved)
	s.report.StillRemoved = slices.Compact(s.report.StillRemoved)
	return history.Assemble(ledger, jobs), nil
}
