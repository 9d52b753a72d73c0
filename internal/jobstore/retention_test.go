package jobstore_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"jobsd/internal/job"
	"jobsd/internal/jobstore"
	"jobsd/internal/jobstore/storetest"
	"jobsd/internal/prune"
)

// fateOf is the reason for which a job is kept or was removed.
func fateOf(t *testing.T, s *storetest.Store, id job.ID) prune.Reason {
	t.Helper()
	r, err := s.View().Find(id)
	if gone, ok := errors.AsType[*jobstore.GoneError](err); ok {
		if gone.Tombstone == nil {
			return prune.Unknown
		}
		return gone.Tombstone.Reason
	}
	storetest.Must(t, err)
	return s.View().Verdict(r).Reason
}

func wantFate(t *testing.T, s *storetest.Store, id job.ID, want prune.Reason) {
	t.Helper()
	if got := fateOf(t, s, id); got != want {
		t.Errorf("%s is %s, want %s", id, got, want)
	}
}

func reloadPolicy(t *testing.T, s *storetest.Store, change func(*prune.Policy)) {
	t.Helper()
	change(&s.Options.Policy)
	storetest.Must(t, s.Reload(s.Options.Settings))
}

func finishJob(t *testing.T, s *storetest.Store, id job.ID, status job.Status) {
	t.Helper()
	_, err := s.Update(id, job.Change{Status: status}, 0)
	storetest.Must(t, err)
}

func TestEachTTLBoundaryThroughEachTrigger(t *testing.T) {
	triggers := map[jobstore.Trigger]func(*testing.T, *storetest.Store){
		jobstore.OnLoad:       func(_ *testing.T, s *storetest.Store) { s.Restart() },
		jobstore.OnCompletion: func(_ *testing.T, s *storetest.Store) { s.Add("other", job.Succeeded) },
		jobstore.OnTick:       func(t *testing.T, s *storetest.Store) { storetest.Must(t, s.Tick()) },
		jobstore.OnReload:     func(t *testing.T, s *storetest.Store) { reloadPolicy(t, s, func(*prune.Policy) {}) },
	}
	const day = 24 * time.Hour
	ttls := map[job.Status]time.Duration{
		job.Succeeded: 3 * day, job.Superseded: 3 * day, job.Skipped: 3 * day,
		job.Failed: 14 * day, job.Interrupted: 14 * day, job.Cancelled: 7 * day,
	}
	for trigger, fire := range triggers {
		for status, ttl := range ttls {
			for offset, want := range map[time.Duration]prune.Reason{-1: prune.WithinTTL, 0: prune.Expired, +1: prune.Expired} {
				t.Run(fmt.Sprintf("%s/%s/%+dns", trigger, status, offset), func(t *testing.T) {
					s := storetest.Open(t)
					r := s.Add("s", status)
					s.Add("s", job.Failed) // takes the protection
					s.Clock.Add(ttl + offset)
					wantFate(t, s, r.ID, prune.WithinTTL)
					fire(t, s)
					wantFate(t, s, r.ID, want)
					if got := s.View().LastPass.Trigger; got != trigger {
						t.Errorf("the last pass was on %s", got)
					}
				})
			}
		}
	}
}

func TestALongJobIsKeptForItsTTLAfterItEnds(t *testing.T) {
	s := storetest.Open(t, storetest.WithPolicy(func(p *prune.Policy) { p.TTL[job.Succeeded] = prune.After(time.Hour) }))
	r := s.Add("s", job.Running)
	s.Clock.Add(20 * time.Hour)
	finishJob(t, s, r.ID, job.Succeeded)
	s.Clock.Add(time.Hour - 1)
	storetest.Must(t, s.Tick())
	wantFate(t, s, r.ID, prune.WithinTTL)
	s.Clock.Add(1)
	storetest.Must(t, s.Tick())
	wantFate(t, s, r.ID, prune.Expired)
}

func TestActiveJobsSurviveAnyPolicy(t *testing.T) {
	s := storetest.Open(t)
	active := []*job.Record{s.Add("s", job.Running), s.Add("s", job.Queued), s.Add("s", job.Running)}
	s.Clock.Add(time.Hour)
	reloadPolicy(t, s, func(p *prune.Policy) {
		for _, status := range job.FinishedStatuses {
			p.TTL[status] = prune.After(time.Minute)
		}
		p.MaxJobs, p.MaxBytes, p.MaxActive, p.MaxStreams = 1, 1, 1, 1
	})
	for _, r := range active {
		wantFate(t, s, r.ID, prune.Active)
	}
	_, err := s.Create(job.Report{Stream: "s"}, 0)
	if limit, ok := errors.AsType[*jobstore.LimitError](err); !ok || limit.Key != "max_active" {
		t.Errorf("a fourth active job: %v", err)
	}
	wantFate(t, s, s.Add("s", job.Failed).ID, prune.OverBytes)
}

func TestUnpinningRemovesAnOldJobInTheSameCommit(t *testing.T) {
	s := storetest.Open(t)
	r := s.Add("s", job.Succeeded)
	_, err := s.Pin(r.ID, true)
	storetest.Must(t, err)
	s.Clock.Add(1000 * time.Hour)
	s.Restart()
	wantFate(t, s, r.ID, prune.Pinned)
	_, err = s.Pin(r.ID, false)
	storetest.Must(t, err)
	s.Crash()
	if s.View().LastPass.Removed != 0 {
		t.Error("the removal waited for the next pass")
	}
	wantFate(t, s, r.ID, prune.Expired)
}

func TestAChangedPolicyAppliesToOldJobs(t *testing.T) {
	s := storetest.Open(t)
	r := s.Add("backup/db", job.Succeeded)
	reloadPolicy(t, s, func(p *prune.Policy) { p.TTL[job.Succeeded] = prune.Forever })
	s.Clock.Add(1000 * time.Hour)
	storetest.Must(t, s.Tick())
	wantFate(t, s, r.ID, prune.KeptForever)
	reloadPolicy(t, s, func(p *prune.Policy) {
		p.Streams = []prune.StreamRule{{Match: "backup/*", TTL: job.ByStatus[prune.TTL]{job.Succeeded: prune.After(time.Hour)}}}
	})
	if got, want := s.View().Tombstone(r.ID).Cause, (prune.Cause{Reason: prune.Expired, Limit: "1h", Rule: "backup/*"}); got != want {
		t.Errorf("the cause is %+v, want %+v", got, want)
	}
}

func TestIDsAreNotReusedAfterEverythingExpired(t *testing.T) {
	s := storetest.Open(t, storetest.WithPolicy(func(p *prune.Policy) { p.MaxTombstones = 1 }))
	for range 3 {
		s.Add("s", job.Succeeded)
	}
	s.Clock.Add(100 * time.Hour)
	s.Restart()
	s.Restart()
	if left, next := s.View().JobCount(), s.Add("s", job.Running).ID; left != 0 || next != 4 {
		t.Errorf("%d jobs were left, and the next is %s", left, next)
	}
	wantFate(t, s, 2, prune.Unknown)
	wantFate(t, s, 3, prune.Expired)
	if _, err := s.View().Find(5); !errors.As(err, new(*jobstore.NotFoundError)) {
		t.Errorf("an id that was never issued: %v", err)
	}
}

func TestSuccessesDoNotPushOutTheTombstonesOfFailures(t *testing.T) {
	s := storetest.Open(t, storetest.WithPolicy(func(p *prune.Policy) { p.MaxTombstones, p.MaxJobs = 2, 1 }))
	failure := s.Report(job.Report{Stream: "s", Key: "k", Change: job.Change{Status: job.Failed, ExitCode: new(3), ErrorClass: new("io")}})
	s.Add("s", job.Failed)
	for range 10 {
		s.Add("s", job.Succeeded)
	}
	s.Restart()
	if got := s.View().Tombstone(failure.ID); got == nil || got.Key != "k" || *got.ExitCode != 3 || got.ErrorClass != "io" || got.Limit != "1" {
		t.Errorf("the tombstone is %+v", got)
	}
	if routine, diagnostic := s.View().TombstoneCounts(); routine != 2 || diagnostic != 1 {
		t.Errorf("%d routine and %d diagnostic tombstones", routine, diagnostic)
	}
}

func TestEventCapKeepsTheNewestAndCountsTheRest(t *testing.T) {
	s := storetest.Open(t, storetest.WithPolicy(func(p *prune.Policy) { p.MaxEvents = 3 }))
	r := s.Add("s", job.Running)
	for i := range 7 {
		_, err := s.AddEvent(r.ID, job.Event{Message: fmt.Sprint(i)}, 0)
		storetest.Must(t, err)
	}
	check := func(first string, dropped int64) {
		t.Helper()
		events, err := s.View().Job(r.ID).Events().Decode()
		storetest.Must(t, err)
		if got := s.View().Job(r.ID).EventsDropped; events[0].Message != first || got != dropped || s.View().Totals.EventsDropped != dropped {
			t.Errorf("the first of %d events is %q, and %d were dropped", len(events), events[0].Message, got)
		}
	}
	s.Crash()
	check("4", 4)
	reloadPolicy(t, s, func(p *prune.Policy) { p.MaxEvents = 1 })
	check("6", 6)
}

func TestIdleStreamsAreForgottenPastMaxStreams(t *testing.T) {
	s := storetest.Open(t, storetest.WithPolicy(func(p *prune.Policy) {
		p.MaxStreams = 4
		p.Streams = []prune.StreamRule{{Match: "expected/*", ExpectEvery: time.Hour}}
	}))
	for _, name := range []string{"expected/a", "oldest", "newer"} {
		s.Add(name, job.Succeeded)
		s.Clock.Add(time.Minute)
	}
	s.Add("failing", job.Failed)
	s.Clock.Add(100 * time.Hour)
	s.Add("fresh", job.Succeeded)
	for name, known := range map[string]bool{"expected/a": true, "oldest": false, "newer": true, "failing": true, "fresh": true} {
		if got := s.View().Stream(name) != nil; got != known {
			t.Errorf("%s is known: %v", name, got)
		}
	}
}

func TestDefaultsAreRefusedWhereAConfigurationWasUsed(t *testing.T) {
	s := storetest.Open(t, func(o *jobstore.Options) { o.ConfigFile = "/etc/jobsd/config.yaml" })
	storetest.Must(t, s.Close())
	s.Options.ConfigFile = ""
	if _, err := jobstore.Open(s.Options); !errors.As(err, new(*jobstore.ConfigMissingError)) {
		t.Fatalf("a start without a configuration: %v", err)
	}
	s.Options.DefaultsMeant = true
	s.Restart()
	s.Options.DefaultsMeant = false
	s.Restart()
}

func TestOtherFilesInTheDirectoryKeepTheirBytes(t *testing.T) {
	dir := storetest.RealDir(t)
	others := []string{
		"cache.db", "frontier.json", "jobs.json.bak", ".ledger.json2", "journal-notes.wal", "journal-1.wal",
		"index/segment-1", "set-aside/mine.json",
	}
	for _, name := range others {
		path := filepath.Join(dir.Path(), name)
		storetest.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		storetest.Must(t, os.WriteFile(path, []byte(name), 0o600))
	}
	s := storetest.Open(t, storetest.WithFS(dir))
	storetest.Must(t, s.Forget(s.Add("s", job.Failed).ID))
	s.Add("s", job.Succeeded)
	s.Clock.Add(10_000 * time.Hour)
	storetest.Must(t, s.Tick())
	s.Restart()
	for _, name := range others {
		if content, err := fs.ReadFile(dir, name); string(content) != name {
			t.Errorf("%s holds %q (%v)", name, content, err)
		}
	}
}
