package jobstore_test

import (
	"testing"
	"time"

	"jobsd/internal/job"
	"jobsd/internal/jobstore"
	"jobsd/internal/jobstore/snapshot"
	"jobsd/internal/jobstore/storetest"
	"jobsd/internal/prune"
)

const clockDay = 24 * time.Hour

func expectAfterTick(t *testing.T, s *storetest.Store, ids string, held bool) {
	t.Helper()
	storetest.Must(t, s.Tick())
	if v := s.View(); retainedIDs(v) != ids || v.AgeHeld != held {
		t.Fatalf("the jobs are %s with age held %t, want %s and %t", retainedIDs(v), v.AgeHeld, ids, held)
	}
}

func TestClockJumpHoldsAgeForAnHour(t *testing.T) {
	s := storetest.Open(t, storetest.WithPolicy(func(p *prune.Policy) { p.MaxJobs = 2 }))
	s.Add("a", job.Succeeded)
	s.Add("a", job.Succeeded)
	s.StepClock(400 * clockDay)
	expectAfterTick(t, s, "[1 2]", true)
	s.Add("a", job.Succeeded) // the caps still hold
	s.Clock.Add(time.Hour - time.Second)
	expectAfterTick(t, s, "[2 3]", true)
	s.Clock.Add(time.Second)
	expectAfterTick(t, s, "[3]", false)
}

func TestClockJumpThatIsPutRightCostsNothing(t *testing.T) {
	s := storetest.Open(t)
	_, err := jobstore.SetAside(s.Disk(), snapshot.JobsFile, []byte("original"), s.Now())
	storetest.Must(t, err)
	s.Add("a", job.Succeeded)
	s.Report(job.Report{Stream: "a", Change: job.Change{Lease: new(job.Duration(3 * time.Hour))}})
	_, err = s.WorkerHeartbeat("idle")
	storetest.Must(t, err)
	before := s.View()

	s.StepClock(400 * clockDay)
	expectAfterTick(t, s, "[1 2]", true)
	s.Clock.Add(30 * time.Minute)
	s.StepClock(-400 * clockDay)
	s.Pulse()
	s.Clock.Add(time.Hour)
	expectAfterTick(t, s, "[1 2]", false)
	storetest.Must(t, s.View().Difference(before.State))
	if names, err := jobstore.SetAsideFiles(s.Disk()); err != nil || len(names) != 1 {
		t.Errorf("set aside: %v, %v", names, err)
	}
	s.Clock.Add(jobstore.SetAsideTTL)
	storetest.Must(t, s.Tick())
	if names, err := jobstore.SetAsideFiles(s.Disk()); err != nil || len(names) != 0 {
		t.Errorf("set aside after their time: %v, %v", names, err)
	}
}

func TestClockSuspendAgesJobsButEndsNoLease(t *testing.T) {
	s := storetest.Open(t)
	s.Add("a", job.Succeeded)
	s.Clock.Add(60 * time.Hour)
	leased := s.Report(job.Report{Stream: "a", Change: job.Change{Lease: new(job.Duration(time.Minute))}}).ID
	s.StepClock(12 * time.Hour)
	expectAfterTick(t, s, "[2]", false)
	for _, want := range []job.Status{job.Running, job.Interrupted} {
		s.Clock.Add(30 * time.Second)
		if s.Pulse(); s.View().Job(leased).Status != want {
			t.Fatalf("the leased job is %s, want %s", s.View().Job(leased).Status, want)
		}
	}
}

func TestClockStepBackKeepsJobsAndCheckpoints(t *testing.T) {
	s := storetest.Open(t)
	running := s.Add("a", job.Running)
	s.Add("a", job.Succeeded)
	s.StepClock(-30 * clockDay)
	_, err := s.Update(running.ID, job.Change{Status: job.Failed}, 0)
	storetest.Must(t, err)
	s.Pulse()
	if found, err := jobstore.Inspect(s.Options); err != nil || found.Frames != 0 {
		t.Errorf("no checkpoint followed the step: %+v, %v", found, err)
	}
	s.Crash()
	expectAfterTick(t, s, "[1 2]", false)
}

func TestClockStepsDoNotMoveTheCheckpointOfLargeFiles(t *testing.T) {
	s := storetest.Open(t)
	reports := make([]job.Report, 300)
	for i := range reports {
		reports[i] = bulkyReport
	}
	_, err := s.CreateAll(reports, 0)
	storetest.Must(t, err)
	s.Pulse()
	s.Add("a", job.Succeeded)
	framesAfter := func(step, wait time.Duration) int {
		s.StepClock(step)
		s.Clock.Add(wait)
		s.Pulse()
		found, err := jobstore.Inspect(s.Options)
		storetest.Must(t, err)
		return found.Frames
	}
	if early, due := framesAfter(time.Hour, 4*time.Minute), framesAfter(-2*time.Hour, time.Minute); early != 1 || due != 0 {
		t.Errorf("the journal has %d frames after 4 minutes and %d after 5, want 1 and 0", early, due)
	}
}
