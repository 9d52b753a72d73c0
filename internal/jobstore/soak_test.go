package jobstore_test

import (
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"jobsd/internal/job"
	"jobsd/internal/jobstore"
	"jobsd/internal/jobstore/storetest"
	"jobsd/internal/prune"
)

// soakVariable runs the year at full size: on the real disk, with the default limits.
const soakVariable = "JOBSD_TEST_SOAK"

// footprint is the most that the store took of each resource during some days.
type footprint map[string]int64

func (f footprint) measure(t *testing.T, s *storetest.Store) {
	note := func(name string, amount int64) { f[name] = max(f[name], amount) }
	entries, err := s.Options.FS.ReadDir(".")
	storetest.Must(t, err)
	note("files", int64(len(entries)))
	for _, entry := range entries {
		info, err := fs.Stat(s.Options.FS, entry.Name())
		storetest.Must(t, err)
		kind, _, _ := strings.Cut(entry.Name(), "-")
		note("bytes of "+kind, info.Size())
	}
	descriptors, err := os.ReadDir("/dev/fd")
	storetest.Must(t, err)
	note("open files", int64(len(descriptors)))
	if os.Getenv(soakVariable) == "" {
		note("open simulated files", int64(s.Disk().OpenWriters()))
	}
	note("goroutines", int64(runtime.NumGoroutine()))
	// The second collection empties the pools.
	runtime.GC()
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	note("bytes of heap", int64(memory.HeapAlloc))
}

// busyPeriod reports jobs of every kind. Streams, workers and keys keep changing, as host names and dates in them do.
func busyPeriod(t *testing.T, s *storetest.Store, count int) {
	reports := make([]job.Report, count)
	for i := range reports {
		n := int(s.View().LastID) + i
		r := job.Report{Stream: fmt.Sprint("cron/", n%7), Key: fmt.Sprintf("run-%07d", n), Change: job.Change{Status: job.Succeeded}}
		switch n % 10 {
		case 0, 1:
			r.Stream, r.Worker = fmt.Sprintf("deploy/%07d", n), fmt.Sprintf("host-%07d", n)
		case 2:
			r.Status, r.Error, r.Progress = job.Failed, new("it broke"), []job.Event{{Message: "began"}, {Message: "broke"}}
		case 3:
			r.Status, r.Lease = job.Running, new(job.Duration(time.Minute)) // its reporter dies
		}
		reports[i] = r
	}
	_, err := s.CreateAll(reports, 0)
	storetest.Must(t, err)
}

func TestSoakOfAYearStaysFlat(t *testing.T) {
	period, perPeriod := clockDay, 30
	option := storetest.WithPolicy(func(p *prune.Policy) { p.MaxJobs, p.MaxTombstones, p.MaxStreams = 100, 50, 60 })
	if os.Getenv(soakVariable) != "" {
		period, perPeriod, option = 4*time.Hour, 600, storetest.WithFS(storetest.RealDir(t))
	}
	s := storetest.Open(t, option)
	// The first quarter fills the limits, and the second is the measure for the last.
	quarters := [4]footprint{{}, {}, {}, {}}
	for day := range 364 {
		for range clockDay / period {
			busyPeriod(t, s, perPeriod)
			s.Clock.Add(period)
			storetest.Must(t, s.Tick())
			if day%7 == 0 {
				quarters[day/91].measure(t, s)
			}
			s.Pulse()
		}
	}
	t.Logf("%d jobs\nsecond quarter: %v\nlast quarter:   %v", s.View().LastID, quarters[1], quarters[3])
	for name, last := range quarters[3] {
		allowed := quarters[1][name]
		if strings.HasPrefix(name, "bytes") {
			allowed += allowed / 20 // counters gain digits
		}
		if name == "bytes of heap" {
			allowed += 64 << 10 // trees and maps are more or less full
		}
		if last > allowed {
			t.Errorf("%s grew from %d to %d", name, quarters[1][name], last)
		}
	}
	if found, err := jobstore.Inspect(s.Options); err != nil || found.Jobs != s.View().JobCount() {
		t.Errorf("the directory holds %+v: %v", found, err)
	}
}
