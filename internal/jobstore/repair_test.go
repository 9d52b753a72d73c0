package jobstore_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"jobsd/internal/disk/disktest"
	"jobsd/internal/job"
	"jobsd/internal/jobstore"
	"jobsd/internal/jobstore/history"
	"jobsd/internal/jobstore/snapshot"
	"jobsd/internal/jobstore/storetest"
)

// repairDisk repairs a disk, and checks that it is then whole and has all the originals.
func repairDisk(t *testing.T, d *disktest.Disk, originals dirFiles) (*jobstore.Repaired, *jobstore.View) {
	t.Helper()
	report, err := jobstore.Repair(recoveryOptions(d))
	storetest.Must(t, err)
	s, err := jobstore.OpenReadOnly(recoveryOptions(d))
	storetest.Must(t, err)
	storetest.Must(t, s.Check())
	expectNothingDestroyed(t, d, originals)
	return report, s.View()
}

func expectNothingDestroyed(t *testing.T, d *disktest.Disk, originals dirFiles) {
	t.Helper()
	present := slices.Collect(maps.Values(d.Files()))
	for name, content := range originals {
		if len(content) > 0 && !slices.ContainsFunc(present, func(other []byte) bool { return bytes.Equal(other, content) }) {
			t.Fatalf("the original %s is nowhere in %v", name, fileNames(d.Files()))
		}
	}
}

func repairFiles(t *testing.T, files dirFiles) (*jobstore.Repaired, *jobstore.View) {
	t.Helper()
	return repairDisk(t, diskHolding(t, files), files)
}

func TestRepairSavesEveryWholeJob(t *testing.T) {
	sp := newSpecimen(t)
	for name, c := range damageCases(sp) {
		t.Run(name, func(t *testing.T) {
			d := diskHolding(t, c.files)
			report, v := repairDisk(t, d, c.files)
			if got := retainedIDs(v); got != c.saved || uint64(v.LastID) < c.issued || report.Jobs != v.JobCount() || report.NextID != v.LastID+1 {
				t.Errorf("jobs %s and counter %d, want %s and at least %d; report %+v", got, v.LastID, c.saved, c.issued, report)
			}
			if !strings.Contains(report.Damage, c.message) {
				t.Errorf("the report's damage is %q", report.Damage)
			}
			for r := range v.Jobs() {
				known := func(state *history.State) bool {
					return state.Job(r.ID) != nil && bytes.Equal(state.Job(r.ID).Line(), r.Line())
				}
				if c.lossless && !known(sp.states[len(sp.states)-1]) && (c.issued > 5 || !known(sp.states[0])) {
					t.Errorf("saved as %s", r.Line())
				}
			}
			s := storetest.Open(t, storetest.WithFS(d.AfterPowerLoss(nil)), func(o *jobstore.Options) { o.DefaultsMeant = true })
			if id := s.Add("new", job.Succeeded).ID; id != report.NextID {
				t.Errorf("the next job is %s, and the report says %s", id, report.NextID)
			}
		})
	}
}

func TestRepairReportsWhatItCouldNotSave(t *testing.T) {
	cases := damageCases(newSpecimen(t))
	for name, want := range map[string]string{
		"cut-off jobs.json":               "jobs.json:4 [job-000004] jobs.json:0 [] ",
		"unknown status":                  "jobs.json:3 [job-000003] ",
		"missing jobs.json":               "jobs.json:0 [] ",
		"broken frame":                    "journal-0000000005.wal:0 [job-000004] ",
		"missing journal":                 "journal-0000000005.wal:0 [] ",
		"missing ledger":                  "ledger.json:0 [] ",
		"older jobs.json under a journal": "removed [job-000002] ",
		"one id twice":                    "renumbered [{job-000004 job-000006}] ",
	} {
		report, _ := repairFiles(t, cases[name].files)
		var got strings.Builder
		for _, loss := range report.Lost {
			fmt.Fprintf(&got, "%s:%d %v ", loss.File, loss.Line, loss.IDs)
		}
		if len(report.StillRemoved) > 0 {
			fmt.Fprintf(&got, "removed %v ", report.StillRemoved)
		}
		if len(report.Renumbered) > 0 {
			fmt.Fprintf(&got, "renumbered %v ", report.Renumbered)
		}
		if got.String() != want {
			t.Errorf("%s: %q, want %q", name, got.String(), want)
		}
	}
}

func TestRepairLeavesAHealthyDirectoryAlone(t *testing.T) {
	sp := newSpecimen(t)
	torn := withFile(sp.crashed, sp.segment, sp.crashed[sp.segment][:500])
	for _, files := range []dirFiles{{}, {snapshot.JobsFile: []byte(olderFormat)}, sp.stopped, sp.crashed, sp.midway, torn} {
		d := diskHolding(t, files)
		d.FailWrites(syscall.EROFS)
		if report, _ := repairDisk(t, d, files); report.Damage != "" || !cmp.Equal(d.Files(), files) {
			t.Errorf("with %v the report is %+v", fileNames(files), report)
		}
	}
}

func TestRepairOfALedgerWithAFlippedBit(t *testing.T) {
	t.Parallel()
	sp := newSpecimen(t)
	sp.crashed[sp.segment] = bytes.TrimRight(sp.crashed[sp.segment], "\x00")
	ledger := sp.crashed[snapshot.LedgerFile]
	const stride = 5 // odd, so that every bit has its turn
	lostConfig, lostTombstones := 0, 0
	for offset := len(`{"version":1`); offset < len(ledger); offset += stride {
		report, v := repairFiles(t, withFlippedBit(sp.crashed, snapshot.LedgerFile, offset))
		if got := retainedIDs(v); got != "[3 4 6 7]" || v.LastID < 7 || report.Damage == "" {
			t.Fatalf("byte %d: jobs %s, counter %d, damage %q", offset, got, v.LastID, report.Damage)
		}
		if v.ConfigFile != "/etc/jobsd.yaml" {
			lostConfig++
		}
		if v.Tombstone(2) == nil && v.Tombstone(5) == nil {
			lostTombstones++
		}
	}
	// A flip costs no more than the entry that it hits.
	if lostTombstones > 0 || lostConfig > 1+len(`"config_file":"/etc/jobsd.yaml"`)/stride {
		t.Errorf("%d repairs lost both tombstones, and %d the configuration file", lostTombstones, lostConfig)
	}
}

func TestRepairMasksAndDoesNotPrune(t *testing.T) {
	_, v := repairFiles(t, dirFiles{snapshot.JobsFile: []byte(strings.TrimSuffix(olderFormat, "]\n"))})
	if got := retainedIDs(v); got != "[7 8 9]" || v.Job(7).Status != job.Running || bytes.Contains(v.Job(8).Line(), []byte("hunter2")) {
		t.Errorf("jobs %s: %s, %s", got, v.Job(7).Line(), v.Job(8).Line())
	}
}

func TestRepairWithoutALedgerUsesTheOtherFiles(t *testing.T) {
	s := storetest.Open(t)
	blob := []byte("input")
	id := fmt.Sprintf("%x", sha256.Sum256(blob))
	storetest.Must(t, s.PutInput(history.Input{ID: id, Size: int64(len(blob))}, ""))
	s.Report(job.Report{Stream: "a", Inputs: []string{id}})
	storetest.Must(t, s.Close())
	files := withFile(s.Disk().Files(jobstore.ReserveFile), snapshot.LedgerFile, nil)
	files["inputs/"+id], files["inputs/notes.txt"], files["logs/job-123456.abcdefghijklmnopqrstuvwxyz.jsonl"] = blob, blob, blob

	options := recoveryOptions(diskHolding(t, files))
	options.ConfigFile = "/etc/jobsd.yaml"
	_, err := jobstore.Repair(options)
	storetest.Must(t, err)
	repaired, err := jobstore.OpenReadOnly(options)
	storetest.Must(t, err)
	v := repaired.View()
	if input, _ := v.Input(id); v.InputCount() != 1 || input.Size != 5 || input.Uses != 1 || v.LastID < 123456 || v.ConfigFile != options.ConfigFile {
		t.Errorf("%d inputs, with %+v; counter %d; configuration %q", v.InputCount(), input, v.LastID, v.ConfigFile)
	}
}

func TestRepairCutShortAtEveryFileOperation(t *testing.T) {
	t.Parallel()
	luck := rand.New(rand.NewPCG(1, 0))
	cases := damageCases(newSpecimen(t))
	for _, name := range []string{"one id twice", "broken frame", "checkpoint with half its file", "checkpoint without its ledger", "checkpoint, jobs.json restored"} {
		t.Run(name, func(t *testing.T) {
			files := cases[name].files
			d := diskHolding(t, files)
			var points []*disktest.Disk
			d.Intercept(func(c disktest.Call) error {
				if !c.Reads() && c.Kind != disktest.Close {
					points = append(points, d.AfterKill())
				}
				return nil
			})
			_, want := repairDisk(t, d, files)
			for i, point := range points {
				for _, crashed := range []*disktest.Disk{point.AfterPowerLoss(luck), point} {
					_, got := repairDisk(t, crashed, files)
					if err := got.Difference(want.State); err != nil {
						t.Fatalf("after a crash at operation %d: %v", i, err)
					}
				}
				storetest.Open(t, storetest.WithFS(point), func(o *jobstore.Options) { o.DefaultsMeant = true })
			}
		})
	}
}

func TestRepairWithAFaultInEveryCall(t *testing.T) {
	files := damageCases(newSpecimen(t))["checkpoint with half its file"].files
	_, want := repairFiles(t, files)
	for n, failed := 1, true; failed; n++ {
		d, calls := diskHolding(t, files), 0
		d.Intercept(func(disktest.Call) error {
			if calls++; calls == n {
				return syscall.EIO
			}
			return nil
		})
		_, err := jobstore.Repair(recoveryOptions(d))
		if failed = calls >= n; failed != (err != nil) {
			t.Fatalf("with call %d of %d failing, the repair ended with %v", n, calls, err)
		}
		d.Intercept(nil)
		_, got := repairDisk(t, d, files)
		storetest.Must(t, got.Difference(want.State))
	}
}

func FuzzRepair(f *testing.F) {
	f.Add(uint8(0), uint16(10), uint16(0), []byte("\x00\x00"))
	f.Add(uint8(1), uint16(300), uint16(40), []byte(`{"id":"job-000003","stream":"b","status":"failed"}`))
	f.Add(uint8(2), uint16(700), uint16(3), []byte("null"))
	f.Add(uint8(4), uint16(90), uint16(200), []byte{})
	midway := newSpecimen(f).midway
	f.Fuzz(func(t *testing.T, file uint8, offset, length uint16, replacement []byte) {
		files := maps.Clone(midway)
		name := fileNames(files)[int(file)%len(files)]
		content := files[name]
		start := int(offset) % (len(content) + 1)
		files[name] = slices.Concat(content[:start], replacement, content[min(start+int(length), len(content)):])
		d := diskHolding(t, files)
		if _, err := jobstore.Repair(recoveryOptions(d)); errors.Is(err, snapshot.ErrNewerVersion) {
			t.Skip("the damage reads as a newer format")
		}
		// One file is damaged, and the others hold everything.
		if _, v := repairDisk(t, d, files); v.LastID < 7 || v.Job(7) == nil || v.Job(2) != nil && name == snapshot.LedgerFile {
			t.Errorf("jobs %s, counter %d", retainedIDs(v), v.LastID)
		}
	})
}
