package backup_test

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"jobsd/internal/backup"
	"jobsd/internal/belongings"
	"jobsd/internal/disk"
	"jobsd/internal/disk/disktest"
	"jobsd/internal/job"
	"jobsd/internal/joblog"
	"jobsd/internal/jobstore"
	"jobsd/internal/jobstore/storetest"
	"jobsd/internal/prune"
)

// source is a directory that is being served.
type source struct {
	*storetest.Store
	keeper *belongings.Keeper
}

func newSource(t *testing.T, options ...storetest.Option) source {
	s := storetest.Open(t, options...)
	keeper, err := belongings.Open(belongings.Options{Dir: s.Options.FS, Store: s.Store, Clock: s.Clock})
	storetest.Must(t, err)
	return source{s, keeper}
}

// record runs a job whose input file and log both hold its key.
func (s source) record(key string) (job.ID, error) {
	input, err := s.keeper.PutInput(belongings.Upload{Content: strings.NewReader(key)})
	if err != nil {
		return 0, err
	}
	w, err := s.Create(job.Report{Stream: "a", Key: key, Inputs: []string{input.ID}}, 0)
	if err != nil {
		return 0, err
	}
	if _, err := s.keeper.Append(context.Background(), w.ID, 0, joblog.Batch{Lines: []joblog.Line{{TS: storetest.Start, Stream: "stdout", Line: key}}}); err != nil {
		return 0, err
	}
	_, err = s.Update(w.ID, job.Change{Status: job.Succeeded}, 0)
	return w.ID, err
}

func unpack(t *testing.T, archive []byte) (restored *disktest.Disk, names []string) {
	restored = disktest.New()
	for r := tar.NewReader(bytes.NewReader(archive)); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return restored, names
		}
		storetest.Must(t, err)
		if mode := header.FileInfo().Mode(); mode == fs.ModeDir|disk.DirMode {
			storetest.Must(t, restored.Mkdir(path.Clean(header.Name)))
			continue
		} else if mode != disk.FileMode {
			t.Errorf("%s has mode %v", header.Name, mode)
		}
		content, err := io.ReadAll(r)
		storetest.Must(t, errors.Join(err, restored.Replace(header.Name, content)))
		names = append(names, header.Name)
	}
}

// expectWhole checks that each finished job of a restored directory has its input file and its log.
func expectWhole(t *testing.T, restored source) {
	t.Helper()
	for r := range restored.View().Jobs() {
		input, _, err := restored.keeper.OpenInput(r.Inputs[0])
		storetest.Must(t, err)
		if content, err := io.ReadAll(input); err != nil || string(content) != r.Key {
			t.Errorf("the input of %s holds %q, %v", r.ID, content, err)
		}
		lines, _, err := restored.keeper.Tail(t.Context(), r.ID, 10)
		if r.Status == job.Succeeded && (err != nil || len(lines) != 1 || lines[0].Line != r.Key) {
			t.Errorf("the log of %s holds %v, %v", r.ID, lines, err)
		}
	}
}

func TestBackupHoldsTheHistoryAndNothingElse(t *testing.T) {
	s := newSource(t)
	for _, key := range []string{"kept", "forgotten"} {
		_, err := s.record(key)
		storetest.Must(t, err)
	}
	storetest.Must(t, s.Forget(2))
	s.Report(job.Report{Stream: "only in the journal", Key: "kept", Inputs: s.View().Job(1).Inputs, Change: job.Change{Status: job.Failed}})
	d := s.Disk()
	storetest.Must(t, errors.Join(d.Mkdir("spool"), d.Mkdir(jobstore.SetAsideDir)))
	for _, name := range []string{"tokens.json", "session.key", "jobsd.lock", "spool/x", "set-aside/x", "logs/notes.txt", "inputs/.upload-" + strings.Repeat("A", 26)} {
		storetest.Must(t, d.Replace(name, []byte("x")))
	}

	var archive bytes.Buffer
	d.FailWrites(syscall.EROFS)
	summary, err := backup.Write(&archive, s.Options, "tokens.json", "absent.json")
	d.FailWrites(nil)
	storetest.Must(t, err)
	unpacked, names := unpack(t, archive.Bytes())
	for i, name := range names {
		names[i], _, _ = strings.Cut(name, "/")
	}
	slices.Sort(names)
	if diff := cmp.Diff([]string{"inputs", "inputs", "jobs.json", "ledger.json", "logs", "tokens.json"}, names); diff != "" {
		t.Error(diff)
	}
	if want := (backup.Summary{Jobs: 2, Logs: 1, Inputs: 2, Bytes: unpacked.Used()}); summary != want {
		t.Errorf("the summary is %+v, want %+v", summary, want)
	}
	restored := newSource(t, storetest.WithFS(unpacked))
	storetest.Must(t, restored.View().Difference(s.View().State))
	expectWhole(t, restored)
	if aside, err := jobstore.SetAsideFiles(unpacked); err != nil || len(aside) > 0 {
		t.Errorf("the restored jobs.json was adopted as another program's: %v, %v", aside, err)
	}
}

func TestBackupUnderLoadRestoresWhole(t *testing.T) {
	s := newSource(t, storetest.WithFS(storetest.RealDir(t)), storetest.WithPolicy(func(p *prune.Policy) { p.MaxJobs = 20 }))
	var acknowledged atomic.Uint64
	var load sync.WaitGroup
	for writer := range 4 {
		load.Go(func() {
			for i := range 40 {
				id, err := s.record(fmt.Sprint(writer, "-", i))
				if err == nil && i%5 == 0 {
					err = s.Checkpoint()
				}
				if err != nil {
					t.Error(err)
				}
				acknowledged.Store(uint64(id))
			}
		})
	}
	done := make(chan struct{})
	go func() {
		load.Wait()
		close(done)
	}()
	defer load.Wait()
	for backups, loaded := 0, true; loaded; backups++ {
		select {
		case <-done:
			loaded = false
			t.Logf("%d backups under load", backups)
		default:
		}
		before := job.ID(acknowledged.Load())
		var archive bytes.Buffer
		_, err := backup.Write(&archive, s.Options)
		storetest.Must(t, err)
		unpacked, _ := unpack(t, archive.Bytes())
		restored := newSource(t, storetest.WithFS(unpacked))
		if v := restored.View(); v.LastID < before || v.JobCount()+job.Sum(v.Totals.OverJobs.Count, job.Statuses) != int(v.LastID) {
			t.Fatalf("%s was acknowledged; the backup has %d jobs of %d, and removed %v", before, v.JobCount(), v.LastID, v.Totals.OverJobs.Count)
		}
		expectWhole(t, restored)
	}
}

func TestBackupFailsWhenAnyReadDoes(t *testing.T) {
	s := newSource(t)
	_, err := s.record("a")
	storetest.Must(t, err)
	defer s.Disk().Intercept(nil)
	for n, failed := 1, true; failed; n++ {
		calls := 0
		s.Disk().Intercept(func(disktest.Call) error {
			if calls++; calls == n {
				return syscall.EIO
			}
			return nil
		})
		_, err := backup.Write(io.Discard, s.Options, "tokens.json")
		if failed = calls >= n; failed != errors.Is(err, syscall.EIO) {
			t.Errorf("with call %d of %d failing: %v", n, calls, err)
		}
	}
}
