package prune_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"jobsd/internal/job"
	"jobsd/internal/prune"
	"jobsd/internal/prune/prunetest"
)

var noon = time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)

const year = 365 * 24 * time.Hour

// jobs numbers the jobs of a test from 1, in the order in which they are added.
type jobs []*job.Record

func (js *jobs) add(stream string, status job.Status, age time.Duration, change ...func(*job.Job)) {
	j := job.Job{ID: job.ID(len(*js) + 1), Stream: stream, Status: status, FinishedAt: noon.Add(-age)}
	for _, c := range change {
		c(&j)
	}
	*js = append(*js, job.NewRecord(j, 1))
}

func pinned(j *job.Job) { j.Pinned = true }

func padded(size int) func(*job.Job) { return func(j *job.Job) { j.Error = strings.Repeat("x", size) } }

// pass returns every job's reason, and the removed jobs in order.
func (js jobs) pass(policy prune.Policy) (fates map[job.ID]prune.Reason, removed []job.ID, after prune.Standing) {
	// Half come at once, as at a start, and half one by one.
	index := prune.NewIndex(&policy, slices.Values(js[:len(js)/2]))
	for _, r := range js[len(js)/2:] {
		index.Add(r)
	}
	fates = make(map[job.ID]prune.Reason)
	for _, removal := range index.Pass(prune.Moment{Now: job.InstantOf(noon)}) {
		fates[removal.Job.ID], removed = removal.Reason, append(removed, removal.Job.ID)
	}
	after = index.Standing()
	for _, r := range js {
		if fates[r.ID] == "" {
			fates[r.ID] = after.Verdict(r).Reason
		}
	}
	return fates, removed, after
}

func (js jobs) expect(t *testing.T, policy prune.Policy, want ...prune.Reason) {
	t.Helper()
	fates, _, _ := js.pass(policy)
	var got []prune.Reason
	for _, r := range js {
		got = append(got, fates[r.ID])
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("reasons (-want +got):\n%s", diff)
	}
}

func TestEveryCombinationOfForeverAndFiniteTTLs(t *testing.T) {
	for combination := range 1 << len(job.FinishedStatuses) {
		policy := prune.Default()
		var js jobs
		var want []prune.Reason
		for i, status := range job.FinishedStatuses {
			js.add("s", status, 20*year)
			js.add("s", status, time.Hour)
			if combination&(1<<i) != 0 {
				policy.TTL[status] = prune.Forever
				want = append(want, prune.KeptForever, prune.KeptForever)
			} else {
				want = append(want, prune.Expired, prune.WithinTTL)
			}
		}
		js.add("s", job.Failed, 0)
		js.expect(t, policy, append(want, prune.LatestFailure)...)
	}
}

func TestFirstRuleThatNamesTheStatusWins(t *testing.T) {
	policy := prune.Default()
	policy.Streams = []prune.StreamRule{
		{Match: "backup/*", TTL: job.ByStatus[prune.TTL]{job.Skipped: prune.Forever}},
		{Match: "*", TTL: job.ByStatus[prune.TTL]{job.Skipped: prune.After(time.Minute), job.Succeeded: prune.After(time.Minute)}},
	}
	var js jobs
	js.add("backup/db/main", job.Skipped, time.Hour)
	js.add("backup/db/main", job.Succeeded, time.Hour)
	js.add("old/backup/db", job.Skipped, time.Hour)
	js.add("backup/db/main", job.Superseded, time.Hour)
	js.expect(t, policy, prune.KeptForever, prune.Expired, prune.Expired, prune.WithinTTL)
}

func TestMatchStream(t *testing.T) {
	for _, c := range []struct {
		match, stream string
		want          bool
	}{
		{"a", "a", true}, {"a", "ab", false}, {"*", "a/b", true}, {"a*", "a", true}, {"a*a", "a", false},
		{"a*b*c", "a/c/b/c", true}, {"a*b*c", "acb", false}, {"*ab*ab", "abab", true}, {"*ab*ab", "ab", false},
		{"a?", "ab", false}, {"[a]", "[a]", true}, {"a**b", "ab", true},
	} {
		if got := prune.MatchStream(c.match, c.stream); got != c.want {
			t.Errorf("MatchStream(%q, %q) = %v", c.match, c.stream, got)
		}
	}
}

func TestLatestFailuresAreProtected(t *testing.T) {
	var js jobs
	js.add("a", job.Failed, 5*year)
	js.add("a", job.Failed, 4*year)
	js.add("a", job.Interrupted, 3*year)
	js.add("a", job.Interrupted, 2*year)
	js.add("a", job.Succeeded, time.Hour)
	js.add("b", job.Interrupted, 7*year)
	js.add("b", job.Failed, 6*year)
	js.add("c", job.Cancelled, year)
	policy := prune.Default()
	js.expect(t, policy, prune.Expired, prune.LatestFailure, prune.Expired, prune.LatestFailure, prune.WithinTTL,
		prune.Expired, prune.LatestFailure, prune.Expired)

	// An old failed job has a better claim than a newer interrupted one.
	policy.MaxProtected = 2
	js.expect(t, policy, prune.Expired, prune.LatestFailure, prune.Expired, prune.Expired, prune.WithinTTL,
		prune.Expired, prune.LatestFailure, prune.Expired)
}

func TestPinnedFailuresCountTowardsMaxProtected(t *testing.T) {
	var js jobs
	js.add("a", job.Failed, 2*time.Hour)
	js.add("b", job.Failed, time.Hour, pinned)
	policy := prune.Default()
	policy.MaxProtected = 1
	js.expect(t, policy, prune.WithinTTL, prune.Pinned)
	if _, _, after := js.pass(policy); after.Unprotected != 1 {
		t.Errorf("Unprotected = %d, want 1", after.Unprotected)
	}
}

func TestCapsEvictTierByTier(t *testing.T) {
	policy := prune.Default()
	policy.TTL[job.Skipped], policy.MaxJobs = prune.Forever, 1
	var js jobs
	js.add("a", job.Succeeded, 9*year, pinned)
	js.add("a", job.Succeeded, 8*year, pinned)
	js.add("b", job.Failed, 7*year)
	js.add("a", job.Skipped, 6*year)
	js.add("a", job.Cancelled, 2*time.Hour)
	js.add("a", job.Succeeded, time.Hour)
	js.add("a", job.Running, 10*year)
	if _, removed, _ := js.pass(policy); !slices.Equal(removed, []job.ID{6, 5, 4, 3, 1}) {
		t.Errorf("removed %v", removed)
	}
}

func TestAFloodEvictsItsOwnJobsFirst(t *testing.T) {
	for reason, limit := range map[prune.Reason]func(*prune.Policy){
		prune.OverJobs:  func(p *prune.Policy) { p.MaxJobs = 150 },
		prune.OverBytes: func(p *prune.Policy) { p.MaxBytes = 150_000 },
	} {
		var js jobs
		js.add("nightly", job.Succeeded, 48*time.Hour)
		for range 200 {
			js.add("flood", job.Succeeded, time.Minute, padded(1000))
		}
		policy := prune.Default()
		limit(&policy)
		if fates, removed, _ := js.pass(policy); fates[1] != prune.WithinTTL || removed[0] != 2 || fates[2] != reason {
			t.Errorf("%s: the nightly job is %s, and %s went first, as %s", reason, fates[1], removed[0], fates[removed[0]])
		}
	}
}

func TestCrowdedWarnsBeforeAnythingExemptIsLost(t *testing.T) {
	policy := prune.Default()
	policy.MaxJobs = 10
	var js jobs
	for held := 1; held <= 10; held++ {
		js.add(fmt.Sprint(held), job.Failed, year)
		if _, removed, after := js.pass(policy); len(removed) > 0 || slices.Contains(after.Crowded(), prune.OverJobs) != (held >= 8) {
			t.Errorf("with %d of 10: removed %v, crowded %v", held, removed, after.Crowded())
		}
	}
}

func TestHoldingAgeLeavesOnlyTheCaps(t *testing.T) {
	policy := prune.Default()
	policy.MaxJobs = 1
	var js jobs
	js.add("a", job.Succeeded, 2*year)
	js.add("a", job.Succeeded, year)
	index := prune.NewIndex(&policy, slices.Values(js))
	if got := index.Pass(prune.Moment{Now: job.InstantOf(noon), HoldAge: true}); len(got) != 1 || got[0].Reason != prune.OverJobs {
		t.Errorf("removed %+v", got)
	}
}

func TestPassAgreesWithTheNaiveModelInAnyOrder(t *testing.T) {
	seen := make(map[prune.Reason]bool)
	for seed := range uint64(400) {
		dice := rand.New(rand.NewPCG(seed, 1))
		// Every so often, a history large enough to have noisy streams.
		size, streams, statuses := 1+dice.IntN(40), prunetest.Streams, job.Statuses
		if seed%20 == 0 {
			size, streams, statuses = 400, streams[2:], slices.Concat(slices.Repeat([]job.Status{job.Succeeded}, 40), statuses)
		}
		policy := prunetest.RandomPolicy(dice, size)
		var js jobs
		var plain []prunetest.Job
		for i := range size {
			age := time.Duration(dice.IntN(1+2000/(size+20))) * time.Hour
			js.add(prunetest.Pick(dice, streams...), prunetest.Pick(dice, statuses...), age, padded(dice.IntN(200)),
				func(j *job.Job) { j.Pinned = dice.IntN(12) == 0 })
			plain = append(plain, prunetest.JobOf(js[i]))
		}
		want := prunetest.Pass(plain, &policy, noon)
		for range 2 {
			dice.Shuffle(len(js), func(i, j int) { js[i], js[j] = js[j], js[i] })
			if got, _, _ := js.pass(policy); !cmp.Equal(want, got) {
				t.Fatalf("seed %d (-model +pruner):\n%s", seed, cmp.Diff(want, got))
			}
		}
		for _, reason := range want {
			seen[reason] = true
		}
	}
	if len(seen) != len(prune.KeepReasons)+3 {
		t.Errorf("the histories reached only the reasons %v", seen)
	}
}
