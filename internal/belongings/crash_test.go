package belongings

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"jobsd/internal/config"
	"jobsd/internal/disk/disktest"
	"jobsd/internal/job"
	"jobsd/internal/jobstore"
	"jobsd/internal/jobstore/storetest"
	"jobsd/internal/prune"
)

// wantTidy checks that the disk, the archive, the totals and the store agree, and that nothing is left to do.
func (r *rig) wantTidy() {
	r.t.Helper()
	view, files, copies := r.store.View(), r.jobs.Disk().Files(), r.archived()
	want := Status{Archive: "dir"}
	for record := range view.Jobs() {
		name := fmt.Sprintf("%s.%s.jsonl", record.ID, record.Log.Name)
		if content, local := files["logs/"+name]; local && !record.Log.Evicted {
			delete(files, "logs/"+name)
			want.Logs, want.LogBytes = want.Logs+min(1, len(content)), want.LogBytes+int64(len(content))
		}
		if i := slices.Index(copies, name+".gz"); i >= 0 {
			copies = slices.Delete(copies, i, i+1)
		} else if record.Log.Archived {
			r.t.Errorf("%s has no copy", record.ID)
		}
		for _, id := range record.Inputs {
			if input, known := view.Input(id); !known || input.Marked {
				r.t.Errorf("%s links to nothing", record.ID)
			}
		}
	}
	for input := range view.Inputs("") {
		equal(r.t, "the blob's hash", hashOf(string(files["inputs/"+input.ID])), input.ID)
		delete(files, "inputs/"+input.ID)
	}
	for name := range files {
		if strings.HasPrefix(name, "logs/") || strings.HasPrefix(name, "inputs/") {
			copies = append(copies, name)
		}
	}
	if len(copies) > 0 {
		r.t.Errorf("orphans: %v", copies)
	}
	got := r.Status()
	equal(r.t, "status", got, want)
	equal(r.t, "within the cap", got.LogBytes <= view.Policy.MaxLogBytes, true)
}

// story takes logs and input files through every step that they have, and stops at the first refusal.
type story struct {
	*rig
	// acknowledged counts the lines of each job that a reporter was promised.
	acknowledged map[job.ID]int64
}

// numbered appends the lines from one number up to another.
func (s *story) numbered(id job.ID, from, to int64) error {
	batch := output()
	for n := from; n < to; n++ {
		batch.Lines = append(batch.Lines, output(strconv.FormatInt(n, 10)+" "+strings.Repeat(".", 440)).Lines...)
	}
	batch.From = &from
	_, err := s.Append(s.t.Context(), id, 0, batch)
	if err == nil {
		s.acknowledged[id] = max(s.acknowledged[id], to)
	}
	return err
}

func (s *story) tell() {
	create := func(status job.Status, inputs ...string) error {
		_, err := s.jobs.Create(job.Report{Stream: "a", Inputs: inputs, Change: job.Change{Status: status}}, 0)
		return err
	}
	upload := func(content string) error {
		_, err := s.PutInput(fileOf(content))
		return err
	}
	for _, step := range []func() error{
		func() error { return upload("used") },
		func() error { return upload("unused") },
		func() error { return create(job.Failed, hashOf("used")) },
		func() error { return s.numbered(1, 0, 3) },
		func() error { return s.numbered(1, 2, 12) }, // is cut
		func() error { return create(job.Succeeded) },
		func() error { return s.numbered(2, 0, 7) },   // evicts the first
		func() error { return s.numbered(1, 12, 13) }, // brings it back, and evicts the second
		func() error { s.jobs.Clock.Add(4 * day); return s.jobs.Tick() },
	} {
		if step() != nil {
			return
		}
		s.Tick()
		s.settle()
	}
}

// wantNothingLost has the first job's reporter repeat itself and go on, as it would after a fault.
func (s *story) wantNothingLost() {
	s.t.Helper()
	s.Tick()
	s.settle()
	if s.store.View().Job(1) != nil {
		_, total, err := s.Tail(s.t.Context(), 1, 1)
		must(s.t, err)
		equal(s.t, "acknowledged lines are kept", total >= s.acknowledged[1], true)
		must(s.t, s.numbered(1, s.acknowledged[1], 14))
		s.settle()
		lines, total, err := s.Tail(s.t.Context(), 1, 99)
		must(s.t, err)
		var next int64
		for _, line := range lines {
			if line.Cut == 0 && line.Line != strconv.FormatInt(next, 10)+" "+strings.Repeat(".", 440) {
				s.t.Fatalf("line %d is %.20q", next, line.Line)
			}
			next += max(1, line.Cut)
		}
		equal(s.t, "lines", []int64{next, total, lines[0].Cut}, []int64{14, 14, 0})
	}
	s.wantTidy()
}

// atEachCall tells the story once for each call that changes the disk, and has strike decide that call and the later ones.
func atEachCall(t *testing.T, strike func(s *story, first bool) error, afterwards func(*story)) {
	t.Helper()
	for n, struck := int64(1), true; struck && !t.Failed(); n++ {
		t.Run(strconv.FormatInt(n, 10), func(t *testing.T) {
			s := &story{acknowledged: make(map[job.ID]int64), rig: newRig(t, inDir(t), storetest.WithPolicy(func(p *prune.Policy) {
				p.MaxJobLogBytes, p.MaxLogBytes = 4096, 5000
			}))}
			var calls atomic.Int64
			s.jobs.Disk().Intercept(func(c disktest.Call) error {
				if c.Reads() || c.Kind == disktest.Close || calls.Add(1) < n {
					return nil
				}
				return strike(s, calls.Load() == n)
			})
			s.tell()
			s.mend()
			if struck = calls.Load() >= n; struck {
				afterwards(s)
			} else {
				equal(t, "the story's end", []bool{s.state(1).Archived, s.has("used"), s.has("unused")}, []bool{true, true, false})
			}
			s.wantNothingLost()
		})
	}
}

func TestACrashAtAnyStepLeavesNoOrphanAndNoDanglingLink(t *testing.T) {
	luck := rand.New(rand.NewPCG(1, 2))
	for name, crash := range map[string]func(*disktest.Disk) *disktest.Disk{
		"kill":       (*disktest.Disk).AfterKill,
		"power loss": func(d *disktest.Disk) *disktest.Disk { return d.AfterPowerLoss(nil) },
		"torn":       func(d *disktest.Disk) *disktest.Disk { return d.AfterPowerLoss(luck) },
	} {
		t.Run(name, func(t *testing.T) {
			var left *disktest.Disk
			atEachCall(t, func(s *story, first bool) error {
				if first {
					left = crash(s.jobs.Disk())
				}
				return errors.New("the process is dead")
			}, func(s *story) {
				var err error
				s.jobs.Options.FS = left
				s.jobs.Store, err = jobstore.Open(s.jobs.Options)
				must(s.t, err)
				s.reopen()
			})
		})
	}
}

func TestAFailureOfAnyStepIsMadeGoodWithoutARestart(t *testing.T) {
	atEachCall(t, func(_ *story, first bool) error {
		if first {
			return syscall.EIO
		}
		return nil
	}, func(s *story) { s.jobs.Pulse() })
}

func TestARetryThatFindsItsLinesStillSyncsThem(t *testing.T) {
	s := &story{rig: newRig(t, config.Archive{}), acknowledged: make(map[job.ID]int64)}
	id := s.jobs.Add("a", job.Failed).ID
	// This leaves the lines in the cache alone, as a kill before the sync does.
	s.fail(disktest.Sync, "logs", disktest.ErrSkip)
	must(t, s.numbered(id, 0, 3))
	s.mend()
	s.reopen()
	must(t, s.numbered(id, 0, 3))
	s.crash()
	_, total, err := s.Tail(t.Context(), id, 1)
	must(t, err)
	equal(t, "lines", total, 3)
}
