package job_test

import (
	"bytes"
	"errors"
	"math"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"jobsd/internal/job"
	"jobsd/internal/redact"
)

var (
	now    = time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)
	masker = redact.New(redact.Options{Paths: true})
)

func TestIDs(t *testing.T) {
	for id, text := range map[job.ID]string{1: "job-000001", 999_999: "job-999999", 1_000_000: "job-1000000"} {
		if parsed, err := job.ParseID(text); id.String() != text || parsed != id || err != nil {
			t.Errorf("%d is %s, and %s is %d (%v)", id, id, text, parsed, err)
		}
	}
	for _, text := range []string{"", "job-", "job-0", "job--1", "job-+1", "job-1x", "job-9007199254740992"} {
		if id, err := job.ParseID(text); err == nil {
			t.Errorf("%q is %s", text, id)
		}
	}
}

func TestOldestEventsGoToKeepAJobWithinItsSize(t *testing.T) {
	j := job.Job{ID: 1, Stream: "s", Status: job.Running, Error: strings.Repeat("\x01", job.MaxErrorBytes)}
	const total = 150
	for i := range total {
		var err error
		if j, _, err = j.Heard(now, job.Event{Type: strconv.Itoa(i), Message: strings.Repeat("m", 3000+7*i)}); err != nil {
			t.Fatal(err)
		}
		r := job.NewRecord(j, 256)
		j = r.Job()
		if r.Size() > job.MaxBytes || j.EventsDropped > 0 && r.Size() < job.MaxBytes-4200 {
			t.Fatalf("after %d events it takes %d bytes", i+1, r.Size())
		}
	}
	events, err := j.Progress.Decode()
	if err != nil || j.EventsDropped == 0 || events[0].Type != strconv.Itoa(int(j.EventsDropped)) || len(events)+int(j.EventsDropped) != total {
		t.Errorf("%d events are left and %d dropped: %v", len(events), j.EventsDropped, err)
	}
}

func TestForeignJobsGetAStreamAndATime(t *testing.T) {
	const zero = `"0001-01-01T00:00:00Z"`
	for fields, want := range map[string]struct {
		stream string
		finish time.Time
	}{
		`"type":"sync","registration_id":"r","repo_id":"a/b"`:        {"sync/r", now},
		`"type":"sync","repo_id":"a/b","cache_uuid":"c"`:             {"sync/a/b/c", now},
		`"cache_uuid":"c","created_at":` + zero:                      {"c", now},
		`"repo_id":"https://u:hunter2@h/r\n"`:                        {"https://u:[REDACTED]@h/r?", now},
		`"created_at":"2020-01-01T02:00:00+02:00"`:                   {"unknown", time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)},
		`"updated_at":"2021-01-01T00:00:00Z","finished_at":` + zero:  {"unknown", time.Date(2021, 1, 1, 0, 0, 0, 0, time.UTC)},
		`"stream":"s","type":"t","finished_at":null,"progress":null`: {"s", now},
	} {
		j, err := job.ParseForeign([]byte(`{"status":"failed",`+fields+`}`), masker, now)
		if err != nil || j.Stream != want.stream || !j.FinishTime().Equal(want.finish) {
			t.Errorf("%s: %q at %s, %v", fields, j.Stream, j.FinishTime(), err)
		}
	}
	if j, err := job.ParseForeign([]byte(`{"status":"Cancelling"}`), masker, now); err != nil || !j.Status.Active() {
		t.Errorf("cancelling is %s, %v", j.Status, err)
	}
}

// Whatever is accepted must come back from its line the same, or a start would lose or change it.
func FuzzRecordRoundTrip(f *testing.F) {
	for _, seed := range []string{
		`{"status":"failed"}`,
		`{"status":"running","x":{"progress":[{"a":1}]},"progress":[ {"page":1, "data":{"progress":[]}}, {"message":"]},{"} ],"y":",\"progress\":["}`,
		`{"status":"skipped","finished_at":"0000-01-01T00:00:00+01:00","progress":[{"at":"9999-12-31T23:59:59-23:59"}],"labels":{},"lease":"1.5ms"}`,
		`{"status":"queued","lease":"-2562047h","exit_code":-1,"inputs":[],"log":{"name":"../x"},"token":"ghp_x","Progress":1}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		j, err := job.ParseForeign(text, masker, now)
		if err != nil {
			return
		}
		j.ID = 1
		first := job.NewRecord(j, math.MaxInt)
		second, err := job.ParseRecord(first.Line())
		if err != nil || bytes.Contains(first.Line(), []byte("\n")) {
			t.Fatalf("%s: %v", first.Line(), err)
		}
		if again := job.NewRecord(second.Job(), math.MaxInt).Line(); !bytes.Equal(again, first.Line()) {
			t.Errorf("%s came back as %s", first.Line(), again)
		}
		if head := jsontext.Value(second.AppendWith(nil, job.Events{})); !head.IsValid() || second.Events().Len() != first.Events().Len() {
			t.Errorf("%s has the head %s and %d events", first.Line(), head, second.Events().Len())
		}
	})
}

func TestEncodingAgreesWithTheStructTags(t *testing.T) {
	event := job.Event{At: now, Type: "t", Phase: "p", Message: "\"m\"\n", Data: jsontext.Value(`{"a":[1]}`)}
	full, _, err := job.Job{
		ID: 7, Stream: "s\\", Status: job.Running, CreatedAt: now.Add(1), Type: "t", Worker: "w", Command: "c <&>", Error: "é\x01", ErrorClass: "e",
		Labels: map[string]string{"b": "", "a": "1"}, ExitCode: new(0), Steps: 2, Completed: 1, Key: "k", Lease: job.Duration(90 * time.Second),
		Inputs: []string{"i", "j"}, Pinned: true, Log: job.Log{Name: "n", Archived: true, Evicted: true, Cut: true}, Owner: 1001, EventsDropped: 3,
		Unknown: jsontext.Value(`{"x":{"y":1}}`),
	}.Heard(now, event)
	if err != nil {
		t.Fatal(err)
	}
	full = full.Interrupt(job.ByLease, now)
	for _, value := range []reflect.Value{reflect.ValueOf(full), reflect.ValueOf(full.Log), reflect.ValueOf(event)} {
		for field, content := range value.Fields() {
			if content.IsZero() {
				t.Errorf("this test does not set %s", field.Name)
			}
		}
	}
	same := func(got, want jsontext.Value) {
		if errors.Join(got.Canonicalize(), want.Canonicalize()) != nil || !bytes.Equal(got, want) {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	for _, j := range []job.Job{full, {ID: 1, Stream: "s", Status: job.Queued}} {
		byTags, _ := json.Marshal(&j)
		same(bytes.Clone(job.NewRecord(j, 1).Line()), byTags)
	}
	stored, _ := full.Progress.MarshalJSON()
	byTags, _ := json.Marshal([]job.Event{event})
	same(stored, byTags)
}

func TestForeignJobsAreBoundedMaskedAndNotFromTheFuture(t *testing.T) {
	deep := strings.Repeat("[", job.MaxDataDepth+1) + strings.Repeat("]", job.MaxDataDepth+1)
	for _, fields := range []string{
		`"x":"` + strings.Repeat("x", job.MaxBytes) + `"`, `"x":` + deep, `"progress":[{"x":` + deep + `}]`, `"progress":[{"data":` + deep + `}]`,
	} {
		if _, err := job.ParseForeign([]byte(`{"status":"failed",`+fields+`}`), masker, now); !errors.As(err, new(*job.InvalidError)) {
			t.Errorf("%.30s: %v", fields, err)
		}
	}
	j, err := job.ParseForeign([]byte(`{"status":"failed","finished_at":"2099-01-01T00:00:00Z","labels":{"password=hunter2":"a"}}`), masker, now)
	if err != nil || !j.FinishedAt.Equal(now) || j.Labels["password=[REDACTED]"] != "a" {
		t.Errorf("got %+v, %v", j, err)
	}
}

func TestCutLeavesNoHalfWord(t *testing.T) {
	const room = 40
	for text, want := range map[string]string{
		strings.Repeat("a", room):                            strings.Repeat("a", room),
		"the key of this account is acme_0123456789abcdef":   "the key of this account is " + job.CutMark,
		`{"account":"shop","key":"acme_0123456789abcdef01"}`: `{"account":"shop","key":"` + job.CutMark,
		strings.Repeat("é", room):                            strings.Repeat("é", 15) + job.CutMark,
	} {
		if got := job.Cut(text, room); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
}
