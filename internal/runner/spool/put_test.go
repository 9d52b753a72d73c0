package spool

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"jobsd/internal/client"
	"jobsd/internal/job"
	"jobsd/internal/redact"
)

var epoch = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func entry(key string, status job.Status) Entry {
	return Entry{Report: job.Report{Stream: "s", Key: key, Change: job.Change{Status: status, StartedAt: epoch}}}
}

// put stores an entry with as much log as is allowed, and returns how much that was.
func put(s Spool, e Entry) (logBytes int64, err error) {
	err = s.Put(e, redact.New(redact.Options{}), func(room int64) iter.Seq[Batch] {
		logBytes = room
		return slices.Values([]Batch{{From: 7, Lines: Bytes(make([]byte, min(room, 100)))}})
	})
	return logBytes, err
}

func mustPut(t *testing.T, s Spool, key string) string {
	t.Helper()
	e := entry(key, job.Failed)
	_, err := put(s, e)
	must(t, err)
	return filepath.Join(s.place.Spool, s.name(e.Report))
}

// drained returns what one pass delivers.
func drained(t *testing.T, s Spool, describe func(uid uint32, e *Entry) string) (got []string) {
	t.Helper()
	drain := Drain{Spool: s, Log: slog.New(slog.DiscardHandler), Deliver: func(_ context.Context, uid uint32, e *Entry) error {
		got = append(got, describe(uid, e))
		return nil
	}}
	_, err := drain.Pass(t.Context(), time.Now())
	must(t, err)
	return got
}

func byKey(_ uint32, e *Entry) string { return e.Report.Key }

func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func occupy(t *testing.T, s Spool, size int64) {
	t.Helper()
	path := filepath.Join(s.place.Spool, fmt.Sprint("ballast", os.Geteuid()))
	must(t, errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, size)))
}

func TestEntryComesBackWhole(t *testing.T) {
	s := At(client.PlaceOf(filepath.Join(t.TempDir(), "new", "dir")))
	e := entry("k", job.Failed)
	e.Inputs = []*Input{
		{Name: "données token=hunter2", Content: Bytes([]byte("a,b"))},
		{Name: "huge", Content: io.NewSectionReader(nil, 0, maxInputBytes+1)},
	}
	_, err := put(s, e)
	must(t, err)
	expect(t, drained(t, s, func(_ uint32, e *Entry) string {
		content, err := io.ReadAll(e.Inputs[0].Content)
		must(t, err)
		log := slices.Collect(e.Log)
		return fmt.Sprintln(e.Report.StartedAt, len(e.Inputs), e.Inputs[0].Name, string(content), log[0].From, log[0].Lines.Size(), e.Report.Progress[0].Message)
	}), fmt.Sprintln(epoch, "1 données token=[REDACTED] a,b 7 100 the input huge is not attached: the daemon was away, and the spool had no room for it"))
	expect(t, drained(t, s, byKey))
}

func TestLogsGoBeforeResultsAndSuccessesBeforeFailures(t *testing.T) {
	s := At(client.PlaceOf(t.TempDir()))
	mustPut(t, s, "first")
	for i, c := range []struct {
		used, mostLog int64
		status        job.Status
		err           error
	}{
		{0, maxLogBytes, job.Succeeded, nil},
		{maxExtraBytes - 2<<20, 1 << 20, job.Succeeded, nil},
		{maxExtraBytes, 0, job.Succeeded, nil},
		{MaxBytes * 9 / 10, 0, job.Succeeded, ErrFull},
		{MaxBytes * 9 / 10, 0, job.Failed, nil},
		{MaxBytes, 0, job.Failed, ErrFull},
	} {
		occupy(t, s, c.used)
		if log, err := put(s, entry(fmt.Sprint(i), c.status)); !errors.Is(err, c.err) || log > c.mostLog || log < c.mostLog*9/10 {
			t.Errorf("%+v: got %d bytes of log, %v", c, log, err)
		}
	}
}

func TestEntriesAreBoundedInNumber(t *testing.T) {
	s := At(client.PlaceOf(t.TempDir()))
	first := mustPut(t, s, "first")
	for i := range MaxEntries - 2 {
		must(t, os.Link(first, fmt.Sprint(first, i)))
	}
	mustPut(t, s, "last")
	if _, err := put(s, entry("more", job.Failed)); !errors.Is(err, ErrFull) {
		t.Errorf("got %v", err)
	}
}

func TestNoLinkLeadsOutOfTheDirectory(t *testing.T) {
	place, elsewhere := client.PlaceOf(t.TempDir()), t.TempDir()
	must(t, os.Symlink(elsewhere, place.Spool))
	_, err := put(At(place), entry("k", job.Failed))
	if files, _ := os.ReadDir(elsewhere); err == nil || len(files) > 0 {
		t.Errorf("got %v, %v", files, err)
	}
}

func TestEachDaemonHasItsOwnEntries(t *testing.T) {
	local := At(client.PlaceOf(t.TempDir()))
	one, other := local.For(&url.URL{Scheme: "https", Host: "one"}), local.For(&url.URL{Scheme: "https", Host: "other"})
	mustPut(t, local, "local")
	mustPut(t, one, "one")
	mustPut(t, other, "other")
	expect(t, drained(t, local, byKey), "local")
	expect(t, drained(t, local.For(&url.URL{Scheme: "https", Host: "ONE", Path: "/"}), byKey), "one")
	expect(t, drained(t, other, byKey), "other")
}

func TestMembersShareASpool(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can be several users")
	}
	const daemon, spoolGroup, alice, bob = 54320, 54329, 54321, 54322
	s := At(client.Place{Spool: t.TempDir()})
	remote := s.For(&url.URL{Scheme: "https", Host: "remote"})
	must(t, errors.Join(os.Chmod(filepath.Dir(s.place.Spool), 0o755),
		os.Chown(s.place.Spool, daemon, spoolGroup), os.Chmod(s.place.Spool, 0o777|os.ModeSticky|os.ModeSetgid)))
	as := func(uid, gid int, act func()) {
		must(t, errors.Join(syscall.Setegid(gid), syscall.Seteuid(uid)))
		defer func() { must(t, errors.Join(syscall.Seteuid(0), syscall.Setegid(0))) }()
		defer syscall.Umask(syscall.Umask(0o077))
		act()
	}

	var alices string
	as(alice, alice, func() {
		alices = mustPut(t, s, "alice")
		must(t, os.Chmod(mustPut(t, remote, "planted"), 0o644))
		occupy(t, s, MaxBytes)
		if _, err := put(s, entry("more", job.Failed)); !errors.Is(err, ErrFull) {
			t.Errorf("past her share: %v", err)
		}
	})
	as(bob, bob, func() {
		if log, err := put(s, entry("bob", job.Succeeded)); err != nil || log != maxLogBytes {
			t.Errorf("bob's share: %d bytes of log, %v", log, err)
		}
		if _, err := os.ReadFile(alices); !os.IsPermission(err) || !os.IsPermission(os.Remove(alices)) {
			t.Errorf("bob reaches alice's entry: %v", err)
		}
		expect(t, drained(t, remote, byKey))
	})
	mustPut(t, s, "root")
	as(daemon, spoolGroup, func() {
		got := drained(t, s, func(uid uint32, e *Entry) string { return fmt.Sprint(e.Report.Key, " ", uid) })
		expect(t, []string{strings.Join(got, ", ")}, "alice 54321, bob 54322, root 0")
		expect(t, drained(t, s, byKey))
	})
}
