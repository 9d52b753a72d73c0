package jobstore

import (
	"cmp"
	"errors"
	"fmt"

	"jobsd/internal/prune"
)

// Check verifies that the indexes, totals and summaries agree with the jobs,
// and that the directory, read back, holds exactly what was acknowledged.
// Writes wait meanwhile.
func (s *Store) Check() error {
	s.checkpointMu.Lock()
	defer s.checkpointMu.Unlock()
	s.journalMu.Lock()
	defer s.journalMu.Unlock()
	v, fault := s.View(), s.Health()
	if err := cmp.Or(v.Verify(), v.verifyStanding(), s.verifyKeys()); err != nil || fault == ErrReadOnly {
		return err
	}
	found, err := load(s.files.fs, v.Masker, s.Now())
	if err != nil {
		return err
	}
	// After a failed write the files may also hold changes that were never acknowledged.
	if fault != nil && !fault.final() {
		return found.state.Verify()
	}
	if err := found.state.Difference(v.State); err != nil {
		return fmt.Errorf("the directory does not hold what was acknowledged: %w", err)
	}
	return nil
}

// verifyStanding compares the policy's answers with those of an index built afresh.
func (v *View) verifyStanding() error {
	fresh := prune.NewIndex(v.Policy, v.Jobs()).Standing()
	for r := range v.Jobs() {
		if got, want := v.Verdict(r), fresh.Verdict(r); got != want {
			return fmt.Errorf("%s is kept as %+v, where %+v is expected", r.ID, got, want)
		}
	}
	for _, reason := range prune.KeepReasons {
		if got, want := v.Kept(reason), fresh.Kept(reason); got != want {
			return fmt.Errorf("kept as %s: %+v, where %+v is expected", reason, got, want)
		}
	}
	if v.NextExpiry != fresh.NextExpiry || v.Unprotected != fresh.Unprotected {
		return errors.New("the next expiry, or the count of unprotected failures, does not follow from the jobs")
	}
	return nil
}

// verifyKeys compares the index of idempotency keys with the jobs and tombstones.
func (s *Store) verifyKeys() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	d := s.draft
	if d == nil { // a store that only reads has no such index
		return nil
	}
	for r := range d.Jobs() {
		if _, known := d.keys[jobKey{r.Stream, r.Key, r.Owner}]; r.Key != "" && !known {
			return fmt.Errorf("the key of %s is not known", r.ID)
		}
	}
	for key, id := range d.keys {
		if d.Job(id) == nil && d.Tombstone(id) == nil {
			return fmt.Errorf("key %q leads to %s, of which nothing is left", key.key, id)
		}
	}
	return nil
}
