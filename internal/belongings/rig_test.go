package belongings

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"jobsd/internal/config"
	"jobsd/internal/disk/disktest"
	"jobsd/internal/job"
	"jobsd/internal/joblog"
	"jobsd/internal/joblog/s3test"
	"jobsd/internal/jobstore/storetest"
	"jobsd/internal/prune"
)

const day = 24 * time.Hour

var must = storetest.Must

// rig is a store and its Keeper. Unless a test calls run, it takes Run's steps itself, with settle.
type rig struct {
	*Keeper
	t       testing.TB
	jobs    *storetest.Store
	archive config.Archive
	logged  bytes.Buffer
}

func newRig(t testing.TB, archive config.Archive, options ...storetest.Option) *rig {
	t.Helper()
	r := &rig{t: t, jobs: storetest.Open(t, options...), archive: archive}
	r.reopen()
	t.Cleanup(func() { r.Keeper.archive.get().Close() })
	return r
}

func (r *rig) reopen() {
	r.t.Helper()
	var err error
	r.Keeper, err = Open(Options{
		Dir: r.jobs.Options.FS, Store: r.jobs.Store, Archive: r.archive, Clock: r.jobs.Clock,
		Log: slog.New(slog.NewTextHandler(&r.logged, nil)),
	})
	must(r.t, err)
}

func (r *rig) crash() {
	r.t.Helper()
	r.Keeper.archive.get().Close()
	r.jobs.Crash()
	r.reopen()
}

func inDir(t testing.TB) config.Archive { return config.Archive{Dir: t.TempDir()} }

func inBucket(endpoint string) config.Archive {
	return config.Archive{S3: &config.S3{Bucket: s3test.Bucket, Region: s3test.Region, Endpoint: endpoint}}
}

func logCap(bytes int64) storetest.Option {
	return storetest.WithPolicy(func(p *prune.Policy) { p.MaxLogBytes = bytes })
}

// settle is what Run does after a tick.
func (r *rig) settle() {
	r.tend(r.t.Context(), r.store.View(), nil)
	r.problems.note(archiving, r.serveArchive(r.t.Context(), r.Keeper.archive.get(), false))
}

// run starts Run, until the test ends or the result is called.
func (r *rig) run() (stop func()) {
	ctx, cancel := context.WithCancel(r.t.Context())
	k := r.Keeper
	go k.Run(ctx)
	stop = func() {
		cancel()
		<-k.stopped
	}
	r.t.Cleanup(stop)
	return stop
}

// pass lets time pass, and ticks as the daemon does.
func (r *rig) pass(d time.Duration) {
	r.t.Helper()
	r.jobs.Clock.Add(d)
	must(r.t, r.jobs.Tick())
	r.Tick()
}

func output(texts ...string) (batch joblog.Batch) {
	for _, text := range texts {
		batch.Lines = append(batch.Lines, joblog.Line{TS: storetest.Start, Stream: joblog.Stdout, Line: text})
	}
	return batch
}

// kilobytes returns lines that each take 1,000 bytes in a file.
func kilobytes(count int) []string {
	return slices.Repeat([]string{strings.Repeat(".", 942)}, count)
}

func (r *rig) print(id job.ID, texts ...string) {
	r.t.Helper()
	_, err := r.Append(r.t.Context(), id, 0, output(texts...))
	must(r.t, err)
}

// add makes a job with a log.
func (r *rig) add(stream string, status job.Status, texts ...string) job.ID {
	r.t.Helper()
	id := r.jobs.Add(stream, status).ID
	r.print(id, texts...)
	return id
}

func (r *rig) finish(id job.ID) {
	r.t.Helper()
	_, err := r.jobs.Update(id, job.Change{Status: job.Succeeded}, 0)
	must(r.t, err)
}

func texts(stored io.Reader) (lines []string, err error) {
	content, err := io.ReadAll(stored)
	for line := range bytes.Lines(content) {
		lines = append(lines, joblog.Decode(line).Line)
	}
	return lines, err
}

func (r *rig) read(id job.ID) ([]string, error) {
	log, err := r.OpenLog(r.t.Context(), id)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	return texts(log)
}

func (r *rig) wantLog(id job.ID, want ...string) {
	r.t.Helper()
	got, err := r.read(id)
	must(r.t, err)
	if diff := cmp.Diff(want, got); diff != "" {
		r.t.Fatalf("the log of %s: %s", id, diff)
	}
}

func (r *rig) state(id job.ID) job.Log { return r.store.View().Job(id).Log }

// files lists a directory of the simulated disk.
func (r *rig) files(dir string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.jobs.Disk().Files())), func(name string) bool { return !strings.HasPrefix(name, dir+"/") })
}

// archived lists an archive in a directory.
func (r *rig) archived() (names []string) {
	r.t.Helper()
	entries, err := os.ReadDir(r.archive.Dir)
	must(r.t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// fail makes one kind of call on the files in dir fail.
func (r *rig) fail(kind disktest.Kind, dir string, err error) {
	r.jobs.Disk().Intercept(func(c disktest.Call) error {
		if c.Kind == kind && strings.HasPrefix(c.Name, dir) {
			return fmt.Errorf("/var/lib/private/%s: %w", c.Name, err)
		}
		return nil
	})
}

func (r *rig) mend() { r.jobs.Disk().Intercept(nil) }

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s: %s", what, diff)
	}
}

func (r *rig) wantProblem(part string) {
	r.t.Helper()
	if got := r.Status().Problem; !strings.Contains(got, part) || (got == "") != (part == "") || strings.Contains(got, "/var/lib") {
		r.t.Fatalf("the problem is %q, want %q", got, part)
	}
}
