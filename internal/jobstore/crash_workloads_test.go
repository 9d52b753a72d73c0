package jobstore_test

import (
	"fmt"
	"sync"
	"syscall"
	"time"

	"jobsd/internal/disk"
	"jobsd/internal/disk/disktest"
	"jobsd/internal/job"
	"jobsd/internal/jobstore"
	"jobsd/internal/jobstore/snapshot"
	"jobsd/internal/jobstore/storetest"
	"jobsd/internal/prune"
)

var crashWorkloads = []struct {
	name string
	run  func(*crashRun)
}{
	{"adoption", crashAdoption},
	{"restore", crashRestore},
	{"forget", crashForget},
	{"writes during a checkpoint", crashDuringCheckpoint},
	{"first start, reports and clean stops", crashReports},
	{"pruning", crashPruning},
	{"concurrent writers", crashConcurrent},
	{"recovery from faults", crashFaults},
}

// olderFormat has a job that a start interrupts, and the highest id on one that it prunes.
const olderFormat = `[
  {"id": "job-000007", "type": "sync", "repo_id": "r", "status": "running", "created_at": "2026-03-02T11:00:00Z"},
  {"id": "job-000008", "type": "sync", "repo_id": "r", "status": "failed", "finished_at": "2026-03-01T11:00:00Z", "error": "password=hunter2"},
  {"id": "job-000009", "type": "sync", "repo_id": "r", "status": "succeeded", "finished_at": "2026-01-01T11:00:00Z"}
]
`

var fewJobs = storetest.WithPolicy(func(p *prune.Policy) { p.MaxJobs, p.MaxTombstones, p.MaxEvents = 3, 2, 2 })

func statusReport(stream string, status job.Status) job.Report {
	return job.Report{Stream: stream, Change: job.Change{Status: status}}
}

func (r *crashRun) add(stream string, status job.Status) job.ID {
	return r.wrote(r.Create(statusReport(stream, status), 0))
}

func (r *crashRun) put(name string, content []byte) {
	storetest.Must(r.t, r.disk.Replace(name, content))
	storetest.Must(r.t, r.disk.SyncDir("."))
}

func crashAdoption(r *crashRun) {
	r.put(snapshot.JobsFile, []byte(olderFormat))
	r.promise.kept = []byte(olderFormat)
	r.start()
	r.add("a", job.Succeeded)
	r.did(r.Close())

	// The same file, restored over a ledger that has moved on.
	r.disk.Intercept(nil)
	r.put(snapshot.JobsFile, []byte(olderFormat))
	r.current = nil
	r.start()
	r.add("a", job.Failed)
}

// crashRestore starts on files that were just unpacked, and whose content is only in the cache.
func crashRestore(r *crashRun) {
	origin := storetest.Open(r.t)
	origin.Add("a", job.Failed)
	jobs, ledger, err := origin.View().Files()
	storetest.Must(r.t, err)
	for name, content := range map[string][]byte{snapshot.JobsFile: jobs, snapshot.LedgerFile: ledger} {
		file, err := disk.Create(r.disk, name)
		storetest.Must(r.t, err)
		_, err = file.WriteAt(content, 0)
		storetest.Must(r.t, err)
	}
	r.start()
	r.points = r.points[len(r.points)-1:] // jobsd promises nothing before it has started
	r.add("a", job.Succeeded)
}

func crashForget(r *crashRun) {
	r.start()
	r.add("kept", job.Failed)
	for i, checkpointed := range []bool{false, true} {
		secret := fmt.Sprint("embarrassment-", i)
		id := r.wrote(r.Create(job.Report{Stream: "a", Change: job.Change{Status: job.Failed, Error: &secret}}, 0))
		if checkpointed {
			r.did(r.Checkpoint())
		}
		err := r.Forget(id)
		r.promise.erased = []byte(secret)
		r.did(err)
	}
	r.add("a", job.Succeeded)
	_, err := r.ForgetStream("a")
	r.did(err)
}

func crashDuringCheckpoint(r *crashRun) {
	r.start(fewJobs)
	id := r.add("a", job.Running)
	r.meddle = func(c disktest.Call) error {
		if c == (disktest.Call{Kind: disktest.OpenWriter, Name: snapshot.NextFile}) || c.Kind == disktest.Rename {
			r.wrote(r.AddEvent(id, job.Event{Message: c.Name}, 0))
			r.add("b", job.Succeeded)
		}
		return nil
	}
	r.did(r.Checkpoint())
	r.did(r.Checkpoint())
	r.meddle = nil
}

func crashReports(r *crashRun) {
	r.start(fewJobs)
	leased := r.wrote(r.Create(job.Report{Stream: "a", Key: "k", Change: job.Change{Worker: "w", Lease: new(job.Duration(time.Hour))}}, 0))
	plain := r.add("b", job.Running)
	for i := range 3 {
		r.wrote(r.AddEvent(leased, job.Event{Message: fmt.Sprint("step ", i)}, 0))
	}
	r.restart()
	r.wrote(r.Update(plain, job.Change{Status: job.Succeeded}, 0))
	r.wrote(r.Pin(plain, true))
	r.Pulse()
	r.wrote(r.Update(leased, job.Change{Status: job.Failed, Error: new("broke")}, 0))
	r.restart()
	r.restart()
	r.did(r.Close())
}

func crashPruning(r *crashRun) {
	r.start(fewJobs)
	for _, status := range job.FinishedStatuses {
		r.add("a", status)
	}
	r.Pulse()
	batch, err := r.CreateAll([]job.Report{statusReport("b", job.Succeeded), statusReport("b", job.Failed), statusReport("c", job.Skipped)}, 0)
	storetest.Must(r.t, err)
	r.wrote(batch[2], nil)
	r.Clock.Add(20 * 24 * time.Hour)
	r.did(r.Tick())
	r.add("a", job.Succeeded)
	r.Options.Policy.MaxJobs = 1
	r.restart()
	r.add("a", job.Failed)
}

func crashConcurrent(r *crashRun) {
	r.start(fewJobs)
	var writers sync.WaitGroup
	for writer := range 4 {
		writers.Go(func() {
			for range 2 {
				id := r.add(fmt.Sprint("w", writer), job.Running)
				r.wrote(r.Update(id, job.Change{Status: job.FinishedStatuses[writer]}, 0))
			}
		})
	}
	writers.Go(func() { r.did(r.Checkpoint()) })
	writers.Wait()
}

// crashFaults fails a journal write and a journal sync, and then a step of each recovery.
func crashFaults(r *crashRun) {
	r.start(fewJobs)
	for _, kinds := range [][]disktest.Kind{{disktest.Sync}, {disktest.Write, disktest.Sync}, {disktest.Sync, disktest.Rename}} {
		r.add("a", job.Succeeded)
		r.meddle = func(c disktest.Call) error {
			if len(kinds) > 0 && c.Kind == kinds[0] {
				kinds = kinds[1:]
				return syscall.EIO
			}
			return nil
		}
		r.promise.inDoubt = true
		if _, err := r.Create(statusReport("refused", job.Queued), 0); err == nil {
			r.t.Error("a write that failed was acknowledged")
		}
		for attempt := 0; attempt < 3 && r.Health() != nil; attempt++ {
			r.Clock.Add(jobstore.PulseInterval)
			r.Pulse()
		}
		r.promise.inDoubt = false
	}
	r.add("a", job.Failed)
}
