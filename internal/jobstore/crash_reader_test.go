package jobstore_test

import (
	"testing"

	"jobsd/internal/disk/disktest"
	"jobsd/internal/job"
	"jobsd/internal/jobstore"
	"jobsd/internal/jobstore/storetest"
)

// TestReaderBesideACheckpoint lets a reader start at each step of a checkpoint,
// and lets the checkpoint finish at each of the reader's steps.
func TestReaderBesideACheckpoint(t *testing.T) {
	for start, startReached := 1, true; startReached; start++ {
		for finish, finishReached := 1, true; finishReached; finish++ {
			startReached, finishReached = readBesideCheckpoint(t, start, finish)
		}
	}
}

func readBesideCheckpoint(t *testing.T, start, finish int) (startReached, finishReached bool) {
	s := storetest.Open(t, fewJobs)
	for _, status := range job.FinishedStatuses {
		s.Add("a", status)
	}
	paused, resume, finished := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	calls := 0
	s.Disk().Intercept(func(c disktest.Call) error {
		if c.Reads() {
			return nil
		}
		if calls++; calls == start {
			paused <- struct{}{}
			<-resume
		}
		return nil
	})
	go func() { finished <- s.Checkpoint() }()
	select {
	case <-paused:
	case err := <-finished:
		storetest.Must(t, err)
		s.Disk().Intercept(nil)
		return false, false
	}

	complete := func() {
		s.Disk().Intercept(nil)
		close(resume)
		storetest.Must(t, <-finished)
	}
	reads := 0
	s.Disk().Intercept(func(disktest.Call) error {
		if reads++; reads == finish {
			complete()
		}
		return nil
	})
	reader, err := jobstore.OpenReadOnly(s.Options)
	if reads < finish {
		complete()
	}
	if err == nil {
		err = reader.View().Difference(s.View().State)
	}
	if err != nil {
		t.Fatalf("from step %d of the checkpoint, which finished at read %d: %v", start, finish, err)
	}
	return true, reads >= finish
}
