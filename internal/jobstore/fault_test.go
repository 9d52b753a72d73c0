package jobstore_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"syscall"
	"testing"

	"jobsd/internal/disk/disktest"
	"jobsd/internal/job"
	"jobsd/internal/jobstore"
	"jobsd/internal/jobstore/snapshot"
	"jobsd/internal/jobstore/storetest"
)

// faultRun is one workload on a disk whose Nth call fails.
type faultRun struct {
	*jobstore.Store
	t       *testing.T
	disk    *disktest.Disk
	options jobstore.Options

	calls, n int
	cause    error
	// lasting says that every later write fails too, until the disk is mended.
	lasting, broken bool
}

func (r *faultRun) intercept(c disktest.Call) error {
	if r.calls++; r.calls == r.n {
		r.broken = r.lasting
		return r.cause
	}
	if r.broken && !c.Reads() {
		return r.cause
	}
	return nil
}

func (r *faultRun) open() {
	var err error
	if r.Store, err = jobstore.Open(r.options); err != nil {
		// Only a failed read may stop a start, and it must not pass for damage or an empty directory.
		if !errors.Is(err, errors.Unwrap(r.cause)) && !errors.Is(err, r.cause) {
			r.t.Fatal(err)
		}
		r.open()
	}
	r.recover()
}

// write repeats a write until it is acknowledged.
func (r *faultRun) write(write func() error) {
	before := r.View()
	err := write()
	if err == nil {
		r.recover()
		return
	}
	fault, ok := errors.AsType[*jobstore.UnavailableError](err)
	if !ok || r.Health() == nil || strings.Contains(fault.Error(), "journal-") {
		r.t.Fatalf("a write failed with %q while health is %v", err, r.Health())
	}
	if err := r.View().Difference(before.State); err != nil {
		r.t.Fatalf("readers see a write that was refused: %v", err)
	}
	r.recover()
	storetest.Must(r.t, write())
}

// recover leaves it to the store's pulse to end a fault, and then cuts the power.
func (r *faultRun) recover() {
	if r.Health() == nil {
		return
	}
	if r.broken {
		r.Pulse()
		files := len(r.disk.Files())
		for range 3 {
			r.Pulse()
		}
		if _, err := r.Create(statusReport("refused", job.Failed), 0); err == nil {
			r.t.Fatal("a broken disk took a write")
		}
		if now := len(r.disk.Files()); now > files+3 { // an attempt cannot delete its temporary file
			r.t.Fatalf("failed recoveries took the directory from %d to %d files", files, now)
		}
		r.broken = false
	}
	r.Pulse()
	if fault := r.Health(); fault != nil {
		r.t.Fatalf("no recovery: %v", fault.Err)
	}
	r.expectDurable()
}

func (r *faultRun) expectDurable() {
	reread, err := jobstore.OpenReadOnly(recoveryOptions(r.disk.AfterPowerLoss(nil)))
	storetest.Must(r.t, err)
	storetest.Must(r.t, reread.View().Difference(r.View().State))
}

func (r *faultRun) create(status job.Status) {
	r.write(func() error {
		_, err := r.Create(statusReport("a", status), 0)
		return err
	})
}

func (r *faultRun) workload() {
	r.open()
	r.create(job.Succeeded)
	r.create(job.Running)
	r.write(r.Checkpoint)
	r.create(job.Failed)
	if err := r.Forget(10); err != nil { // its commit may have been made, and its checkpoint not
		r.recover()
		if r.View().Job(10) != nil {
			storetest.Must(r.t, r.Forget(10))
		}
	}
	r.create(job.Succeeded)
	_ = r.Close() // whether it fails or not, the next start must have everything
	r.broken = false
	r.open()
	r.create(job.Skipped)
}

func TestFaultInEveryCall(t *testing.T) {
	causes := map[string]error{
		"no space": syscall.ENOSPC, "I/O error": syscall.EIO, "short write": io.ErrShortWrite,
		"error after the effect": disktest.After(syscall.EIO),
	}
	for name, cause := range causes {
		for _, lasting := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, lasting %t", name, lasting), func(t *testing.T) {
				t.Parallel()
				n := 1
				for faultInCall(t, n, cause, lasting) {
					n++
				}
				if t.Logf("failed each of %d calls", n-1); n < 100 {
					t.Error("the workload makes too few calls")
				}
			})
		}
	}
}

// faultInCall reports whether the workload made as many as n calls.
func faultInCall(t *testing.T, n int, cause error, lasting bool) bool {
	defer func() {
		if t.Failed() {
			t.Logf("when call %d fails", n)
		}
	}()
	r := &faultRun{t: t, disk: disktest.New(), n: n, cause: cause, lasting: lasting}
	storetest.Must(t, r.disk.Replace(snapshot.JobsFile, []byte(olderFormat)))
	r.options = recoveryOptions(r.disk)
	r.disk.Intercept(r.intercept)
	r.workload()
	r.disk.Intercept(nil)

	if got, want := retainedIDs(r.View()), "[7 8 11 12 13 14]"; got != want {
		t.Fatalf("the jobs are %s, want %s", got, want)
	}
	r.expectDurable()
	storetest.Must(t, errors.Join(r.Check(), r.Close()))
	if open := r.disk.OpenWriters(); open != 0 {
		t.Fatalf("%d files were left open", open)
	}
	// The two files, a segment, the reserve and the adopted original.
	if files := r.disk.Files(); len(files) != 5 {
		t.Fatalf("%d files are left: %v", len(files), fileNames(files))
	}
	return r.calls >= n
}

func TestFaultThatLastsLeavesNoPileOfSegments(t *testing.T) {
	s := storetest.Open(t)
	s.Add("a", job.Failed)
	s.Disk().Intercept(func(c disktest.Call) error {
		if c.Kind == disktest.Write {
			return syscall.ENOSPC
		}
		return nil
	})
	if err := s.Checkpoint(); err == nil {
		t.Fatal("the checkpoint succeeded")
	}
	for range 50 {
		s.Pulse()
	}
	if files := s.Disk().Files(); len(files) > 5 {
		t.Errorf("the directory has %v", fileNames(files))
	}
}
