package belongings

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"

	"jobsd/internal/config"
	"jobsd/internal/disk/disktest"
	"jobsd/internal/job"
	"jobsd/internal/joblog"
	"jobsd/internal/jobstore"
	"jobsd/internal/jobstore/storetest"
)

func TestALogGoesWithItsJob(t *testing.T) {
	r := newRig(t, config.Archive{})
	routine, failure := r.add("a", job.Succeeded, "fine"), r.add("a", job.Failed, kilobytes(2)...)
	r.wantLog(r.jobs.Add("silent", job.Failed).ID)
	r.pass(4 * day)
	r.settle()
	equal(t, "status", r.Status(), Status{LogBytes: 2000, Logs: 1})
	if _, err := r.read(routine); !isGone(err) {
		t.Errorf("an expired job's log gives %v", err)
	}
	must(t, r.jobs.Forget(failure))
	must(t, r.DeleteNow(t.Context()))
	r.crash()
	equal(t, "files", len(r.files("logs")), 0)
}

func TestOnlyTheOwnerAppends(t *testing.T) {
	r := newRig(t, config.Archive{})
	created, err := r.jobs.Create(job.Report{Stream: "a"}, 1000)
	must(t, err)
	if _, err := r.Append(t.Context(), created.ID, 1001, output("other")); !errors.Is(err, jobstore.ErrNotOwner) {
		t.Errorf("got %v", err)
	}
	_, err = r.Append(t.Context(), created.ID, 1000, output("own"))
	must(t, err)
	r.wantLog(created.ID, "own")
}

func TestAFailedAppendAddsNothingAndItsRetryIsStillMasked(t *testing.T) {
	const material = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
	for _, kind := range []disktest.Kind{disktest.Write, disktest.Sync} {
		r := newRig(t, config.Archive{})
		id := r.add("a", job.Failed, "key: -----BEGIN PRIVATE KEY-----")
		r.fail(kind, "logs", syscall.ENOSPC)
		_, err := r.Append(t.Context(), id, 0, output(material, "-----END PRIVATE KEY-----"))
		if _, ok := errors.AsType[*jobstore.UnavailableError](err); !ok {
			t.Fatalf("a failed %s gives %v", kind, err)
		}
		r.mend()
		r.print(id, material, "-----END PRIVATE KEY-----")
		r.crash()
		r.wantLog(id, "key: [REDACTED]", "[REDACTED]", "[REDACTED]")
	}
}

func TestTheCapTakesArchivedThenFinishedThenCutsActive(t *testing.T) {
	r := newRig(t, inDir(t), logCap(40_000))
	archived := r.add("a", job.Failed, kilobytes(10)...)
	r.settle()
	failure, routine := r.add("b", job.Failed, kilobytes(10)...), r.add("c", job.Succeeded, kilobytes(10)...)
	quiet, active := r.add("d", job.Running, kilobytes(2)...), r.add("e", job.Running, kilobytes(8)...)
	evicted := func() []bool {
		return []bool{r.state(archived).Evicted, r.state(routine).Evicted, r.state(failure).Evicted}
	}
	for _, want := range [][]bool{{true, false, false}, {true, true, false}, {true, true, true}} {
		r.print(active, kilobytes(10)...)
		equal(t, "evicted", evicted(), want)
		if size := r.Status().LogBytes; size > 40_000 {
			t.Fatalf("the logs take %d bytes", size)
		}
	}
	equal(t, "cut", r.state(active).Cut, false)
	r.print(active, kilobytes(1)...)
	_, total, err := r.Tail(t.Context(), active, 1)
	must(t, err)
	equal(t, "lines", total, 39)
	equal(t, "cut", r.state(active).Cut, true)
	equal(t, "files", len(r.files("logs")), 2)
	r.wantLog(quiet, kilobytes(2)...)
	r.wantLog(archived, kilobytes(10)...)
	if _, err := r.read(routine); !errors.Is(err, ErrLogEvicted) {
		t.Errorf("an evicted log gives %v", err)
	}

	late := output("late")
	late.From = new(int64(10))
	_, err = r.Append(t.Context(), routine, 0, late)
	must(t, err)
	r.wantLog(routine, "[jobsd: 10 lines cut here]", "late")
}

func TestOneLogLargerThanTheWholeCapIsCutAndNotEvicted(t *testing.T) {
	r := newRig(t, config.Archive{}, logCap(40_000))
	other, large := r.add("a", job.Succeeded, "other"), r.add("b", job.Failed, kilobytes(100)...)
	r.wantLog(other, "other")
	equal(t, "cut and evicted", []bool{r.state(large).Cut, r.state(large).Evicted}, []bool{true, false})
}

func TestALoweredCapAppliesWithoutAnAppend(t *testing.T) {
	r := newRig(t, config.Archive{})
	routine, failure := r.add("a", job.Succeeded, kilobytes(5)...), r.add("a", job.Failed, kilobytes(5)...)
	logCap(6000)(&r.jobs.Options)
	r.crash()
	r.settle()
	equal(t, "evicted", []bool{r.state(routine).Evicted, r.state(failure).Evicted}, []bool{true, false})
}

func TestOnARealDiskFilesArePrivateAndOthersAreLeftAlone(t *testing.T) {
	dir := storetest.RealDir(t)
	orphanLog, orphanBlob := "logs/job-000099."+joblog.NewName()+".jsonl", "inputs/"+hashOf("orphan")
	stays := map[string]bool{
		"logs/notes.txt": true, "logs/job-000001.old.jsonl": true, "inputs/README": true,
		orphanLog: false, orphanLog + ".tmp": false, orphanBlob: false, "inputs/.upload-ABCDEFGHIJKLMNOPQRSTUVWXYZ": false,
	}
	for name := range stays {
		must(t, os.MkdirAll(filepath.Join(dir.Path(), filepath.Dir(name)), 0o750))
		must(t, os.WriteFile(filepath.Join(dir.Path(), name), []byte("x"), 0o600))
	}
	r := newRig(t, config.Archive{}, storetest.WithFS(dir))
	id, input := r.add("a", job.Failed, "kept"), r.upload("kept")
	r.pass(0)
	r.settle()
	for name, want := range stays {
		_, err := os.Stat(filepath.Join(dir.Path(), name))
		equal(t, name+" stays", err == nil, want)
	}
	for name, want := range map[string]os.FileMode{
		"logs": 0o700, "inputs": 0o700, "inputs/" + input: 0o600, "logs/job-000001." + r.state(id).Name + ".jsonl": 0o600,
	} {
		info, err := os.Stat(filepath.Join(dir.Path(), name))
		must(t, err)
		equal(t, name, info.Mode().Perm(), want)
	}
}

func TestAReadOnlyKeeperOnlyReads(t *testing.T) {
	r := newRig(t, inDir(t), logCap(3000))
	archived := r.add("a", job.Failed, kilobytes(2)...)
	r.settle()
	local, forgotten := r.add("a", job.Failed, kilobytes(2)...), r.add("a", job.Running, "x")
	r.finish(forgotten)
	must(t, r.jobs.Forget(forgotten))
	want := r.Status()

	r.jobs.Disk().Intercept(func(c disktest.Call) error {
		if !c.Reads() {
			t.Errorf("%s %s", c.Kind, c.Name)
		}
		return nil
	})
	defer r.mend()
	store, err := jobstore.OpenReadOnly(r.jobs.Options)
	must(t, err)
	r.Keeper, err = Open(Options{Dir: r.fs, Store: store, Archive: r.archive, Clock: r.clock})
	must(t, err)
	r.Tick()
	r.run()()
	r.wantLog(archived, kilobytes(2)...)
	r.wantLog(local, kilobytes(2)...)
	equal(t, "status", r.Status(), want)
	if _, err := r.Append(t.Context(), local, 0, output("x")); !errors.Is(err, jobstore.ErrReadOnly) || r.DeleteNow(t.Context()) == nil {
		t.Errorf("an append gives %v", err)
	}
}

func TestFollow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, config.Archive{})
		stop := r.run()
		finishing, endless := r.jobs.Add("a", job.Running).ID, r.add("b", job.Running, "old", "last")
		var got [MaxFollowers][]string
		var ended [MaxFollowers]error
		var followers sync.WaitGroup
		for i := range MaxFollowers {
			followers.Go(func() {
				ended[i] = r.Follow(t.Context(), []job.ID{finishing, endless}[i%2], 1, func(stored io.Reader) error {
					lines, err := texts(stored)
					got[i] = append(got[i], lines...)
					return err
				})
			})
		}
		synctest.Wait()
		if err := r.Follow(t.Context(), endless, 1, nil); !errors.Is(err, ErrTooManyFollowers) {
			t.Errorf("one follower too many gets %v", err)
		}
		r.print(finishing, "one", "two")
		synctest.Wait()
		equal(t, "while it runs", got[0], []string{"one", "two"})
		r.print(finishing, "three")
		r.finish(finishing)
		synctest.Wait()
		stop()
		followers.Wait()
		equal(t, "lines", got[:2], [][]string{{"one", "two", "three"}, {"last"}})
		if ended[0] != nil || !errors.Is(ended[1], jobstore.ErrStopped) {
			t.Errorf("they end with %v", ended[:2])
		}
	})
}

func TestEverythingAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, inDir(t), logCap(60_000))
		r.run()
		var reporters sync.WaitGroup
		for stream := range 6 {
			reporters.Go(func() {
				for run := range 12 {
					id := r.add(strconv.Itoa(stream), job.Running, kilobytes(3)...)
					r.finish(id)
					r.print(id, "late")
					if _, err := r.read(id); err != nil && !errors.Is(err, ErrLogEvicted) {
						t.Error(err)
					}
					if run%3 == 0 {
						must(t, r.jobs.Forget(id))
					}
				}
			})
		}
		reporters.Wait()
		synctest.Wait()
		r.wantTidy()
		for record := range r.store.View().Jobs() {
			if record.Log.Archived && !record.Log.Cut {
				r.wantLog(record.ID, append(kilobytes(3), "late")...)
			}
		}
	})
}
