package jobstore_test

import (
	"slices"
	"testing"
	"time"

	"jobsd/internal/job"
	"jobsd/internal/jobstore/history"
	"jobsd/internal/jobstore/storetest"
)

func TestChangingALogLeavesTheJobsAgeAndQueuesItsDeletion(t *testing.T) {
	s := storetest.Open(t)
	before, forgotten := s.Add("a", job.Succeeded), s.Add("a", job.Succeeded)
	storetest.Must(t, s.Forget(forgotten.ID))
	s.Clock.Add(time.Hour)
	want := job.Log{Name: "name", Archived: true}
	_, err := s.ChangeLogs([]job.ID{forgotten.ID, before.ID}, func(log *job.Log) { *log = want })
	storetest.Must(t, err)
	s.Crash()
	if after := s.View().Job(before.ID); after.Log != want || !after.Job().UpdatedAt.Equal(before.Job().UpdatedAt) {
		t.Fatalf("the job is %s", after.Line())
	}

	storetest.Must(t, s.Forget(before.ID))
	s.Crash()
	if got := slices.Collect(s.View().Deletions(0)); !slices.Equal(got, []history.Deletion{{ID: before.ID, Log: want}}) {
		t.Fatalf("the queue is %v", got)
	}
	storetest.Must(t, s.LogsDeleted([]job.ID{before.ID}))
	s.Crash()
	if left := s.View().DeletionCount(); left != 0 {
		t.Errorf("%d deletions are left", left)
	}
}
