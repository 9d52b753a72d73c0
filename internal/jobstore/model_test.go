package jobstore_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"jobsd/internal/job"
	"jobsd/internal/jobstore/history"
	"jobsd/internal/jobstore/storetest"
	"jobsd/internal/prune"
	"jobsd/internal/prune/prunetest"
)

// modelled is a store beside a naive model of it.
type modelled struct {
	*storetest.Store
	t    *testing.T
	dice *rand.Rand
	// all has every job ever made, as it last was; fates says which are retained.
	all   map[job.ID]prunetest.Job
	fates map[job.ID]prune.Reason
	// guessed are the jobs that a restart interrupted.
	guessed map[job.ID]bool
}

func TestRandomHistoriesAgreeWithTheNaiveModel(t *testing.T) {
	for seed := range uint64(60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			m := &modelled{
				t: t, dice: rand.New(rand.NewPCG(seed, 2)),
				all: map[job.ID]prunetest.Job{}, fates: map[job.ID]prune.Reason{}, guessed: map[job.ID]bool{},
			}
			m.Store = storetest.Open(t, storetest.WithPolicy(m.newPolicy))
			for range 80 {
				if passed := m.step(); passed {
					maps.Copy(m.fates, prunetest.Pass(m.retained(), &m.Options.Policy, m.Now()))
				}
				m.compare()
			}
		})
	}
}

func (m *modelled) newPolicy(p *prune.Policy) {
	*p = prunetest.RandomPolicy(m.dice, 25)
	// The model knows no sizes and no silences; the pruner's own test covers max_bytes.
	p.MaxBytes, p.AbandonAfter = 1<<30, job.MaxLease
}

func (m *modelled) retained() (jobs []prunetest.Job) {
	for _, id := range slices.Sorted(maps.Keys(m.all)) {
		if !slices.Contains(prune.RemovalReasons, m.fates[id]) {
			jobs = append(jobs, m.all[id])
		}
	}
	return jobs
}

// step makes one random move in both, and says whether it runs a pass.
func (m *modelled) step() (passed bool) {
	var some prunetest.Job
	if jobs := m.retained(); len(jobs) > 0 {
		some = prunetest.Pick(m.dice, jobs...)
	}
	switch move := m.dice.IntN(16); {
	case move < 7 || some.ID == 0:
		j := prunetest.Job{ID: job.ID(len(m.all) + 1), Stream: prunetest.Pick(m.dice, prunetest.Streams...), Status: prunetest.Pick(m.dice, job.Statuses...)}
		report := job.Report{Stream: j.Stream, Change: job.Change{Status: j.Status}}
		if j.Status.Finished() {
			j.Finished = m.Now().Add(-time.Duration(m.dice.IntN(3)*m.dice.IntN(20)) * time.Hour)
			report.FinishedAt = j.Finished
		}
		m.Report(report)
		m.all[j.ID], m.fates[j.ID] = j, prune.Active
		return j.Status.Finished()
	case move < 10 && (some.Status.Active() || m.guessed[some.ID]):
		some.Status, some.Finished, m.guessed[some.ID] = prunetest.Pick(m.dice, job.FinishedStatuses...), m.Now(), false
		finishJob(m.t, m.Store, some.ID, some.Status)
		m.all[some.ID] = some
		return true
	case move == 10:
		some.Pinned = !some.Pinned
		_, err := m.Pin(some.ID, some.Pinned)
		storetest.Must(m.t, err)
		m.all[some.ID] = some
		return some.Status.Finished()
	case move == 11:
		reloadPolicy(m.t, m.Store, m.newPolicy)
		return true
	case move == 12:
		prunetest.Pick(m.dice, m.Restart, m.Crash)()
		for _, j := range m.retained() {
			if j.Status.Active() {
				j.Status, j.Finished, m.guessed[j.ID] = job.Interrupted, m.Now(), true
				m.all[j.ID] = j
			}
		}
		return true
	case move == 13:
		storetest.Must(m.t, m.Tick())
		return true
	default:
		m.Clock.Add(time.Duration(m.dice.IntN(12)) * time.Hour)
		return false
	}
}

func (m *modelled) compare() {
	m.t.Helper()
	for id, want := range m.fates {
		if got := fateOf(m.t, m.Store, id); got != want {
			m.t.Fatalf("%s is %s, and the model says %s", id, got, want)
		}
	}
	for _, name := range prunetest.Streams {
		if stream := m.View().Stream(name); stream != nil && stream.Outcomes != m.summary(name) {
			m.t.Fatalf("%s has the summary %+v, and the model says %+v", name, stream.Outcomes, m.summary(name))
		}
	}
}

func (m *modelled) summary(stream string) (o history.Outcomes) {
	for _, j := range slices.SortedFunc(maps.Values(m.all), func(a, b prunetest.Job) int {
		return cmp.Or(a.Finished.Compare(b.Finished), cmp.Compare(a.ID, b.ID))
	}) {
		if j.Stream != stream || j.Status.Active() {
			continue
		}
		if o.Last = (job.Outcome{ID: j.ID, Status: j.Status, At: job.InstantOf(j.Finished)}); j.Status == job.Succeeded {
			o.LastSuccess, o.Streak = o.Last, 0
		} else if j.Status.Failure() {
			o.LastFailure, o.Streak = o.Last, o.Streak+1
		}
	}
	return o
}
