package storetest_test

import (
	"strings"
	"testing"
	"time"

	"jobsd/internal/job"
	"jobsd/internal/jobstore/journal"
	"jobsd/internal/jobstore/storetest"
)

func TestJobsOutliveRestartsAndCrashes(t *testing.T) {
	onDisk := storetest.Open(t, storetest.WithFS(storetest.RealDir(t)))
	simulated := storetest.Open(t)
	for s, stop := range map[*storetest.Store]func(){onDisk: onDisk.Restart, simulated: simulated.Crash} {
		s.Add("a", job.Succeeded)
		failed := s.Add("a", job.Failed)
		s.Clock.Add(100 * time.Hour)
		stop()
		if v := s.View(); v.JobCount() != 1 || v.Job(failed.ID) == nil {
			t.Errorf("%d jobs are left, want only the failure", v.JobCount())
		}
	}
}

func TestCheckSeesThatTheDiskLostAWrite(t *testing.T) {
	s := storetest.Open(t)
	s.Add("a", job.Succeeded)
	storetest.Must(t, s.Disk().Replace(journal.Name(1), nil))
	if err := s.Check(); err == nil || !strings.Contains(err.Error(), "job-000001 is missing") {
		t.Errorf("Check() = %v", err)
	}
	storetest.Must(t, s.Checkpoint())
}
