package joblog

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
)

func TestParse(t *testing.T) {
	got, err := Parse([]byte("\r\n"+
		`{"line":"bare"}`+"\r\n\n"+
		`{"ts":"2026-03-01T12:00:00+01:00","stream":"stderr","line":"a \"b\"\u001b"}`+"\n"+
		` { "line": "", "ts": "2999-01-01T00:00:00Z" } `+"\n"+
		`{"ts":"2026-03-01T11:00:00Z","stream":"stdout","line":"bad `+"\xff"+`"}`), now)
	check(t, err)
	earlier := now.Add(-time.Hour)
	want := []Line{
		{TS: now, Stream: Stdout, Line: "bare"},
		{TS: earlier, Stream: Stderr, Line: "a \"b\"\x1b"},
		{TS: now, Stream: Stdout},
		{TS: earlier, Stream: Stdout, Line: "bad \ufffd"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestParseNamesTheBadLineWithoutQuotingIt(t *testing.T) {
	const plain = `{"ts":"2026-03-01T11:00:00Z","stream":"stdout","line":"hunter2"`
	for text, want := range map[string]string{
		`password=hunter2`:               "not valid JSON at byte 0",
		`["hunter2"]`:                    "JSON object",
		`{"line":"hunter2"} {}`:          "not valid JSON at byte 19",
		plain + `,"line":"x"}`:           "line: is given twice",
		`{}`:                             `"line" is required`,
		`{"line":1}`:                     "line: must be a string",
		`{"line":"","stream":"hunter2"}`: "stdout or stderr",
		`{"line":"","ts":"hunter2"}`:     "RFC 3339",
		plain + `,"cut":5}`:              "cut: unknown field",
		plain + `,"level":"hunter2"}`:    "level: unknown field",
	} {
		_, err := Parse([]byte(`{"line":"good"}`+"\n\n"+text), now)
		bad, ok := errors.AsType[*LineError](err)
		if !ok || bad.Number != 3 || !strings.Contains(bad.Problem, want) || strings.Contains(bad.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func FuzzParsedLinesSurviveStorage(f *testing.F) {
	f.Add([]byte(`{"ts":"2026-03-01T11:00:00.5Z","stream":"stdout","line":"a\n\"b"}`))
	f.Add([]byte(`{"ts":"0001-01-01T00:00:01+23:00","line":"\ud800 \",\"cut\":5}"}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		if quick, ok := decodePlain(body); ok {
			var general Line
			if err := json.Unmarshal(body, &general); err == nil && !cmp.Equal(quick, general) {
				t.Fatalf("read as %v and as %v", quick, general)
			}
		}
		lines, _ := Parse(body, now)
		for _, line := range lines {
			stored := line.appendTo(nil)
			if got := decodeAll(t, bytes.NewReader(stored)); !cmp.Equal(got, []Line{line}) || !cmp.Equal(Decode(stored), line) || missingAt(stored) != 0 {
				t.Fatalf("%v is stored as %s", line, stored)
			}
		}
	})
}
