package belongings

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"jobsd/internal/config"
	"jobsd/internal/disk/disktest"
	"jobsd/internal/job"
	"jobsd/internal/joblog"
	"jobsd/internal/joblog/s3test"
	"jobsd/internal/prune"
)

func TestTheLifeOfAnArchivedLog(t *testing.T) {
	for name, archive := range map[string]func(testing.TB) config.Archive{
		"dir":     inDir,
		"fake S3": func(t testing.TB) config.Archive { return inBucket(s3test.NewFake(t, nil).URL) },
		"real S3": func(t testing.TB) config.Archive { return inBucket(s3test.StartWeed(t)) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, archive(t), logCap(5000))
			id := r.add("a", job.Running, kilobytes(3)...)
			key := keyOf(r.store.View().Job(id))
			r.settle()
			equal(t, "while it runs", r.state(id), job.Log{Name: key.Name})
			r.finish(id)
			r.settle()
			r.add("b", job.Succeeded, kilobytes(3)...)
			equal(t, "past the cap", r.state(id), job.Log{Name: key.Name, Archived: true, Evicted: true})
			r.wantLog(id, kilobytes(3)...)

			r.settle()
			r.print(id, "late")
			equal(t, "after a late line", r.state(id), job.Log{Name: key.Name})
			r.crash()
			r.settle()
			r.add("c", job.Succeeded, kilobytes(3)...)
			equal(t, "archived again", r.state(id), job.Log{Name: key.Name, Archived: true, Evicted: true})
			r.wantLog(id, append(kilobytes(3), "late")...)

			r.pass(4 * day)
			r.settle()
			if _, err := r.fetch(t.Context(), key); !errors.Is(err, joblog.ErrNotArchived) {
				t.Errorf("the copy of an expired job gives %v", err)
			}
			equal(t, "status", r.Status(), Status{Archive: r.Keeper.archive.get().Kind()})
		})
	}
}

func TestTheQueuesOutlastAnOutageAndACrash(t *testing.T) {
	var down atomic.Bool
	server := s3test.NewFake(t, func(*http.Request) bool { return !down.Load() })
	r := newRig(t, inBucket(server.URL), logCap(2500))
	removed, evicted := r.add("a", job.Failed, "removed"), r.add("b", job.Succeeded, kilobytes(2)...)
	r.settle()

	down.Store(true)
	must(t, r.jobs.Forget(removed))
	waiting := r.add("c", job.Failed, kilobytes(1)...)
	r.settle()
	r.crash()
	r.settle()
	r.wantProblem("AccessDenied")
	status := r.Status()
	equal(t, "local logs, uploads and deletions", []int{len(r.files("logs")), status.PendingUploads, status.PendingDeletions}, []int{1, 1, 1})
	r.wantLog(waiting, kilobytes(1)...)
	_, readErr := r.read(evicted)
	_, appendErr := r.Append(t.Context(), evicted, 0, output("must not replace the copy"))
	for _, err := range []error{readErr, appendErr} {
		if _, ok := errors.AsType[*joblog.ArchiveError](err); !ok {
			t.Errorf("got %v", err)
		}
	}

	down.Store(false)
	r.settle()
	equal(t, "status", r.Status(), Status{LogBytes: 1000, Logs: 1, Archive: "s3"})
	equal(t, "copies", len(server.Objects(t)), 2)
	r.wantLog(evicted, kilobytes(2)...)
}

// duringUpload calls do while a log's first upload is held at the server, and returns once Run has made done true.
func duringUpload(t *testing.T, do func(*rig, job.ID), done func(*rig, job.ID) bool) (*rig, *s3test.Fake) {
	t.Helper()
	arrived, proceed := make(chan struct{}), make(chan struct{})
	var held atomic.Bool
	server := s3test.NewFake(t, func(request *http.Request) bool {
		if request.Method == http.MethodPut && !held.Swap(true) {
			close(arrived)
			<-proceed
		}
		return true
	})
	r := newRig(t, inBucket(server.URL))
	stop := r.run()
	id := r.add("a", job.Failed, "first")
	<-arrived
	do(r, id)
	r.Tick()
	close(proceed)
	for view := r.store.View(); !done(r, id); view = r.store.View() {
		<-view.Replaced()
	}
	stop()
	return r, server
}

func TestAJobRemovedDuringItsUploadLeavesNoCopy(t *testing.T) {
	_, server := duringUpload(t, func(r *rig, id job.ID) {
		must(t, r.jobs.Forget(id))
		must(t, r.DeleteNow(t.Context()))
		equal(t, "local logs", len(r.files("logs")), 0)
	}, func(r *rig, _ job.ID) bool { return r.store.View().DeletionCount() == 0 })
	equal(t, "copies", server.Objects(t), nil)
}

func TestALineThatComesDuringTheUploadIsArchivedToo(t *testing.T) {
	r, _ := duringUpload(t, func(r *rig, id job.ID) { r.print(id, "late") }, func(r *rig, id job.ID) bool { return r.state(id).Archived })
	copied, err := r.fetch(t.Context(), keyOf(r.store.View().Job(1)))
	must(t, err)
	equal(t, "lines in the copy", copied.Total(), 2)
}

// backlog removes count jobs that have logs.
func (r *rig) backlog(count int) {
	r.t.Helper()
	reports, ids := make([]job.Report, count), make([]job.ID, count)
	for i := range reports {
		reports[i] = job.Report{Stream: "flood", Change: job.Change{Status: job.Succeeded}}
		ids[i] = r.store.View().LastID + job.ID(i+1)
	}
	_, err := r.jobs.CreateAll(reports, 0)
	must(r.t, err)
	_, err = r.jobs.ChangeLogs(ids, func(log *job.Log) { log.Name = joblog.NewName() })
	must(r.t, err)
	for i := 0; i < count; i += 100 {
		r.print(ids[i], "output")
	}
	r.settle()
	r.pass(4 * day)
}

func TestABacklogDrainsInBatches(t *testing.T) {
	var r *rig
	var pending []int
	server := s3test.NewFake(t, func(request *http.Request) bool {
		if request.URL.Query().Has("delete") {
			pending = append(pending, r.Status().PendingDeletions)
		}
		return true
	})
	r = newRig(t, inBucket(server.URL))
	r.backlog(5 * prune.SweepBatch)
	equal(t, "copies before", len(server.Objects(t)), 50)
	r.settle()
	equal(t, "the queue at each request", pending, []int{5000, 4000, 3000, 2000, 1000})
	equal(t, "status", r.Status(), Status{Archive: "s3"})
	equal(t, "files", len(server.Objects(t))+len(r.files("logs")), 0)
}

func TestALogThatCannotBeDeletedIsRetriedAndHoldsUpNoOther(t *testing.T) {
	r := newRig(t, config.Archive{})
	stuck := r.add("a", job.Succeeded, "stuck")
	r.add("a", job.Succeeded, "other")
	r.fail(disktest.Remove, "logs/"+stuck.String(), syscall.EIO)
	r.pass(4 * day)
	r.settle()
	r.wantProblem("input/output error")
	equal(t, "files and deletions", []int{len(r.files("logs")), r.Status().PendingDeletions}, []int{1, 1})
	r.mend()
	r.settle()
	equal(t, "status", r.Status(), Status{})
}

func TestRunWarnsOfABadArchiveRetriesAndThenRests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		obstacle := filepath.Join(t.TempDir(), "archive")
		must(t, os.WriteFile(obstacle, nil, 0o600))
		r := newRig(t, config.Archive{Dir: obstacle})
		r.run()
		synctest.Wait()
		r.wantProblem("archive.dir: not a directory")
		id := r.add("a", job.Running, "kept")
		r.finish(id)
		r.pass(0)
		synctest.Wait()
		equal(t, "uploads", r.Status().PendingUploads, 1)
		equal(t, "warnings", strings.Count(r.logged.String(), "level=WARN"), 1)

		must(t, os.Remove(obstacle))
		r.jobs.Clock.Add(longestPause)
		synctest.Wait()
		r.wantProblem("")
		equal(t, "archived", r.state(id).Archived, true)

		r.jobs.Disk().Intercept(func(c disktest.Call) error {
			if !c.Reads() {
				t.Errorf("while idle: %s %s", c.Kind, c.Name)
			}
			return nil
		})
		r.pass(time.Hour)
		synctest.Wait()
		r.mend()
	})
}

func TestAReloadTurnsTheArchiveOnAndOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, config.Archive{})
		r.run()
		r.add("a", job.Succeeded, "from before")
		synctest.Wait()
		r.archive = inDir(t)
		r.Reload(r.archive)
		synctest.Wait()
		equal(t, "copies", len(r.archived()), 1)

		r.Reload(config.Archive{})
		r.pass(4 * day)
		synctest.Wait()
		equal(t, "status", r.Status(), Status{})
		if !strings.Contains(r.logged.String(), "those copies stay there") {
			t.Errorf("the log says %q", r.logged.String())
		}
	})
}
