package jobstore

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"jobsd/internal/disk"
	"jobsd/internal/job"
	"jobsd/internal/jobstore/snapshot"
	"jobsd/internal/prune"
	"jobsd/internal/redact"
)

// readAttempts outlasts the checkpoints of a daemon that is using the directory.
const readAttempts = 20

var errBusy = errors.New("the directory kept changing while it was read: try again")

// OpenReadOnly returns a store that shows a directory as its files hold it,
// without a pass, and refuses every write with ErrReadOnly. It changes nothing
// and needs no lock, so a daemon may be running.
func OpenReadOnly(o Options) (*Store, error) {
	s := newStore(o)
	found, err := loadLive(o.FS, o.Masker, s.Now())
	if err != nil {
		return nil, err
	}
	s.fault.Store(ErrReadOnly)
	s.publish(newDraft(found.state, s.settings).view())
	return s, nil
}

// loadLive loads a directory that a daemon may be writing. A result counts if
// no checkpoint committed meanwhile, and an error once it comes twice running.
func loadLive(fsys disk.FS, masker *redact.Masker, now time.Time) (found *loaded, err error) {
	var lastProblem string
	for range readAttempts {
		_, before, _ := readChecksummed(fsys, snapshot.LedgerFile)
		found, err = load(fsys, masker, now)
		if _, after, _ := readChecksummed(fsys, snapshot.LedgerFile); after != before {
			err = errBusy
			continue
		}
		if err == nil || err.Error() == lastProblem {
			break
		}
		lastProblem = err.Error()
	}
	return found, err
}

// Plan is what a pass would do.
type Plan struct {
	// After is the history that would be left.
	After *View
	// Remove is in id order.
	Remove []prune.Removal
}

// PlanStart returns what a start at some time, with some policy, would keep and remove.
func (v *View) PlanStart(policy prune.Policy, at time.Time) Plan {
	return v.plan(policy, at, (*draft).start)
}

// PlanReload returns what reloading some policy at some time would keep and remove.
func (v *View) PlanReload(policy prune.Policy, at time.Time) Plan {
	return v.plan(policy, at, func(d *draft) { d.adoptPolicy(OnReload) })
}

func (v *View) plan(policy prune.Policy, at time.Time, change func(*draft)) Plan {
	d := newDraft(v.Copy(), &Settings{Policy: policy, Masker: v.Masker})
	d.at = prune.Moment{Now: job.InstantOf(at)}
	change(d)
	removals := d.conclude()
	slices.SortFunc(removals, func(a, b prune.Removal) int { return cmp.Compare(a.Job.ID, b.Job.ID) })
	return Plan{After: d.view(), Remove: removals}
}
