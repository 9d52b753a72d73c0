package history

import (
	"slices"

	"jobsd/internal/job"
)

// Ledger is all of a history but its jobs.
type Ledger struct {
	// LastID is a number, so that a fresh directory can hold zero.
	LastID     uint64       `json:"last_id"`
	ConfigFile string       `json:"config_file,omitzero"`
	Totals     Totals       `json:"totals"`
	Streams    []*Stream    `json:"streams"`
	Workers    []Worker     `json:"workers"`
	Inputs     []Input      `json:"inputs"`
	UploadURLs []UploadURL  `json:"upload_urls"`
	Deletions  []Deletion   `json:"deletions"`
	Tombstones []*Tombstone `json:"tombstones"`
}

// Ledger returns the state's.
func (s *State) Ledger() Ledger {
	return Ledger{
		LastID:     uint64(s.LastID),
		ConfigFile: s.ConfigFile,
		Totals:     s.Totals,
		Streams:    s.streams.Values(),
		Workers:    s.workers.Values(),
		Inputs:     s.inputs.Values(),
		UploadURLs: s.uploadURLs.Values(),
		Deletions:  s.deletions.Values(),
		Tombstones: append(s.tombstones.routine.Values(), s.tombstones.diagnostic.Values()...),
	}
}

// Assemble returns the history of a ledger and its jobs, which it sorts. Where
// a restored job is one that the ledger holds as removed, the job wins.
func Assemble(ledger Ledger, jobs []*job.Record) *State {
	s := New()
	s.LastID, s.ConfigFile, s.Totals = job.ID(ledger.LastID), ledger.ConfigFile, ledger.Totals
	for _, stored := range ledger.Streams {
		stream := s.changeStream(stored.Name, stored.FirstSeen)
		stream.Removed, stream.Gone, stream.Outcomes = stored.Removed, stored.Gone, stored.Gone
	}
	for _, worker := range ledger.Workers {
		s.seeWorker(Sighting{worker.Name, worker.FirstSeen})
		s.seeWorker(Sighting{worker.Name, worker.LastSeen})
	}
	for _, input := range ledger.Inputs {
		s.putInput(input)
	}
	for _, url := range ledger.UploadURLs {
		s.uploadURLs.Load(url.Hash, url)
	}
	slices.SortFunc(jobs, job.CompareID)
	for _, r := range jobs {
		s.put(s.changeStream(r.Stream, r.Created), r)
	}
	s.changeLists(len(jobs), func(list listIndex) listIndex {
		for _, r := range jobs {
			list.replace(nil, r)
		}
		return list
	})
	for _, deletion := range ledger.Deletions {
		if s.Job(deletion.ID) == nil {
			s.deletions.Load(deletion.ID, deletion)
		}
	}
	for _, t := range ledger.Tombstones {
		if r := s.Job(t.ID); r == nil {
			s.tombstones.add(t)
		} else {
			s.uncount(t)
		}
	}
	s.Settle()
	return s
}

// uncount takes back the removal of a job that was restored.
func (s *State) uncount(t *Tombstone) {
	stream := s.changeStream(t.Stream, t.FinishedAt)
	for _, removed := range [...]*Removed{s.Totals.For(t.Reason), &stream.Removed} {
		removed.Count[t.Status] = max(0, removed.Count[t.Status]-1)
	}
	if stream.inStreak(t.outcome()) {
		stream.Gone.Streak = max(0, stream.Gone.Streak-1)
		s.markStale(stream)
	}
}
