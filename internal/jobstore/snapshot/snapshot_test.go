package snapshot_test

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"jobsd/internal/job"
	"jobsd/internal/jobstore/snapshot"
	"jobsd/internal/redact"
)

// indented is how other programs write jobs. One event holds an object that looks like a job.
const indented = `[
  {
    "id": "job-000001",
    "stream": "sauvegarde/été",
    "status": "succeeded",
    "finished_at": "2026-03-01T10:00:00Z"
  },
  {
    "id": "job-000002",
    "stream": "b",
    "status": "failed",
    "finished_at": "2026-03-01T11:00:00Z",
    "progress": [
      {
        "data": [{"id": "job-000077", "status": "failed"}, {"id": "job-000078", "status": "failed"}]
      }
    ]
  },
  {
    "id": "job-000003",
    "stream": "c",
    "status": "cancelled",
    "finished_at": "2026-03-01T12:00:00Z"
  }
]
`

var masker = redact.New(redact.Options{})

func parseJob(text []byte) (job.Job, error) {
	return job.ParseForeign(text, masker, time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC))
}

func parseRecord(text []byte) (*job.Record, error) {
	j, err := parseJob(text)
	if err != nil {
		return nil, err
	}
	return job.NewRecord(j, math.MaxInt), nil
}

// rewritten returns a foreign file as jobsd writes it.
func rewritten(t testing.TB, content []byte) []byte {
	t.Helper()
	records, err := snapshot.ReadForeign(content, parseRecord)
	if err != nil {
		t.Fatal(err)
	}
	return written(t, records)
}

func written(t testing.TB, records []*job.Record) []byte {
	t.Helper()
	var out bytes.Buffer
	if checksum, err := snapshot.Write(&out, slices.Values(records)); err != nil || checksum != snapshot.ChecksumOf(out.Bytes()) {
		t.Fatalf("checksum %s: %v", checksum, err)
	}
	return out.Bytes()
}

func utf16(order unicode.Endianness, mark unicode.BOMPolicy, text string) string {
	encoded, _ := unicode.UTF16(order, mark).NewEncoder().String(text) // the text is valid
	return encoded
}

func TestWrittenJobsReadBack(t *testing.T) {
	for _, content := range [][]byte{rewritten(t, []byte(indented)), rewritten(t, []byte("[]"))} {
		records, err := snapshot.Read(content)
		if err != nil || !bytes.Equal(written(t, records), content) || !bytes.Equal(rewritten(t, content), content) {
			t.Errorf("%s does not read back: %v", content, err)
		}
	}
}

func TestOrdinaryFilesReadLikeCleanOnes(t *testing.T) {
	crlf := strings.ReplaceAll(indented, "\n", "\r\n")
	want := rewritten(t, []byte(indented))
	for name, text := range map[string]string{
		"byte-order mark":  "\ufeff" + indented,
		"UTF-16LE, CRLF":   utf16(unicode.LittleEndian, unicode.UseBOM, crlf),
		"UTF-16BE":         utf16(unicode.BigEndian, unicode.UseBOM, indented),
		"CRLF":             crlf,
		"blank lines":      "\n\n" + strings.ReplaceAll(indented, "\n", "\n \n"),
		"one line":         strings.ReplaceAll(indented, "\n", ""),
		"tabs":             strings.ReplaceAll(indented, "  ", "\t"),
		"case and aliases": strings.NewReplacer(`"succeeded"`, `"Completed"`, `"cancelled"`, `"CANCELED"`).Replace(indented),
		"offsets":          strings.ReplaceAll(indented, "10:00:00Z", "15:30:00+05:30"),
	} {
		if got := rewritten(t, []byte(text)); !bytes.Equal(got, want) {
			t.Errorf("%s: %s", name, got)
		}
		if jobs, scraps := snapshot.Salvage([]byte(text), parseJob); len(jobs) != 3 || scraps != nil || !snapshot.EndsArray([]byte(text)) {
			t.Errorf("%s: salvaged %d jobs, with scraps %v", name, len(jobs), scraps)
		}
	}
}

func TestUnclearFilesAreRefusedWithTheirCause(t *testing.T) {
	edited := func(old, replacement string) string { return strings.Replace(indented, old, replacement, 1) }
	for text, want := range map[string]string{
		" \r\n":                                 "line 1: the file is empty",
		`{"jobs": []}`:                          `line 1: it starts with "{"`,
		indented + "[]":                         "more follows the array",
		indented[:200]:                          "it ends too early",
		edited("11:00:00Z", "11:00:00"):         "line 8: finished_at: must be an RFC 3339 time with an offset",
		edited("  }\n]", "  },\n]"):             "not valid JSON",
		edited("été", "\xe9t\xe9"):              "invalid UTF-8",
		edited("job-000003", "job-000001"):      "line 19: job-000001 appears twice",
		edited(`"stream": "c"`, `"status": ""`): "line 19: status",
		utf16(unicode.LittleEndian, unicode.IgnoreBOM, indented): `invalid character '\x00'`,
	} {
		_, err := snapshot.ReadForeign([]byte(text), parseRecord)
		if _, ok := errors.AsType[*snapshot.TextError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// spansOf returns where each job of a whole file starts and ends.
func spansOf(t testing.TB, content []byte) map[job.ID][2]int {
	spans := make(map[job.ID][2]int)
	jobs, _ := snapshot.Salvage(content, func(text []byte) (job.Job, error) {
		j, err := parseJob(text)
		start := bytes.Index(content, text)
		spans[j.ID] = [2]int{start, start + len(text)}
		return j, err
	})
	if len(jobs) != 3 {
		t.Fatalf("found %d jobs in a whole file", len(jobs))
	}
	return spans
}

func TestSalvageFindsEveryWholeJobAndInventsNone(t *testing.T) {
	for _, whole := range [][]byte{[]byte(indented), rewritten(t, []byte(indented))} {
		spans := spansOf(t, whole)
		for start := range whole {
			for _, stop := range []int{start + 1, min(start+40, len(whole)), len(whole)} {
				zeroed := bytes.Clone(whole)
				clear(zeroed[start:stop])
				var got, want []job.ID
				for id := job.ID(1); id <= 3; id++ {
					if spans[id][1] <= start || spans[id][0] >= stop {
						want = append(want, id)
					}
				}
				jobs, scraps := snapshot.Salvage(zeroed, parseJob)
				for _, j := range jobs {
					got = append(got, j.ID)
				}
				if !slices.Equal(got, want) || len(scraps) == 0 {
					t.Fatalf("salvaged %v and %d scraps, want %v, from %q", got, len(scraps), want, zeroed)
				}
			}
		}
	}
}

func FuzzSalvage(f *testing.F) {
	f.Add([]byte(indented))
	f.Add(rewritten(f, []byte(indented))[40:])
	f.Add([]byte(utf16(unicode.LittleEndian, unicode.UseBOM, indented)[:301]))
	f.Add([]byte(`[{"status":"failed"},{"id":"7","status":"queued","progress":[{}]}{{`))
	f.Fuzz(func(t *testing.T, content []byte) {
		jobs, _ := snapshot.Salvage(content, parseJob)
		var records []*job.Record
		for _, j := range jobs {
			j.ID = max(j.ID, 1)
			records = append(records, job.NewRecord(j, math.MaxInt))
		}
		if stored, err := snapshot.Read(written(t, records)); err != nil || len(stored) != len(jobs) {
			t.Errorf("%d salvaged jobs read back as %d: %v", len(jobs), len(stored), err)
		}
		if whole, err := snapshot.ReadForeign(content, parseRecord); err == nil && len(whole) != len(jobs) {
			t.Errorf("salvaged %d jobs from a whole file of %d", len(jobs), len(whole))
		}
	})
}

func FuzzSalvageLedger(f *testing.F) {
	f.Add([]byte(`{"last_id":7,"config_file":"/c.yaml","totals":{"expired":{"count":{"failed":1}}},"streams":[{"name":"a","first_seen_at":"2026-03-01T10:00:00Z"},null`))
	f.Add([]byte(`{"id":"job-000002","stream":"a","status":"failed","finished_at":"2026-03-01T10:00:00Z","removed_at":"2026-03-02T10:00:00Z","reason":"expired"}`))
	f.Fuzz(func(t *testing.T, content []byte) {
		encoded, err := snapshot.SalvageLedger(content).Encode()
		if err == nil {
			_, err = snapshot.ReadLedger(encoded)
		}
		if err != nil {
			t.Errorf("what was salvaged cannot be stored: %v", err)
		}
	})
}
