package disktest_test

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"

	"jobsd/internal/disk"
	"jobsd/internal/disk/disktest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// started returns a disk with a durable file "a" that holds "old", and to which "new" was then added.
func started(t *testing.T) (*disktest.Disk, disk.File) {
	d := disktest.New()
	must(t, errors.Join(d.Replace("a", []byte("old")), d.SyncDir(".")))
	f, err := d.OpenWriter("a")
	must(t, err)
	_, err = f.WriteAt([]byte("new"), 3)
	must(t, err)
	return d, f
}

func outcomes(d *disktest.Disk, describe func(map[string][]byte) string) map[string]bool {
	seen, luck := make(map[string]bool), rand.New(rand.NewPCG(1, 2))
	for range 200 {
		seen[describe(d.AfterPowerLoss(luck).Files())] = true
	}
	return seen
}

func contentOfA(files map[string][]byte) string { return string(files["a"]) }

func TestPowerLossSparesOnlyWhatWasSynced(t *testing.T) {
	d, f := started(t)
	seen := outcomes(d, contentOfA)
	if !seen["old"] || !seen["oldnew"] || !seen["oldn"] || !seen["old\x00\x00\x00"] || len(seen) < 20 {
		t.Errorf("outcomes: %v", seen)
	}
	for content := range seen {
		if !strings.HasPrefix(content, "old") {
			t.Errorf("synced bytes became %q", content)
		}
	}
	must(t, f.Sync())
	if seen := outcomes(d, contentOfA); len(seen) != 1 || !seen["oldnew"] {
		t.Errorf("outcomes after a sync: %v", seen)
	}
}

func TestPowerLossReordersDirectoryChanges(t *testing.T) {
	d, _ := started(t)
	must(t, errors.Join(d.Rename("a", "b"), d.Mkdir("sub"), d.Replace("sub/c", nil), d.SyncDir("sub")))
	seen := outcomes(d, func(files map[string][]byte) string { return strings.Join(slices.Sorted(maps.Keys(files)), " ") })
	if want := map[string]bool{"a": true, "b": true, "a sub/c": true, "b sub/c": true}; !maps.Equal(seen, want) {
		t.Errorf("outcomes: %v", seen)
	}
}

func TestAKillKeepsTheCacheAndItsRisk(t *testing.T) {
	d, f := started(t)
	killed := d.AfterKill()
	_, err := f.WriteAt([]byte("later"), 0)
	must(t, errors.Join(err, f.Sync()))
	if cached, stored := contentOfA(killed.Files()), contentOfA(killed.AfterPowerLoss(nil).Files()); cached != "oldnew" || stored != "old" {
		t.Errorf("the cache has %q and the disk %q", cached, stored)
	}
}

func TestARetriedSyncWritesNothing(t *testing.T) {
	d, f := started(t)
	d.FailWrites(syscall.EIO)
	if err := f.Sync(); !errors.Is(err, syscall.EIO) {
		t.Fatal(err)
	}
	d.FailWrites(nil)
	must(t, f.Sync())
	if cached, stored := contentOfA(d.Files()), contentOfA(d.AfterPowerLoss(nil).Files()); cached != "oldnew" || stored != "old\x00\x00\x00" {
		t.Errorf("the cache has %q and the disk %q", cached, stored)
	}
}

func TestAFullDiskCutsAWriteShort(t *testing.T) {
	d, f := started(t)
	d.SetCapacity(8)
	if n, err := f.WriteAt([]byte("12345"), 5); n != 3 || !errors.Is(err, syscall.ENOSPC) || !errors.Is(f.Allocate(9), syscall.ENOSPC) {
		t.Errorf("wrote %d bytes: %v", n, err)
	}
}
