package daemon_test

import (
	"bytes"
	"errors"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"jobsd/internal/client"
	"jobsd/internal/daemon"
	"jobsd/internal/daemon/daemontest"
	"jobsd/internal/job"
	"jobsd/internal/joblog"
	"jobsd/internal/jobstore"
	"jobsd/internal/redact"
	"jobsd/internal/runner/spool"
)

// spoolFixture is a daemon with a shared spool, whose loop runs.
type spoolFixture struct {
	*testing.T
	*daemontest.Daemon
	own, shared client.Place
}

func newSpoolFixture(t *testing.T) *spoolFixture {
	f := &spoolFixture{T: t, shared: client.Place{Spool: t.TempDir()}}
	f.Daemon = daemontest.Start(t, "", func(o *daemon.Options) { o.Config.Shared.Spool = f.shared.Spool })
	f.own = client.PlaceOf(f.Options.Dir)
	stopped := make(chan error)
	go func() { stopped <- f.Daemon.Run(t.Context(), nil, nil) }()
	t.Cleanup(func() { f.must(<-stopped) })
	return f
}

func (f *spoolFixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// drop leaves the entry of one and the same run, as a user, and waits until the daemon has taken it.
func (f *spoolFixture) drop(place client.Place, uid int, status job.Status) {
	staging := client.PlaceOf(f.TempDir())
	report := job.Report{Stream: "s", Key: "k", Change: job.Change{Status: status}}
	f.must(spool.At(staging).Put(spool.Entry{Report: report}, redact.New(redact.Options{}), func(int64) iter.Seq[spool.Batch] {
		return slices.Values([]spool.Batch{{Lines: spool.Bytes([]byte(`{"line":"hello"}`))}})
	}))
	staged, err := filepath.Glob(staging.Spool + "/*")
	f.must(err)
	path := filepath.Join(place.Spool, filepath.Base(staged[0]))
	f.must(errors.Join(os.MkdirAll(place.Spool, 0o700), os.Chown(staged[0], uid, -1), os.Rename(staged[0], path)))
	for deadline := time.Now().Add(time.Minute); err == nil; _, err = os.Stat(path) {
		if f.Clock.Add(jobstore.PulseInterval); time.Now().After(deadline) {
			f.Fatal("the entry is not taken")
		}
	}
}

func (f *spoolFixture) expect(id job.ID, owner job.Owner, status job.Status) {
	f.Helper()
	record, err := f.Store.View().Find(id)
	f.must(err)
	log := []byte(f.Local().Call("GET /api/v1/jobs/" + id.String() + "/log").Body)
	if record.Owner != owner || record.Status != status || bytes.Count(log, []byte("\n")) != 1 || joblog.Decode(log).Line != "hello" {
		f.Errorf("%s: got owner %d, %s, log %q", id, record.Owner, record.Status, log)
	}
}

func TestSpoolEntryThatComesBackChangesNothing(t *testing.T) {
	f := newSpoolFixture(t)
	for _, status := range []job.Status{job.Running, job.Failed, job.Failed, job.Running, job.Succeeded} {
		f.drop(f.own, os.Geteuid(), status)
	}
	f.expect(1, 0, job.Failed)
	if count := f.Store.View().JobCount(); count != 1 {
		t.Errorf("got %d jobs", count)
	}
}

func TestSpoolEntryIsItsOwnersReport(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give a file away")
	}
	const alice, bob = 54321, 54322
	f := newSpoolFixture(t)
	f.drop(f.shared, alice, job.Running)
	f.drop(f.shared, bob, job.Failed)
	f.drop(f.shared, 0, job.Succeeded)
	f.expect(1, alice, job.Running)
	f.expect(2, bob, job.Failed)
	f.expect(3, 0, job.Succeeded)
}
