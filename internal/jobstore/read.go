package jobstore

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"time"

	"jobsd/internal/disk"
	"jobsd/internal/job"
	"jobsd/internal/jobstore/journal"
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
// no checkpoint committed while the files were read, and an error once it comes twice running.
func loadLive(fsys disk.FS, masker *redact.Masker, now time.Time) (*loaded, error) {
	var lastProblem string
	for range readAttempts {
		im, err := readImage(fsys)
		if err != nil {
			return nil, err
		}
		ledger, err := readStored(fsys, snapshot.LedgerFile)
		if err != nil {
			return nil, err
		}
		if ledger.checksum != im.ledger.checksum {
			continue
		}
		found, err := im.load(fsys, masker, now)
		if err == nil || err.Error() == lastProblem {
			return found, err
		}
		lastProblem = err.Error()
	}
	return nil, errBusy
}

// Files returns the jobs.json and the ledger of a stopped directory that holds the view's history.
func (v *View) Files() (jobs, ledger []byte, err error) {
	out := bytes.NewBuffer(make([]byte, 0, v.Bytes+bytes.MinRead))
	checksum, err := snapshot.Write(out, v.Jobs())
	if err != nil {
		return nil, nil, err
	}
	stopped := snapshot.Ledger{Journal: journal.Position{Segment: firstSegment + 1}, Stopped: true, Snapshot: checksum, Ledger: v.Ledger()}
	ledger, err = stopped.Encode()
	return out.Bytes(), ledger, err
}

// Plan is what a start would do.
type Plan struct {
	// After is the history that would be left.
	After *View
	// Remove is in id order.
	Remove []prune.Removal
}

// PlanStart returns what a start at some time, with some policy, would keep and remove.
func (v *View) PlanStart(policy prune.Policy, at time.Time) Plan {
	d := newDraft(v.Copy(), &Settings{Policy: policy, Masker: v.Masker})
	d.at = prune.Moment{Now: job.InstantOf(at)}
	d.start()
	removals := d.conclude()
	slices.SortFunc(removals, func(a, b prune.Removal) int { return cmp.Compare(a.Job.ID, b.Job.ID) })
	return Plan{After: d.view(), Remove: removals}
}
