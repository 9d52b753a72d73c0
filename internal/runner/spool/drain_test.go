package spool

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"jobsd/internal/client"
	"jobsd/internal/observe"
)

func names(t *testing.T, s Spool) (names []string) {
	files, err := os.ReadDir(s.place.Spool)
	must(t, err)
	for _, file := range files {
		names = append(names, file.Name())
	}
	return names
}

func TestOnlyPlainEntriesAreRead(t *testing.T) {
	s, elsewhere := At(client.PlaceOf(t.TempDir())), At(client.PlaceOf(t.TempDir()))
	mustPut(t, s, "good")
	in := func(name string) string { return filepath.Join(s.place.Spool, name) }
	must(t, errors.Join(
		os.Mkdir(in("0-dir.run"), 0o700),
		os.WriteFile(in("0-empty.run"), nil, 0o600),
		syscall.Mkfifo(in("0-fifo.run"), 0o600),
		os.Link(mustPut(t, elsewhere, "hard"), in("0-hard.run")),
		os.Rename(mustPut(t, s, ""), in("0-keyless.run")),
		os.Symlink(mustPut(t, elsewhere, "soft"), in("0-soft.run")),
		os.WriteFile(in("notes.tmp"), nil, 0o600),
		os.Rename(mustPut(t, s, "huge"), in("0-huge.run")), os.Truncate(in("0-huge.run"), maxEntryBytes+1),
	))
	expect(t, drained(t, s, byKey), "good")
	expect(t, names(t, s), "0-dir.run.bad", "0-empty.run.bad", "0-fifo.run.bad", "0-hard.run.bad", "0-huge.run.bad",
		"0-keyless.run.bad", "0-soft.run.bad", "notes.tmp")
	expect(t, drained(t, s, byKey))
}

func TestDamagedLogCostsNoResult(t *testing.T) {
	s := At(client.PlaceOf(t.TempDir()))
	must(t, os.Truncate(mustPut(t, s, "k"), 3*512+50))
	expect(t, drained(t, s, func(_ uint32, e *Entry) string {
		return fmt.Sprint(e.Report.Status, len(slices.Collect(e.Log)), len(e.Report.Progress))
	}), "failed 0 1")
}

func TestLeftoversAge(t *testing.T) {
	s := At(client.PlaceOf(t.TempDir()))
	must(t, os.Mkdir(s.place.Spool, 0o700))
	for _, name := range []string{"a.run.bad", "b.run.tmp", "notes.tmp"} {
		path := filepath.Join(s.place.Spool, name)
		must(t, errors.Join(os.WriteFile(path, nil, 0o600), os.Chtimes(path, epoch, epoch)))
	}
	after := func(hours time.Duration) []string {
		_, err := (&Drain{Spool: s}).Pass(t.Context(), epoch.Add(hours*time.Hour))
		must(t, err)
		return names(t, s)
	}
	expect(t, after(23), "a.run.bad", "b.run.tmp", "notes.tmp")
	expect(t, after(25), "a.run.bad", "notes.tmp")
	expect(t, after(31*24), "notes.tmp")
}

func TestRefusedEntriesBlockNoOther(t *testing.T) {
	s := At(client.PlaceOf(t.TempDir()))
	const stuck = maxSetbacks + 2
	for i := range stuck {
		mustPut(t, s, fmt.Sprint("a", i))
	}
	mustPut(t, s, "invalid")
	mustPut(t, s, "valid")
	var delivered []string
	refusing := true
	drain := Drain{Spool: s, Log: slog.New(slog.DiscardHandler), Deliver: func(_ context.Context, _ uint32, e *Entry) error {
		if e.Report.Key == "invalid" {
			return observe.NewProblem(http.StatusBadRequest, "invalid_request", "")
		} else if refusing && e.Report.Key != "valid" {
			return observe.NewProblem(http.StatusTooManyRequests, "max_active_reached", "")
		}
		delivered = append(delivered, e.Report.Key)
		return nil
	}}
	pass := func() {
		_, err := drain.Pass(t.Context(), epoch)
		must(t, err)
	}
	pass()
	pass()
	expect(t, delivered, "valid")
	refusing = false
	pass()
	if left := names(t, s); len(delivered) != stuck+1 || len(left) != 1 || filepath.Ext(left[0]) != badSuffix {
		t.Errorf("delivered %q, left %q", delivered, left)
	}
}
