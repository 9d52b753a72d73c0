package jobstore_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"jobsd/internal/disk"
	"jobsd/internal/disk/disktest"
	"jobsd/internal/job"
	"jobsd/internal/jobstore"
	"jobsd/internal/jobstore/history"
	"jobsd/internal/jobstore/journal"
	"jobsd/internal/jobstore/snapshot"
	"jobsd/internal/jobstore/storetest"
	"jobsd/internal/prune"
)

// dirFiles is a directory's files by their paths.
type dirFiles = map[string][]byte

func fileNames(files dirFiles) []string { return slices.Sorted(maps.Keys(files)) }

func retainedIDs(v *jobstore.View) string {
	var ids []uint64
	for r := range v.Jobs() {
		ids = append(ids, uint64(r.ID))
	}
	return fmt.Sprint(ids)
}

// specimen is one directory at several moments, for tests to damage.
type specimen struct {
	// early has jobs 1 to 3. The others have lost 2, and 5 once it came.
	early dirFiles
	// stopped has jobs 1, 3 and 4.
	stopped dirFiles
	// crashed is stopped with a journal, which finishes 4, adds 6 and 7, and removes 1.
	crashed dirFiles
	// midway is crashed with a checkpoint that has committed and not yet renamed its file.
	midway dirFiles
	// stoppedAgain is midway after a clean stop.
	stoppedAgain dirFiles
	// segment is the journal of crashed, and states has the history before each frame and after the last.
	segment string
	states  []*history.State
}

func newSpecimen(t testing.TB) *specimen {
	var sp specimen
	s := storetest.Open(t, storetest.WithPolicy(func(p *prune.Policy) { p.MaxJobs = 4 }), func(o *jobstore.Options) { o.ConfigFile = "/etc/jobsd.yaml" })
	files := func() dirFiles { return s.Disk().Files(jobstore.ReserveFile) }
	step := func(_ jobstore.Written, err error) {
		storetest.Must(t, err)
		sp.states = append(sp.states, s.View().State)
	}
	s.Add("a", job.Succeeded)
	s.Add("a", job.Failed)
	s.Add("b", job.Failed)
	storetest.Must(t, s.Checkpoint())
	sp.early = files()
	s.Report(job.Report{Stream: "c", Progress: []job.Event{{Message: "one"}}, Change: job.Change{Worker: "w", Lease: new(job.Duration(job.MaxLease))}})
	storetest.Must(t, errors.Join(s.Forget(2), s.Forget(s.Add("b", job.Succeeded).ID), s.Close()))
	sp.stopped = files()

	s.Restart()
	step(jobstore.Written{}, nil)
	step(s.AddEvent(4, job.Event{Message: "two"}, 0))
	step(s.Create(statusReport("d", job.Failed), 0))
	step(s.Update(4, job.Change{Status: job.Cancelled}, 0))
	step(s.Create(statusReport("d", job.Failed), 0))
	sp.crashed = files()
	segments, err := journal.List(s.Disk())
	storetest.Must(t, err)
	sp.segment = journal.Name(segments[0])

	s.Disk().Intercept(func(c disktest.Call) error {
		if c == (disktest.Call{Kind: disktest.Rename, Name: snapshot.NextFile}) {
			sp.midway = files()
		}
		return nil
	})
	storetest.Must(t, s.Checkpoint())
	s.Disk().Intercept(nil)
	storetest.Must(t, errors.Join(s.Check(), s.Close()))
	sp.stoppedAgain = files()
	return &sp
}

// withFile returns files with one replaced, or left out if content is nil.
func withFile(files dirFiles, name string, content []byte) dirFiles {
	files = maps.Clone(files)
	if files[name] = content; content == nil {
		delete(files, name)
	}
	return files
}

func withFlippedBit(files dirFiles, name string, offset int) dirFiles {
	content := bytes.Clone(files[name])
	content[offset] ^= 1 << (offset % 8)
	return withFile(files, name, content)
}

func diskHolding(t *testing.T, files dirFiles) *disktest.Disk {
	d := disktest.New()
	for name, content := range files {
		if dir, _, nested := strings.Cut(name, "/"); nested {
			storetest.Must(t, d.Mkdir(dir))
		}
		storetest.Must(t, d.Replace(name, content))
	}
	for _, dir := range []string{".", "logs", "inputs"} {
		_ = d.SyncDir(dir) // it need not exist
	}
	return d
}

func readDirectory(t *testing.T, files dirFiles) (*jobstore.View, error) {
	s, err := jobstore.OpenReadOnly(recoveryOptions(diskHolding(t, files)))
	if err != nil {
		return nil, err
	}
	return s.View(), nil
}

// expectRefusal checks that a start names the damage and the next step, and changes nothing.
func expectRefusal(t *testing.T, files dirFiles, wanted string) {
	t.Helper()
	d := diskHolding(t, files)
	_, err := jobstore.Open(recoveryOptions(d))
	_, ok := errors.AsType[*disk.DamageError](err)
	if !ok || !strings.Contains(err.Error(), wanted) || !strings.Contains(err.Error(), "run `jobsd repair`") {
		t.Fatalf("the start ended with %v, want damage and %q", err, wanted)
	}
	if !maps.EqualFunc(d.Files(), files, bytes.Equal) {
		t.Fatalf("the refused start changed the directory: %s", cmp.Diff(fileNames(files), fileNames(d.Files())))
	}
}

func TestDamageJournalCutAtEveryByte(t *testing.T) {
	t.Parallel()
	sp := newSpecimen(t)
	content := sp.crashed[sp.segment]
	frames := journal.Frames(content)
	whole := 0
	for size := range frames[len(frames)-1].End() + 2 {
		if whole < len(frames) && frames[whole].End() == size {
			whole++
		}
		v, err := readDirectory(t, withFile(sp.crashed, sp.segment, content[:size]))
		if err == nil {
			err = v.Difference(sp.states[whole])
		}
		if err != nil {
			t.Fatalf("cut to %d bytes: %v", size, err)
		}
	}
}

func TestDamageJournalBitFlippedInEveryByte(t *testing.T) {
	t.Parallel()
	sp := newSpecimen(t)
	frames := journal.Frames(sp.crashed[sp.segment])
	sp.crashed[sp.segment] = sp.crashed[sp.segment][:frames[len(frames)-1].End()+16]
	for i, frame := range frames {
		for offset := frame.Offset; offset < frame.End(); offset++ {
			files := withFlippedBit(sp.crashed, sp.segment, int(offset))
			if i < len(frames)-1 {
				expectRefusal(t, files, fmt.Sprintf("%s is damaged at byte %d:", sp.segment, frame.Offset))
			} else if v, err := readDirectory(t, files); err != nil || v.Difference(sp.states[i]) != nil {
				t.Fatalf("byte %d: the last frame was not dropped as a torn one is: %v", offset, err)
			}
		}
	}
}

func TestDamageStopsTheStart(t *testing.T) {
	sp := newSpecimen(t)
	for name, c := range damageCases(sp) {
		t.Run(name, func(t *testing.T) { expectRefusal(t, c.files, c.message) })
	}
}

func TestDamageNewerFormatIsLeftAlone(t *testing.T) {
	sp := newSpecimen(t)
	for _, ledger := range [][]byte{
		bytes.Replace(sp.stopped[snapshot.LedgerFile], []byte(`"version":1`), []byte(`"version":2`), 1),
		[]byte(`{"version":2,"streams":{"a new":"shape"}}`),
	} {
		files := withFile(sp.stopped, snapshot.LedgerFile, ledger)
		d := diskHolding(t, files)
		_, openErr := jobstore.Open(recoveryOptions(d))
		_, repairErr := jobstore.Repair(recoveryOptions(d))
		if !errors.Is(openErr, snapshot.ErrNewerVersion) || !errors.Is(repairErr, snapshot.ErrNewerVersion) || !cmp.Equal(d.Files(), files) {
			t.Errorf("start: %v; repair: %v; files: %v", openErr, repairErr, fileNames(d.Files()))
		}
	}
}

func TestDamageOlderSnapshotOverANewerLedgerIsAdopted(t *testing.T) {
	sp := newSpecimen(t)
	restored := sp.early[snapshot.JobsFile]
	s := storetest.Open(t, storetest.WithFS(diskHolding(t, withFile(sp.stopped, snapshot.JobsFile, restored))), func(o *jobstore.Options) { o.DefaultsMeant = true })
	s.Add("a", job.Succeeded)
	if got := retainedIDs(s.View()); got != "[1 2 3 6]" || s.View().Tombstone(2) != nil {
		t.Errorf("the jobs are %s, want the restored ones and one beyond the ledger's counter", got)
	}
	names, err := jobstore.SetAsideFiles(s.Disk())
	if err != nil || len(names) != 1 || !bytes.Equal(s.Disk().Files()[names[0]], restored) {
		t.Errorf("set aside: %v, %v", names, err)
	}
}
