package jobstore_test

import (
	"errors"
	"fmt"
	"sync"
	"syscall"
	"testing"
	"time"

	"jobsd/internal/job"
	"jobsd/internal/jobstore"
	"jobsd/internal/jobstore/storetest"
	"jobsd/internal/prune"
)

func leased(stream string, lease time.Duration) job.Report {
	return job.Report{Stream: stream, Change: job.Change{Lease: new(job.Duration(lease))}}
}

func wantStatus(t *testing.T, s *storetest.Store, id job.ID, status job.Status, by job.Interruption) {
	t.Helper()
	if j := s.View().Job(id).Job(); j.Status != status || j.InterruptedBy != by {
		t.Errorf("%s is %s (%q), want %s (%q)", id, j.Status, j.InterruptedBy, status, by)
	}
}

func TestAKeyReturnsItsJobWhileTheTombstoneLasts(t *testing.T) {
	s := storetest.Open(t, storetest.WithPolicy(func(p *prune.Policy) { p.MaxTombstones = 1 }))
	report := job.Report{Stream: "s", Key: "k", Change: job.Change{Status: job.Succeeded}}
	first := s.Report(report)
	s.Restart()
	if again, err := s.Create(report, 0); err != nil || again.Created || again.ID != first.ID {
		t.Errorf("a second create: %+v, %v", again, err)
	}
	if other := s.Report(job.Report{Stream: "t", Key: "k"}); other.ID == first.ID {
		t.Error("a key reached into another stream")
	}
	s.Clock.Add(100 * time.Hour)
	s.Restart()
	if _, err := s.Create(report, 0); !errors.As(err, new(*jobstore.GoneError)) {
		t.Errorf("after the job expired: %v", err)
	}
	s.Report(job.Report{Stream: "s", Change: job.Change{Status: job.Succeeded, FinishedAt: storetest.Start}})
	if again, err := s.Create(report, 0); err != nil || !again.Created {
		t.Errorf("after the tombstone went: %+v, %v", again, err)
	}
}

func TestRacingCreatesOfOneKeyMakeOneJob(t *testing.T) {
	s := storetest.Open(t)
	var racers sync.WaitGroup
	for range 32 {
		racers.Go(func() {
			if w, err := s.Create(job.Report{Stream: "s", Key: "k"}, 0); err != nil || w.ID != 1 || w.View.Job(1) == nil {
				t.Errorf("got %+v, %v", w, err)
			}
		})
	}
	racers.Wait()
}

func TestABatchIsAllOrNothing(t *testing.T) {
	s := storetest.Open(t, storetest.WithPolicy(func(p *prune.Policy) { p.MaxActive = 2 }))
	keyed := job.Report{Stream: "s", Key: "k"}
	for name, last := range map[string]job.Report{
		"invalid": {}, "one too many": {Stream: "s"}, "unknown input": {Stream: "s", Inputs: []string{"x"}, Change: job.Change{Status: job.Failed}},
	} {
		_, err := s.CreateAll([]job.Report{keyed, keyed, {Stream: "s"}, last}, 0)
		if item, ok := errors.AsType[*jobstore.ItemError](err); !ok || item.Index != 3 || s.View().LastID != 0 || s.View().StreamCount() != 0 {
			t.Errorf("%s: %v, and the last id is %d", name, err, s.View().LastID)
		}
	}
	written, err := s.CreateAll([]job.Report{keyed, keyed, {Stream: "s"}}, 0)
	if err != nil || written[1].ID != 1 || written[1].Created || written[2].ID != 2 {
		t.Errorf("got %+v, %v", written, err)
	}
}

func TestARestartInterruptsOnlyJobsWithoutALease(t *testing.T) {
	s := storetest.Open(t)
	queued, running, holder := s.Add("s", job.Queued), s.Add("s", job.Running), s.Report(leased("s", 90*time.Second))
	s.Clock.Add(time.Hour) // the daemon is down
	s.Crash()
	wantStatus(t, s, queued.ID, job.Interrupted, job.ByRestart)
	wantStatus(t, s, running.ID, job.Interrupted, job.ByRestart)
	if at := s.View().Job(running.ID).Job().FinishedAt; !at.Equal(s.Now()) {
		t.Errorf("it finished at %s, want now", at)
	}

	// The lease counts from the start, not from the last report.
	s.Clock.Add(90*time.Second - 1)
	s.Pulse()
	wantStatus(t, s, holder.ID, job.Running, "")
	s.Clock.Add(1)
	s.Pulse()
	wantStatus(t, s, holder.ID, job.Interrupted, job.ByLease)
}

func TestReportsPutOffAbandonment(t *testing.T) {
	s := storetest.Open(t)
	silent, talking := s.Add("s", job.Running), s.Add("s", job.Running)
	s.Clock.Add(23 * time.Hour)
	_, err := s.Heartbeat(talking.ID, 0)
	storetest.Must(t, err)
	_, err = s.Pin(silent.ID, true) // an operator's pin is no sign of life
	storetest.Must(t, err)
	s.Clock.Add(time.Hour)
	s.Pulse()
	wantStatus(t, s, silent.ID, job.Interrupted, job.BySilence)
	wantStatus(t, s, talking.ID, job.Running, "")
}

func TestTheOwnerWinsAndTheCountsFollow(t *testing.T) {
	for name, c := range map[string]struct {
		report func(*storetest.Store, job.ID) (jobstore.Written, error)
		status job.Status
		streak int
	}{
		"heartbeat": {func(s *storetest.Store, id job.ID) (jobstore.Written, error) { return s.Heartbeat(id, 0) }, job.Running, 1},
		"event":     {func(s *storetest.Store, id job.ID) (jobstore.Written, error) { return s.AddEvent(id, job.Event{}, 0) }, job.Running, 1},
		"success": {func(s *storetest.Store, id job.ID) (jobstore.Written, error) {
			return s.Update(id, job.Change{Status: job.Succeeded}, 0)
		}, job.Succeeded, 0},
	} {
		t.Run(name, func(t *testing.T) {
			s := storetest.Open(t)
			earlier, r := s.Add("s", job.Failed), s.Add("s", job.Running)
			s.Restart()
			_, err := c.report(s, r.ID)
			storetest.Must(t, err)
			wantStatus(t, s, r.ID, c.status, "")
			if got := s.View().Stream("s").Outcomes; got.Streak != c.streak || got.LastFailure.ID != earlier.ID || s.View().Retained[job.Interrupted] != 0 {
				t.Errorf("the summary is %+v", got)
			}
		})
	}
}

func TestAMemberChangesOnlyTheirOwnJobs(t *testing.T) {
	s := storetest.Open(t)
	report := job.Report{Stream: "s", Key: "k"}
	roots := s.Report(report)
	mine, err := s.Create(report, 1001)
	if err != nil || mine.ID == roots.ID {
		t.Fatalf("a member's create with root's key: %+v, %v", mine, err)
	}
	for owner, ids := range map[job.Owner][]job.ID{1001: {roots.ID}, 1002: {roots.ID, mine.ID}} {
		for _, id := range ids {
			if _, err := s.Update(id, job.Change{Status: job.Failed}, owner); !errors.Is(err, jobstore.ErrNotOwner) {
				t.Errorf("user %d changing %s: %v", owner, id, err)
			}
		}
	}
	_, err = s.Heartbeat(mine.ID, 1001)
	storetest.Must(t, err)
	finishJob(t, s, mine.ID, job.Cancelled)
}

func TestWorkersExpireUnlessActive(t *testing.T) {
	s := storetest.Open(t)
	busy := leased("s", job.MaxLease)
	busy.Worker = "busy"
	r := s.Report(busy)
	heartbeat := func() {
		_, err := s.WorkerHeartbeat("idle")
		storetest.Must(t, err)
	}
	after := func(wait time.Duration, wantBusy, wantIdle bool) {
		t.Helper()
		s.Clock.Add(wait)
		storetest.Must(t, s.Tick())
		_, hasBusy := s.View().Worker("busy")
		if _, hasIdle := s.View().Worker("idle"); hasBusy != wantBusy || hasIdle != wantIdle {
			t.Errorf("busy is known: %v, idle is known: %v", hasBusy, hasIdle)
		}
	}
	const week = 7 * 24 * time.Hour
	heartbeat()
	after(week-1, true, true)
	after(1, true, false)
	heartbeat()
	s.Restart()
	after(0, true, true)
	finishJob(t, s, r.ID, job.Succeeded)
	after(week, false, false)
}

func TestWorkersAreBoundedWithoutRemovingAnActiveOne(t *testing.T) {
	s := storetest.Open(t, storetest.WithPolicy(func(p *prune.Policy) { p.MaxStreams = 1 }))
	_, err := s.WorkerHeartbeat("first")
	storetest.Must(t, err)
	if _, err := s.WorkerHeartbeat("second"); !errors.As(err, new(*jobstore.LimitError)) {
		t.Errorf("while the first is active: %v", err)
	}
	s.Clock.Add(prune.WorkerSilence)
	v, err := s.WorkerHeartbeat("second")
	storetest.Must(t, err)
	if _, known := v.Worker("second"); !known || v.WorkerCount() != 1 {
		t.Errorf("second is known: %v, of %d", known, v.WorkerCount())
	}
}

func TestForgetStreamTakesItsSummaryButNoActiveJob(t *testing.T) {
	s := storetest.Open(t)
	failed, running := s.Add("s*", job.Failed), s.Add("s*", job.Running)
	bystander := s.Add("s1", job.Failed)
	if err := s.Forget(running.ID); !errors.Is(err, jobstore.ErrStillActive) {
		t.Errorf("forgetting an active job: %v", err)
	}
	if count, err := s.ForgetStream("s*"); count != 1 || err != nil || s.View().Stream("s*") == nil {
		t.Errorf("forgot %d: %v", count, err)
	}
	finishJob(t, s, running.ID, job.Failed)
	if count, err := s.ForgetStream("s*"); count != 1 || err != nil || s.View().Stream("s*") != nil {
		t.Errorf("forgot %d: %v", count, err)
	}
	wantFate(t, s, failed.ID, prune.Forgotten)
	wantFate(t, s, bystander.ID, prune.LatestFailure)
}

func TestAnOutageOfTheDiskDoesNotCountAgainstALease(t *testing.T) {
	s := storetest.Open(t)
	r := s.Report(leased("s", time.Minute))
	s.Disk().FailWrites(syscall.EIO)
	if _, err := s.Heartbeat(r.ID, 0); err == nil {
		t.Fatal("the heartbeat was taken")
	}
	s.Clock.Add(time.Hour)
	s.Disk().FailWrites(nil)
	s.Pulse()
	s.Clock.Add(time.Minute - 1)
	s.Pulse()
	wantStatus(t, s, r.ID, job.Running, "")
	s.Clock.Add(1)
	s.Pulse()
	wantStatus(t, s, r.ID, job.Interrupted, job.ByLease)
}

func TestALargeRemovalFreesTheKeysThatGetNoTombstone(t *testing.T) {
	s := storetest.Open(t, storetest.WithPolicy(func(p *prune.Policy) { p.MaxTombstones = 5 }))
	reports := make([]job.Report, 3000)
	for i := range reports {
		reports[i] = job.Report{Stream: fmt.Sprint(i % 7), Key: fmt.Sprint(i), Change: job.Change{Status: job.Succeeded, Worker: "w"}}
	}
	_, err := s.CreateAll(reports, 0)
	storetest.Must(t, err)
	s.Clock.Add(time.Hour)
	survivor := s.Add("0", job.Succeeded)
	s.Clock.Add(71 * time.Hour)
	storetest.Must(t, s.Tick())
	storetest.Must(t, s.Check())
	wantFate(t, s, survivor.ID, prune.WithinTTL)
	wantFate(t, s, 2995, prune.Unknown)
	wantFate(t, s, 2996, prune.Expired)
	if again, err := s.Create(reports[0], 0); err != nil || !again.Created {
		t.Errorf("a key without a tombstone: %+v, %v", again, err)
	}
}

func TestACheckpointWithNothingNewWritesNothing(t *testing.T) {
	s := storetest.Open(t)
	storetest.Must(t, s.Forget(s.Add("s", job.Failed).ID))
	s.Disk().FailWrites(syscall.EIO)
	defer s.Disk().FailWrites(nil)
	storetest.Must(t, s.Checkpoint())
}
