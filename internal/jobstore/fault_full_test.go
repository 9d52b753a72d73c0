package jobstore_test

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"jobsd/internal/disk"
	"jobsd/internal/disk/disktest"
	"jobsd/internal/job"
	"jobsd/internal/jobstore"
	"jobsd/internal/jobstore/storetest"
)

// smallDiskVariable names a directory on a file system of a few MiB, which the test fills.
const smallDiskVariable = "JOBSD_TEST_SMALL_DISK"

// onSmallDisks runs a test on a simulated disk, and on a real one if there is one.
func onSmallDisks(t *testing.T, test func(*testing.T, *storetest.Store)) {
	t.Run("simulated", func(t *testing.T) {
		d := disktest.New()
		d.SetCapacity(2 << 20)
		test(t, storetest.Open(t, storetest.WithFS(d)))
	})
	t.Run("real", func(t *testing.T) {
		if os.Getenv(smallDiskVariable) == "" {
			t.Skip(smallDiskVariable + " is not set")
		}
		path, err := os.MkdirTemp(os.Getenv(smallDiskVariable), "jobsd")
		storetest.Must(t, err)
		dir, err := disk.MakeDir(path)
		storetest.Must(t, err)
		t.Cleanup(func() { storetest.Must(t, errors.Join(dir.Close(), os.RemoveAll(path))) })
		test(t, storetest.Open(t, storetest.WithFS(dir)))
	})
}

var bulkyReport = job.Report{Stream: "bulky", Change: job.Change{Status: job.Succeeded, Error: new(strings.Repeat("word ", 800))}}

// reportUntilFull returns how many reports were acknowledged before the store stopped recovering.
func reportUntilFull(t *testing.T, s *storetest.Store) (count int) {
	for range 2000 {
		for range 20 {
			if _, err := s.Create(bulkyReport, 0); err == nil {
				count++
			}
		}
		if s.Pulse(); s.Health() != nil {
			if s.Pulse(); s.Health() != nil {
				break
			}
		}
	}
	if fault := s.Health(); fault == nil || !errors.Is(fault, syscall.ENOSPC) {
		t.Fatalf("after %d reports health is %v", count, fault)
	}
	return count
}

// fillDisk takes all the space that is left, as another program may.
func fillDisk(t *testing.T, fsys disk.FS) {
	file, err := disk.Create(fsys, "filler")
	storetest.Must(t, err)
	var size int64
	for step := 1 << 16; step > 0; step /= 16 {
		for err = nil; err == nil && size < 64<<20; {
			var n int
			n, err = file.WriteAt(make([]byte, step), size)
			size += int64(n)
		}
	}
	if !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("the disk is not full after %d bytes: %v", size, err)
	}
	storetest.Must(t, file.Close())
}

func expectWritable(t *testing.T, s *storetest.Store, jobs int) {
	t.Helper()
	s.Pulse()
	if got := s.View().JobCount(); s.Health() != nil || got != jobs {
		t.Fatalf("health is %v with %d jobs, want %d", s.Health(), got, jobs)
	}
	s.Report(bulkyReport)
	storetest.Must(t, s.Check())
}

func TestFullDiskIsFreedByExpiry(t *testing.T) {
	onSmallDisks(t, func(t *testing.T, s *storetest.Store) {
		count := reportUntilFull(t, s)
		fillDisk(t, s.Options.FS)
		if s.Pulse(); s.Health() == nil || s.View().JobCount() != count {
			t.Fatalf("health is %v with %d of %d jobs", s.Health(), s.View().JobCount(), count)
		}
		s.Clock.Add(72 * time.Hour)
		expectWritable(t, s, 0)
	})
}

func TestFullDiskIsFreedByALowerLimit(t *testing.T) {
	onSmallDisks(t, func(t *testing.T, s *storetest.Store) {
		count := reportUntilFull(t, s)
		fillDisk(t, s.Options.FS)
		settings := s.Options.Settings
		settings.Policy.MaxJobs = count / 2
		if _, refused := errors.AsType[*jobstore.UnavailableError](s.Reload(settings)); !refused {
			t.Error("the reload did not report the full disk")
		}
		expectWritable(t, s, count/2)
	})
}

func TestFullDiskAtStartServesReadsAndRecovers(t *testing.T) {
	onSmallDisks(t, func(t *testing.T, s *storetest.Store) {
		s.Add("a", job.Failed)
		storetest.Must(t, s.Close())
		storetest.Must(t, s.Options.FS.Remove(jobstore.ReserveFile))
		fillDisk(t, s.Options.FS)
		s.Restart()
		if fault := s.Health(); fault == nil || !strings.HasSuffix(fault.Error(), "no space left on device") || s.View().JobCount() != 1 {
			t.Fatalf("health is %v with %d jobs", fault, s.View().JobCount())
		}
		storetest.Must(t, s.Options.FS.Remove("filler"))
		expectWritable(t, s, 1)
	})
}
