package observe

import (
	"errors"
	"net/url"
	"testing"
	"time"
	"unicode/utf8"

	"jobsd/internal/job"
	"jobsd/internal/jobstore/history"
	"jobsd/internal/jobstore/storetest"
)

func FuzzQueries(f *testing.F) {
	for _, seed := range []string{
		"", "status=failed,running&stream=a*&label=a=b&q=x&since=24h&until=2030-01-01&limit=3", "cursor=GJhfZAAAAAAAAAAAAAAAAg",
		"cursor=_____________________w", "since=0001-01-01T00:00:00Z&until=9999-12-31", "since=292y", "label=%00&%ff=1", "state=ok&cursor=YQ", ";",
	} {
		f.Add(seed)
	}
	store := storetest.Open(f)
	for _, status := range job.Statuses {
		store.Add("a", status)
	}
	scene := &Scene{View: store.View(), Now: store.Now()}
	f.Fuzz(func(t *testing.T, raw string) {
		jobs, jobsErr := ParseJobQuery(raw, scene.Now)
		if jobsErr == nil && len(ListJobs(scene.View, jobs).Jobs) > jobs.Limit {
			t.Error("a page of jobs is over its limit")
		}
		streams, streamsErr := ParseStreamQuery(raw)
		if streamsErr == nil && len(scene.ListStreams(streams).Streams) > streams.Limit {
			t.Error("a page of streams is over its limit")
		}
		for _, err := range []error{jobsErr, streamsErr} {
			if _, typed := errors.AsType[QueryError](err); err != nil && (!typed || !utf8.ValidString(err.Error())) {
				t.Errorf("the error is %#v", err)
			}
		}
	})
}

func FuzzCursorRoundTrip(f *testing.F) {
	f.Add(int64(1), uint64(1))
	f.Add(int64(1<<62), uint64(job.MaxID))
	f.Fuzz(func(t *testing.T, created int64, id uint64) {
		r := &job.Record{Created: job.Instant(created), ID: job.ID(id)}
		if q, err := ParseJobQuery(url.Values{"cursor": {jobCursor(r)}}.Encode(), time.Time{}); err != nil || q.Cursor != history.CursorOf(r) {
			t.Errorf("got %+v, %v", q.Cursor, err)
		}
	})
}

func TestDurationsInWords(t *testing.T) {
	for d, want := range map[time.Duration][2]string{
		850 * time.Millisecond: {"850ms", "850ms"}, time.Second: {"1 second", "1s"}, 90 * time.Second: {"90 seconds", "1m 30s"},
		25 * time.Hour: {"25 hours", "1d 1h"}, 3650 * 24 * time.Hour: {"3,650 days", "3650d 0h"}, 59990 * time.Millisecond: {"59.99s", "59.9s"},
	} {
		if got := [2]string{Span(d), Elapsed(d)}; got != want {
			t.Errorf("%s is %q, want %q", d, got, want)
		}
	}
}
