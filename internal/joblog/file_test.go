package joblog

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"jobsd/internal/disk"
	"jobsd/internal/job"
	"jobsd/internal/redact"
)

const roomy = 8 << 20

var (
	now    = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	masker = redact.New(redact.Options{Paths: true})
)

// fataler is a testing.TB or a rapid.T.
type fataler interface {
	Helper()
	Fatal(args ...any)
}

func check(t fataler, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func logsDir(t testing.TB) *disk.Dir {
	t.Helper()
	dir, err := disk.OpenDir(t.TempDir())
	check(t, err)
	t.Cleanup(func() { check(t, dir.Close()) })
	check(t, dir.Mkdir(Dir))
	return dir
}

func newKey() Key { return Key{ID: 7, Name: NewName()} }

func printed(texts ...string) (batch Batch) {
	for _, text := range texts {
		batch.Lines = append(batch.Lines, Line{TS: now, Stream: Stdout, Line: text})
	}
	return batch
}

// numbered returns lines that each begin with their number.
func numbered(from int64, count, padding int) Batch {
	texts := make([]string, count)
	for i := range texts {
		texts[i] = fmt.Sprintf("%d %s", from+int64(i), strings.Repeat(".", padding))
	}
	batch := printed(texts...)
	batch.From = &from
	return batch
}

// decodeAll uses the general decoder, as a client does.
func decodeAll(t fataler, r io.Reader) (lines []Line) {
	t.Helper()
	stored, err := io.ReadAll(r)
	check(t, err)
	for text := range bytes.Lines(stored) {
		var line Line
		check(t, json.Unmarshal(text, &line))
		lines = append(lines, line)
	}
	return lines
}

func linesOf(t fataler, f *File) []Line {
	t.Helper()
	log, err := f.Snapshot()
	check(t, err)
	defer func() { _ = log.Close() }()
	return decodeAll(t, log.From(0))
}

func wantTexts(t *testing.T, f *File, want ...string) {
	t.Helper()
	var got []string
	for _, line := range linesOf(t, f) {
		got = append(got, line.Line)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatal(diff)
	}
}

// countNumbered returns how many lines are there or marked as cut, after checking that each is in its place.
func countNumbered(t fataler, lines []Line) (next int64) {
	t.Helper()
	for _, line := range lines {
		if line.Cut == 0 && !strings.HasPrefix(line.Line, strconv.FormatInt(next, 10)+" ") {
			t.Fatal("line ", next, " is ", line.Line)
		}
		next += max(1, line.Cut)
	}
	return next
}

func TestEveryLineIsKeptOnceOrCounted(t *testing.T) {
	const limit = 8 << 10
	dir := logsDir(t)
	rapid.Check(t, func(t *rapid.T) {
		f, seen := NewFile(dir, newKey()), Empty()
		var total int64
		var followed []Line
		for range rapid.IntRange(1, 8).Draw(t, "appends") {
			from := max(0, total+rapid.Int64Range(-20, 3).Draw(t, "shift"))
			count := rapid.IntRange(0, 90).Draw(t, "count")
			check(t, f.Append(numbered(from, count, rapid.IntRange(0, 700).Draw(t, "padding")), masker, limit, now))
			grew := count > 0 && from+int64(count) > total
			total = max(total, from+int64(count))
			lines := linesOf(t, f)
			if got := countNumbered(t, lines); got != total || f.Size() > limit {
				t.Fatalf("%d lines in %d bytes, want %d", got, f.Size(), total)
			}
			if grew && lines[len(lines)-1].Cut > 0 {
				t.Fatal("the newest line is cut")
			}
			switch rapid.IntRange(0, 3).Draw(t, "then") {
			case 0:
				f = NewFile(dir, f.Key())
			case 1:
				check(t, f.Shrink(rapid.Int64Range(256, limit).Draw(t, "to")))
			}

			log, err := f.Snapshot()
			check(t, err)
			news, err := log.Since(seen)
			check(t, err)
			followed, seen = append(followed, decodeAll(t, news)...), log
			check(t, log.Close())
			if got := countNumbered(t, followed); got != total || log.Total() != total {
				t.Fatalf("a follower has %d lines of %d, want %d", got, log.Total(), total)
			}
		}
	})
}

func TestALongLogKeepsHeadAndTailAroundOneMarker(t *testing.T) {
	f := NewFile(logsDir(t), newKey())
	for from := int64(0); from < 5000; from += 100 {
		check(t, f.Append(numbered(from, 100, 20), masker, 64<<10, now))
	}
	lines := linesOf(t, f)
	var markers []int
	for i, line := range lines {
		if line.Cut > 0 {
			markers = append(markers, i)
		}
	}
	if len(markers) != 1 || markers[0] < 150 || len(lines)-markers[0] < 300 || countNumbered(t, lines) != 5000 || !f.HasCut() {
		t.Fatalf("markers at %v among %d lines", markers, len(lines))
	}
	if m := lines[markers[0]]; m.Line != "[jobsd: "+humanize.Comma(m.Cut)+" lines cut here]" {
		t.Errorf("the marker says %q", m.Line)
	}
}

func TestWhatACrashLeftIsDropped(t *testing.T) {
	whole := string((&Line{TS: now, Stream: Stdout, Line: "never acknowledged"}).appendTo(nil))
	for name, torn := range map[string]string{
		"half a line":       whole[:30],
		"zeros":             strings.Repeat("\x00", 1<<20),
		"a line past zeros": whole[:30] + "\x00\x00" + whole[32:] + whole,
	} {
		t.Run(name, func(t *testing.T) {
			dir := logsDir(t)
			f := NewFile(dir, newKey())
			check(t, f.Append(numbered(0, 2, 0), masker, roomy, now))
			path := filepath.Join(dir.Path(), f.key.local())
			content, err := os.ReadFile(path)
			check(t, err)
			check(t, os.WriteFile(path, append(content, torn...), 0o600))

			f = NewFile(dir, f.Key())
			wantTexts(t, f, "0 ", "1 ")
			check(t, f.Append(numbered(1, 2, 0), masker, roomy, now))
			wantTexts(t, NewFile(dir, f.Key()), "0 ", "1 ", "2 ")
			if info, err := os.Stat(path); err != nil || info.Size() != f.Size() {
				t.Errorf("the file has more than its lines: %v", err)
			}
		})
	}
}

func TestSecretsNeverReachTheFile(t *testing.T) {
	const material = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
	dir := logsDir(t)
	f := NewFile(dir, newKey())
	add := func(batch Batch) { check(t, f.Append(batch, masker, roomy, now)) }
	add(printed("password=hunter2 in /home/me/app.log", "-----BEGIN PRIVATE KEY-----"))
	add(Batch{Lines: []Line{{TS: now, Stream: Stderr, Line: "meanwhile"}}})
	add(printed(material))
	f = NewFile(dir, f.Key())
	add(printed(material, "-----END PRIVATE KEY-----", "done"))
	add(printed("-----BEGIN PRIVATE KEY-----\n" + material + "\n-----END PRIVATE KEY-----"))
	const m = redact.Mask
	wantTexts(t, f, "password="+m+" in /home/me/app.log", m, "meanwhile", m, m, m, "done", m+"\n"+m+"\n"+m)
}

func TestALongLineIsMaskedBeforeItIsCut(t *testing.T) {
	f := NewFile(logsDir(t), newKey())
	straddling := strings.Repeat(".", MaxLineBytes-40) + " https://me:" + strings.Repeat("hunter2", 9) + "@example.org/" + strings.Repeat("é", 99)
	check(t, f.Append(printed(straddling, strings.Repeat("é", MaxLineBytes), strings.Repeat("\x01", 2*MaxLineBytes)), masker, roomy, now))
	lines := linesOf(t, NewFile(f.fs, f.key))
	for i, line := range lines {
		if text := line.Line; len(text) > MaxLineBytes || !strings.HasSuffix(text, job.CutMark) || strings.Contains(text, "hunter2") || strings.ContainsRune(text, utf8.RuneError) {
			t.Errorf("line %d has %d bytes and ends in %q", i, len(text), text[len(text)-50:])
		}
	}
	if len(lines) != 3 {
		t.Errorf("%d lines", len(lines))
	}
}

func TestTheNewestLineFitsTheSmallestLimit(t *testing.T) {
	f := NewFile(logsDir(t), newKey())
	whole := strings.Repeat("x", 400)
	check(t, f.Append(printed(whole), masker, 1<<10, now))
	wantTexts(t, f, whole)
	check(t, f.Append(printed(whole, "end"+strings.Repeat("\x01", 5000)), masker, 1<<10, now))
	lines := linesOf(t, f)
	if last := lines[len(lines)-1].Line; !strings.HasPrefix(last, "end") || f.Size() > 1<<10 {
		t.Errorf("%d bytes, ending in %q", f.Size(), last)
	}
}

func TestTail(t *testing.T) {
	f := NewFile(logsDir(t), newKey())
	check(t, f.Append(numbered(0, 3000, 40), masker, roomy, now))
	log, err := f.Snapshot()
	check(t, err)
	defer func() { _ = log.Close() }()
	all := linesOf(t, f)
	for _, count := range []int{1, 2, 1500, 2999, 3000, 3001} {
		tail, err := log.Tail(count)
		check(t, err)
		if diff := cmp.Diff(all[max(0, 3000-count):], tail); diff != "" {
			t.Errorf("last %d: %s", count, diff)
		}
	}
	if none, err := log.Tail(0); err != nil || len(none) > 0 {
		t.Errorf("last 0: %d lines, %v", len(none), err)
	}
}

func TestOnlyOurNamesAreRecognised(t *testing.T) {
	key := newKey()
	name := filepath.Base(key.local())
	for entry, temporary := range map[string]bool{name: false, name + ".tmp": true} {
		if got, isTemporary, ok := ParseName(entry); !ok || got != key || isTemporary != temporary {
			t.Errorf("%s is read as %v, %v, %v", entry, got, isTemporary, ok)
		}
	}
	for _, entry := range []string{"notes.txt", "job-000007.old.jsonl", name + ".bak", key.archived(), "job-0" + name[4:]} {
		if _, _, ok := ParseName(entry); ok {
			t.Errorf("%s is taken for a log", entry)
		}
	}
}
