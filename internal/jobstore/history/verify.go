package history

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"time"

	"jobsd/internal/job"
)

// Verify counts everything again from the jobs, and returns the first index,
// total or summary that disagrees with them.
func (s *State) Verify() error {
	return cmp.Or(s.verifyJobs(), s.verifyStreams(), s.verifyInputs(), s.verifyRemovals())
}

func differ[T comparable](what string, got, want T) error {
	if got == want {
		return nil
	}
	return fmt.Errorf("%s: %+v, where %+v is expected", what, got, want)
}

func (x listIndex) verify(jobs iter.Seq[*job.Record]) error {
	count := 0
	for r := range jobs {
		if !x.group.takes(r) {
			continue
		}
		if held, _ := x.tree.Get(r); held != r {
			return fmt.Errorf("%s is missing from an index", r.ID)
		}
		count++
	}
	return differ("jobs in an index", x.tree.Len(), count)
}

func (s *State) verifyJobs() error {
	var retained job.ByStatus[int]
	var size int64
	atWork := make(map[string]int)
	for r := range s.Jobs() {
		switch {
		case r.ID == 0 || r.ID > s.LastID:
			return fmt.Errorf("%s is beyond the id counter, %d", r.ID, s.LastID)
		case s.Stream(r.Stream) == nil:
			return fmt.Errorf("%s has a stream without a summary", r.ID)
		case time.Duration(r.Finished-r.Created) > s.longest:
			return fmt.Errorf("%s lasted longer than searches allow for", r.ID)
		}
		retained[r.Status]++
		size += r.Size()
		atWork[workerAt(r)]++
	}
	err := cmp.Or(differ("jobs by status", s.Retained, retained), differ("bytes of jobs", s.Bytes, size))
	for _, list := range s.lists {
		err = cmp.Or(err, list.verify(s.Jobs()))
	}
	for worker := range s.Workers("") {
		err = cmp.Or(err, differ("active jobs of worker "+worker.Name, worker.ActiveJobs, atWork[worker.Name]))
	}
	return err
}

func (s *State) verifyStreams() error {
	for stream := range s.Streams("") {
		counted := Stream{Outcomes: stream.Gone}
		jobs := slices.Collect(s.Matching(Filter{Stream: stream.Name}))
		for _, r := range jobs {
			if counted.Retained[r.Status]++; r.Status.Finished() {
				counted.Outcomes.note(r.Outcome())
			}
		}
		for _, r := range jobs {
			if counted.inStreak(r.Outcome()) {
				counted.Outcomes.Streak++
			}
		}
		if err := cmp.Or(differ("jobs", stream.Retained, counted.Retained), differ("summary", stream.Outcomes, counted.Outcomes)); err != nil {
			return fmt.Errorf("stream %q: %w", stream.Name, err)
		}
	}
	return nil
}

func (s *State) verifyInputs() error {
	uses := make(map[string]int)
	for r := range s.Jobs() {
		for _, id := range r.Inputs {
			if input, ok := s.Input(id); !ok || input.Marked {
				return fmt.Errorf("%s links to input %s, which is gone or being deleted", r.ID, id)
			}
			uses[id]++
		}
	}
	var size int64
	for input := range s.Inputs("") {
		if size += input.Size; input.Uses != uses[input.ID] {
			return differ("uses of input "+input.ID, input.Uses, uses[input.ID])
		}
	}
	return differ("bytes of inputs", s.InputBytes, size)
}

func (s *State) verifyRemovals() error {
	removed := func(id job.ID) bool { return id <= s.LastID && s.Job(id) == nil }
	for t := range s.Tombstones() {
		if !removed(t.ID) {
			return fmt.Errorf("%s has a tombstone, but was not removed", t.ID)
		}
	}
	for deletion := range s.Deletions(0) {
		if !removed(deletion.ID) {
			return fmt.Errorf("the log of %s is to be deleted, but the job was not removed", deletion.ID)
		}
	}
	routine, diagnostic := s.TombstoneCounts()
	return differ("tombstones in their queues", routine+diagnostic, s.tombstones.byID.Len())
}

// Difference returns the first thing in which s differs from the history that it should equal.
func (s *State) Difference(want *State) error {
	for r := range want.Jobs() {
		if got := s.Job(r.ID); got == nil {
			return fmt.Errorf("%s is missing", r.ID)
		} else if !bytes.Equal(got.Line(), r.Line()) {
			return fmt.Errorf("%s is %s, where %s is expected", r.ID, got.Line(), r.Line())
		}
	}
	a, b := s.Ledger(), want.Ledger()
	return cmp.Or(
		differ("jobs", s.JobCount(), want.JobCount()),
		differ("id counter", a.LastID, b.LastID),
		differ("configuration file", a.ConfigFile, b.ConfigFile),
		differ("totals", a.Totals, b.Totals),
		differEach("streams", a.Streams, b.Streams),
		differEach("workers", a.Workers, b.Workers),
		differEach("inputs", a.Inputs, b.Inputs),
		differEach("upload URLs", a.UploadURLs, b.UploadURLs),
		differEach("logs to delete", a.Deletions, b.Deletions),
		differEach("tombstones", a.Tombstones, b.Tombstones),
	)
}

func differEach[T any](what string, got, want []T) error {
	for i := range min(len(got), len(want)) {
		if !reflect.DeepEqual(got[i], want[i]) {
			return fmt.Errorf("%s: %+v, where %+v is expected", what, got[i], want[i])
		}
	}
	return differ(what, len(got), len(want))
}
