package history_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"jobsd/internal/job"
	"jobsd/internal/jobstore/history"
	"jobsd/internal/prune/prunetest"
)

var epoch = time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)

func randomHour(dice *rand.Rand) time.Time {
	return epoch.Add(time.Duration(dice.IntN(30)) * time.Hour)
}

func randomJob(dice *rand.Rand, id job.ID) job.Job {
	j := job.Job{
		ID: id, Stream: prunetest.Pick(dice, prunetest.Streams...), Status: prunetest.Pick(dice, job.Statuses...),
		Worker: prunetest.Pick(dice, "", "w1", "w2"), Error: prunetest.Pick(dice, "", "Disk FULL"), CreatedAt: randomHour(dice),
		Labels: map[string]string{"env": prunetest.Pick(dice, "prod", "production")},
	}
	if j.Status.Finished() {
		j.FinishedAt = j.CreatedAt.Add(time.Duration(dice.IntN(5)) * time.Hour)
	}
	return j
}

func randomFilter(dice *rand.Rand) history.Filter {
	return history.Filter{
		Statuses: prunetest.Pick(dice, nil, nil, job.ActiveStatuses, []job.Status{job.Failed}, []job.Status{job.Cancelled, job.Succeeded}),
		Streams:  prunetest.Pick(dice, nil, nil, []string{"mail"}, []string{"backup/*"}, []string{"mail", "sync/a"}),
		Worker:   prunetest.Pick(dice, "", "", "w1"), Text: prunetest.Pick(dice, "", "", "k fu"),
		Labels: prunetest.Pick(dice, nil, nil, []string{"env=prod"}),
		Since:  prunetest.Pick(dice, 0, job.InstantOf(randomHour(dice))), Until: prunetest.Pick(dice, 0, job.InstantOf(randomHour(dice))),
	}
}

func plainlyMatches(f history.Filter, j job.Job) bool {
	return (f.Statuses == nil || slices.Contains(f.Statuses, j.Status)) &&
		(f.Streams == nil || slices.ContainsFunc(f.Streams, func(s string) bool { return strings.HasPrefix(j.Stream, strings.TrimSuffix(s, "*")) })) &&
		(f.Worker == "" || j.Worker == f.Worker) && (f.Text == "" || j.Error != "") && (f.Labels == nil || j.Labels["env"] == "prod") &&
		(j.Status.Active() || job.InstantOf(j.FinishedAt) >= f.Since) && (f.Until == 0 || job.InstantOf(j.CreatedAt) <= f.Until)
}

func TestPagesAndCountsAgreeWithAPlainScan(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 3))
	state, jobs := history.New(), make([]job.Job, 400)
	for i := range jobs {
		jobs[i] = randomJob(dice, job.ID(i+1))
		state.Put(job.NewRecord(jobs[i], 1))
	}
	// What is added to a copy must not show in the original.
	state.Copy().Put(job.NewRecord(randomJob(dice, 999), 1))
	slices.SortStableFunc(jobs, func(a, b job.Job) int { return a.CreatedAt.Compare(b.CreatedAt) })
	slices.Reverse(jobs)

	for range 500 {
		filter, limit := randomFilter(dice), 1+dice.IntN(40)
		var want, got []job.ID
		for _, j := range jobs {
			if plainlyMatches(filter, j) {
				want = append(want, j.ID)
			}
		}
		for cursor, more := (history.Cursor{}), true; more; {
			var page []*job.Record
			page, more = state.List(filter, cursor, limit)
			for _, r := range page {
				got, cursor = append(got, r.ID), history.CursorOf(r)
			}
		}
		statuses := filter.Statuses
		if statuses == nil {
			statuses = job.Statuses
		}
		if count := job.Sum(state.Count(filter), statuses); !slices.Equal(got, want) || count != len(want) {
			t.Fatalf("%+v lists %v and counts %d, want %v", filter, got, count, want)
		}
	}

	if want := slices.MinFunc(slices.Collect(state.Jobs()), job.CompareAge); state.Oldest() != want {
		t.Errorf("the oldest is %s, want %s", state.Oldest().ID, want.ID)
	}
	mail := slices.DeleteFunc(jobs, func(j job.Job) bool { return j.Stream != "mail" })
	if previous, next := state.Neighbours(state.Job(mail[1].ID)); previous.ID != mail[2].ID || next.ID != mail[0].ID {
		t.Errorf("the neighbours are %s and %s", previous.ID, next.ID)
	}
}
