package jobstore_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"jobsd/internal/disk/disktest"
	"jobsd/internal/jobstore/storetest"
)

func recordCrashPoints(t *testing.T, workload func(*crashRun), skip func(disktest.Call) error) *crashRun {
	r := &crashRun{t: t, disk: disktest.New(), skip: skip}
	workload(r)
	r.disk.Intercept(nil)
	return r
}

func newCrashExplorer(seed uint64, tries, again int) *crashExplorer {
	return &crashExplorer{luck: rand.New(rand.NewPCG(seed, 0)), tries: tries, again: again, states: make(map[[2]uint64]bool)}
}

func TestCrashAtEveryFileOperation(t *testing.T) {
	const wanted = 10_000
	var states, nested, workloads atomic.Int64
	t.Cleanup(func() {
		t.Logf("%d distinct crash states, %d of them from a second crash during recovery", states.Load(), nested.Load())
		if int(workloads.Load()) == len(crashWorkloads) && states.Load() < wanted {
			t.Errorf("want at least %d", wanted)
		}
	})
	for seed, workload := range crashWorkloads {
		t.Run(workload.name, func(t *testing.T) {
			t.Parallel()
			x := newCrashExplorer(uint64(seed), 120, 200)
			storetest.Must(t, x.explore(recordCrashPoints(t, workload.run, nil)))
			states.Add(int64(len(x.states)))
			nested.Add(int64(x.nested))
			workloads.Add(1)
		})
	}
}

// TestCrashWithoutAnyOneSync shows that the simulation can fail, and that every sync is needed.
func TestCrashWithoutAnyOneSync(t *testing.T) {
	for _, site := range syncSites(t) {
		t.Run(site, func(t *testing.T) {
			t.Parallel()
			for _, workload := range crashWorkloads {
				var skipped atomic.Bool
				x := newCrashExplorer(1, 8, 0)
				x.skip = func(c disktest.Call) error {
					if (c.Kind == disktest.Sync || c.Kind == disktest.SyncDir) && syncCaller() == site {
						skipped.Store(true)
						return disktest.ErrSkip
					}
					return nil
				}
				if r := recordCrashPoints(t, workload.run, x.skip); skipped.Load() {
					if err := x.explore(r); err != nil {
						t.Logf("%s: %v", workload.name, err)
						return
					}
				}
			}
			t.Error("no crash shows that this sync is needed")
		})
	}
}

var syncCall = regexp.MustCompile(`\.(Sync|SyncDir)\(|fs\.Replace\(`)

// syncSites finds the syncs in the source, so that a new one is tested too.
func syncSites(t *testing.T) (sites []string) {
	for _, pattern := range []string{"*.go", "journal/*.go", "snapshot/*.go"} {
		names, err := filepath.Glob(pattern)
		storetest.Must(t, err)
		for _, name := range names {
			source, err := os.ReadFile(name)
			storetest.Must(t, err)
			for i, line := range strings.Split(string(source), "\n") {
				if syncCall.MatchString(line) && !strings.HasSuffix(name, "_test.go") {
					sites = append(sites, fmt.Sprintf("%s:%d", filepath.Base(name), i+1))
				}
			}
		}
	}
	if len(sites) == 0 {
		t.Fatal("found no sync in the source")
	}
	return sites
}

// syncCaller returns the line of the product that made the call being intercepted.
func syncCaller() string {
	for depth := 1; ; depth++ {
		_, file, line, ok := runtime.Caller(depth)
		if !ok || !strings.HasSuffix(file, "_test.go") && !strings.Contains(file, "/disktest/") {
			return fmt.Sprintf("%s:%d", filepath.Base(file), line)
		}
	}
}
