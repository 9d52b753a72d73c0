package jobstore_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/benbjohnson/clock"
	"github.com/cespare/xxhash/v2"

	"jobsd/internal/disk/disktest"
	"jobsd/internal/job"
	"jobsd/internal/jobstore"
	"jobsd/internal/jobstore/history"
	"jobsd/internal/jobstore/storetest"
)

// crashRun runs a workload, and notes before each file operation what a crash there must leave.
type crashRun struct {
	*storetest.Store
	t    *testing.T
	disk *disktest.Disk

	mu sync.Mutex
	// shown is each history that readers were shown, as a start would leave it.
	shown   []*history.State
	current *jobstore.Store
	seen    *jobstore.View
	points  []crashPoint
	promise crashPromise
	// meddle may fail a call, or write while a checkpoint is under way.
	meddle, skip func(disktest.Call) error
}

// crashPromise is what holds at a point besides its history.
type crashPromise struct {
	// issued is the highest id that a writer was told of.
	issued job.ID
	// inDoubt says that a write failed. It may be on the disk, although nobody was shown it.
	inDoubt bool
	// kept must be the content of some file, and erased must be in none.
	kept, erased []byte
}

type crashPoint struct {
	crashPromise
	before disktest.Call
	disk   *disktest.Disk
	// shown is the index of the history that was acknowledged. The next may be on its way.
	shown int
}

// recoveryOptions keep everything, so that no pass hides a job that came back.
func recoveryOptions(d *disktest.Disk) jobstore.Options {
	return jobstore.Options{FS: d, Clock: recoveryClock, Settings: recoverySettings, DefaultsMeant: true}
}

var (
	recoverySettings = storetest.Defaults()
	recoveryClock    = func() clock.Clock {
		mock := clock.NewMock()
		mock.Set(storetest.Start)
		return mock
	}()
)

// start opens the store on the run's disk, which so far holds what was acknowledged.
func (r *crashRun) start(options ...storetest.Option) {
	before, err := jobstore.OpenReadOnly(recoveryOptions(r.disk))
	storetest.Must(r.t, err)
	r.note(before.View())
	r.disk.Intercept(func(c disktest.Call) error {
		if c.Reads() || c.Kind == disktest.Close {
			return nil
		}
		r.mark(c)
		for _, hook := range [...]func(disktest.Call) error{r.skip, r.meddle} {
			if hook != nil {
				if err := hook(c); err != nil {
					return err
				}
			}
		}
		return nil
	})
	r.Store = storetest.Open(r.t, append(options, storetest.WithFS(r.disk))...)
	r.follow()
}

func (r *crashRun) restart() {
	r.Restart()
	r.follow()
}

func (r *crashRun) follow() {
	r.current = r.Store.Store
	r.acknowledged(0, nil)
}

func (r *crashRun) note(v *jobstore.View) {
	if v == r.seen {
		return
	}
	r.seen = v
	started := v.PlanStart(recoverySettings.Policy, storetest.Start).After.State
	if len(r.shown) == 0 || started.Difference(r.shown[len(r.shown)-1]) != nil {
		r.shown = append(r.shown, started)
	}
}

func (r *crashRun) mark(before disktest.Call) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.current != nil {
		r.note(r.current.View())
	}
	r.points = append(r.points, crashPoint{r.promise, before, r.disk.AfterKill(), len(r.shown) - 1})
}

// acknowledged is a writer's word that a write returned.
func (r *crashRun) acknowledged(id job.ID, err error) job.ID {
	if err != nil {
		r.t.Errorf("the workload failed: %v", err)
	}
	r.mu.Lock()
	r.promise.issued = max(r.promise.issued, id)
	r.mu.Unlock()
	r.mark(disktest.Call{Kind: "reply"})
	return id
}

func (r *crashRun) wrote(w jobstore.Written, err error) job.ID {
	if err != nil {
		return r.acknowledged(0, err)
	}
	return r.acknowledged(w.ID, nil)
}

func (r *crashRun) did(err error) { r.acknowledged(0, err) }

// crashExplorer recovers from the crashes that a run's points allow.
type crashExplorer struct {
	luck *rand.Rand
	// tries is how many power losses are drawn at each point.
	tries int
	// Recovery is crashed again after every kill, and after one power loss in again. Zero is never.
	again int
	skip  func(disktest.Call) error
	// states has the distinct states that were recovered from, and nested counts those left by a second crash.
	states map[[2]uint64]bool
	nested int
}

func (x *crashExplorer) explore(r *crashRun) error {
	for i, p := range r.points {
		if err := x.crashAt(p, r.shown[p.shown:min(p.shown+2, len(r.shown))], x.tries, false); err != nil {
			return fmt.Errorf("crash %d of %d, before %s %s: %w", i, len(r.points), p.before.Kind, p.before.Name, err)
		}
	}
	return nil
}

func (x *crashExplorer) crashAt(p crashPoint, allowed []*history.State, tries int, nested bool) error {
	for try := range tries + 2 {
		var d *disktest.Disk
		again := !nested && x.again > 0 && x.luck.IntN(x.again) == 0
		switch try {
		case 0:
			d, again = p.disk.AfterKill(), !nested && x.again > 0
		case 1:
			d = p.disk.AfterPowerLoss(nil)
		default:
			d = p.disk.AfterPowerLoss(x.luck)
		}
		files := d.Files(jobstore.ReserveFile)
		if err := p.holdsIn(files); err != nil {
			return err
		}
		key := [2]uint64{fingerprintFiles(files), uint64(p.shown)<<8 | uint64(len(allowed))}
		if known := x.states[key]; known && !again {
			continue
		} else if !known && nested {
			x.nested++
		}
		x.states[key] = true
		if err := x.recoverFrom(d, p, allowed, again); err != nil {
			return fmt.Errorf("with files %v: %w", slices.Sorted(maps.Keys(files)), err)
		}
	}
	return nil
}

func (x *crashExplorer) recoverFrom(d *disktest.Disk, p crashPoint, allowed []*history.State, again bool) error {
	var during []crashPoint
	d.Intercept(func(c disktest.Call) error {
		if again && !c.Reads() && c.Kind != disktest.Close && c.Name != jobstore.ReserveFile {
			during = append(during, crashPoint{p.crashPromise, c, d.AfterKill(), p.shown})
		}
		if x.skip != nil {
			return x.skip(c)
		}
		return nil
	})
	s, err := jobstore.Open(recoveryOptions(d))
	if err != nil {
		return err
	}
	if fault := s.Health(); fault != nil {
		return fault.Err
	}
	recovered := s.View().State
	if err := errors.Join(recovered.Verify(), p.accepts(recovered, allowed)); err != nil || !again {
		return err
	}
	for _, second := range during {
		if err := x.crashAt(second, allowed, 1, true); err != nil {
			return fmt.Errorf("and again before %s %s: %w", second.before.Kind, second.before.Name, err)
		}
	}
	// What the start showed is acknowledged from now on, and so is the next write.
	next, err := s.Create(job.Report{Stream: "after", Change: job.Change{Status: job.Succeeded}}, 0)
	if err != nil {
		return err
	}
	if next.ID != recovered.LastID+1 {
		return fmt.Errorf("the job after %s is %s", recovered.LastID, next.ID)
	}
	reread, err := jobstore.OpenReadOnly(recoveryOptions(d.AfterPowerLoss(x.luck)))
	if err != nil {
		return err
	}
	return reread.View().Difference(next.View.State)
}

func (p crashPromise) holdsIn(files map[string][]byte) error {
	found := p.kept == nil
	for name, content := range files {
		if found = found || bytes.Equal(content, p.kept); p.erased != nil && bytes.Contains(content, p.erased) {
			return fmt.Errorf("%s holds a job that was forgotten", name)
		}
	}
	if !found {
		return errors.New("the original jobs.json is nowhere")
	}
	return nil
}

func (p crashPromise) accepts(recovered *history.State, allowed []*history.State) error {
	if recovered.LastID < p.issued {
		return fmt.Errorf("%s would be issued again", p.issued)
	}
	for _, state := range allowed {
		if recovered.Difference(state) == nil {
			return nil
		}
	}
	if p.inDoubt {
		return holdsAcknowledged(recovered, allowed[0])
	}
	return recovered.Difference(allowed[0])
}

// holdsAcknowledged allows got to differ from acknowledged only by newer jobs.
func holdsAcknowledged(got, acknowledged *history.State) error {
	if got.LastID < acknowledged.LastID {
		return fmt.Errorf("the id counter went back from %d to %d", acknowledged.LastID, got.LastID)
	}
	for id := job.ID(1); id <= acknowledged.LastID; id++ {
		if a, b := got.Job(id), acknowledged.Job(id); (a == nil) != (b == nil) || a != nil && !bytes.Equal(a.Line(), b.Line()) {
			return fmt.Errorf("%s is not as it was acknowledged", id)
		}
	}
	return nil
}

// fingerprintFiles only counts temporary files, which no recovery reads.
func fingerprintFiles(files map[string][]byte) (sum uint64) {
	for name, content := range files {
		if name[0] == '.' {
			sum++
		} else {
			sum += xxhash.Sum64String(name) * (xxhash.Sum64(content) | 1)
		}
	}
	return sum
}
