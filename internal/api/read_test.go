package api_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"jobsd/internal/daemon/daemontest"
)

func TestALinkSaysKeptExpiredOrUnknown(t *testing.T) {
	d := daemontest.Start(t, "retention: {max_tombstones: 1}")
	c := d.Local()
	for _, status := range []string{"succeeded", "succeeded", "failed"} {
		c.Call(postJob, `{"stream":"s","exit_code":4,"status":"`+status+`"}`).Want(201)
	}
	d.Clock.Add(1000 * time.Hour)
	d.Restart()
	c.Call("GET /api/v1/jobs/job-000001").Want(410, "code=job_not_retained", "reason=unknown", "job=")
	gone := c.Call("GET /api/v1/jobs/job-000002").Want(410, "reason=expired", "job.stream=s", "job.exit_code=4", "job.limit=72h",
		"detail=job-000002 expired and was removed on 2026-04-13 04:00 UTC: succeeded jobs were kept for 3 days after they finished.")
	if got := gone.Header.Get("Content-Type"); got != "application/problem+json" {
		t.Errorf("Content-Type is %s", got)
	}
	c.Call("GET /api/v1/jobs/job-000003").Want(200, "retention.reason=latest_failure")
	for _, id := range []string{"job-000004", "job-000000", "banana", "job-99999999999999999999"} {
		c.Call("GET /api/v1/jobs/"+id).Want(404, "code=job_not_found")
	}
	c.Call("GET /api/v1/nothing").Want(404, "code=route_not_found")
	if allow := c.Call("PUT /api/v1/jobs").Want(405).Header.Get("Allow"); allow != "GET, POST" {
		t.Errorf("Allow is %q", allow)
	}
}

func listedIDs(reply daemontest.Reply) string {
	var ids []string
	for i := 0; reply.Field(fmt.Sprintf("jobs.%d.id", i)) != ""; i++ {
		ids = append(ids, strings.TrimLeft(reply.Field(fmt.Sprintf("jobs.%d.id", i)), "job-0"))
	}
	return strings.Join(ids, " ")
}

func TestListFiltersAndSaysWhatWasPruned(t *testing.T) {
	d := daemontest.Start(t, "")
	c := d.Local()
	c.Call("POST /api/v1/jobs/batch",
		`{"stream":"backup/db","status":"succeeded","finished_at":"2026-01-01T00:00:00Z"}`,
		`{"stream":"backup/db","status":"failed","finished_at":"2026-03-01T00:00:00Z","error":"Disk FULL","worker":"w1"}`,
		`{"stream":"backup/files","status":"succeeded","started_at":"2026-03-01T06:00:00Z","labels":{"env":"prod","tier":"1"}}`,
		`{"stream":"sync","started_at":"2026-03-02T00:00:00Z","worker":"w1","labels":{"env":"production"},"progress":[{"message":"m"}]}`,
	).Want(201, "jobs.#=4", "jobs.3.id=job-000004")
	const onePruned = `{"count":1,"newest_finished_at":"2026-01-01T00:00:00Z"}`
	for query, want := range map[string][2]string{
		"":                                    {"4 3 2", onePruned},
		"status=&stream=&q=":                  {"4 3 2", onePruned},
		"status=FAILED,running&status=failed": {"4 2", "null"},
		"stream=backup/db":                    {"2", onePruned},
		"stream=backup":                       {"", "null"},
		"stream=backup/*":                     {"3 2", onePruned},
		"stream=sync&stream=backup/files":     {"4 3", "null"},
		"worker=w1":                           {"4 2", onePruned},
		"worker=w1&stream=sync":               {"4", "null"},
		"label=env=prod":                      {"3", onePruned},
		"label=env&label=tier=1":              {"3", onePruned},
		"q=disk+full":                         {"2", onePruned},
		"q=job-000003":                        {"3", onePruned},
		"q=error":                             {"", onePruned},
		"since=1h":                            {"4 3", "null"},
		"since=2026-01-01":                    {"4 3 2", onePruned},
		"until=2026-03-01T08:00:00+02:00":     {"3 2", onePruned},
	} {
		reply := c.Call("GET /api/v1/jobs?"+query).Want(200, "pruned="+want[1], "next_cursor=null", "jobs.0.progress=")
		if got := listedIDs(reply); got != want[0] {
			t.Errorf("?%s lists %q, want %q", query, got, want[0])
		}
	}
	for query, field := range map[string]string{
		"state=failed": "state", "status=done": "status", "limit=0": "limit", "limit=1001": "limit", "limit=x": "limit",
		"cursor=xyz": "cursor", "since=friday": "since", "since=1h&until=2h": "until", "label==x": "label", "q=a&q=b": "q", "q=%ff": "q", "q=%zz": "",
	} {
		c.Call("GET /api/v1/jobs?"+query).Want(400, "field="+field)
	}
}

func TestPagingIsStableWhileJobsComeAndFinish(t *testing.T) {
	c := daemontest.Start(t, "").Local()
	for range 5 {
		c.Call(postJob, `{"stream":"s"}`).Want(201)
	}
	first := c.Call("GET /api/v1/jobs?limit=2").Want(200)
	c.Call(postJob, `{"stream":"s"}`).Want(201)
	c.Call("PATCH /api/v1/jobs/job-000002", `{"status":"failed"}`).Want(200)
	c.Call("PATCH /api/v1/jobs/job-000005", `{"status":"succeeded"}`).Want(200)
	rest := c.Call("GET /api/v1/jobs?limit=3&cursor="+first.Field("next_cursor")).Want(200, "next_cursor=null")
	if got := listedIDs(first) + " " + listedIDs(rest); got != "5 4 3 2 1" {
		t.Errorf("the pages list %s", got)
	}
}

func TestObservation(t *testing.T) {
	d := daemontest.Start(t, "retention: {max_jobs: 2, max_events: 1, max_protected: 1, ttl: {failed: forever}}\nstreams: [{match: 'a*', ttl: {skipped: 1h}}]")
	c := d.Local()
	c.Call("GET /api/v1/retention").Want(200, "retained.total=0", "retained.oldest_at=null", "next_expiry_at=null", "warnings=[]",
		"last_pass.trigger=load", "policy.ttl.failed=-1", "policy.ttl.succeeded=259200", "policy.interval=60", "policy.streams.0.ttl.skipped=3600")
	c.Call(postJob, `{"stream":"a","status":"failed","finished_at":"2020-01-01T00:00:00Z","progress":[{},{},{}]}`).Want(201)
	c.Call(postJob, `{"stream":"a","status":"skipped"}`).Want(201)
	c.Call(postJob, `{"stream":"a"}`).Want(201)
	c.Call("GET /api/v1/retention").Want(200, "next_expiry_at=2026-03-02T13:00:00Z", "retained.by_reason.active=1", "retained.by_reason.within_ttl=1")
	c.Call(postJob, `{"stream":"b","status":"failed"}`).Want(201)
	c.Call("GET /api/v1/retention").Want(200,
		"retained.total=3", "retained.by_status.failed=2", "retained.by_reason.forever=1", "retained.by_reason.latest_failure=1",
		"retained.oldest_at=2020-01-01T00:00:00Z", "removed.total=1", "removed.by_reason.max_jobs=1", "removed.by_status.skipped=1",
		"removed.events_dropped=2", "last_pass.trigger=completion", "last_pass.removed=1",
		"warnings.0.code=cap_nearly_full", "warnings.1.code=failures_unprotected")
}

func TestStreamStates(t *testing.T) {
	d := daemontest.Start(t, "streams: [{match: nightly, expect_every: 25h}, {match: 'never/*', expect_every: 1h}]")
	c := d.Local()
	state := func(fields ...string) {
		t.Helper()
		for i := range fields {
			fields[i] = "streams.0." + fields[i]
		}
		c.Call("GET /api/v1/streams").Want(200, append(fields, "streams.#=1")...)
	}
	report := func(status string) {
		c.Call(postJob, `{"stream":"nightly","error":"why","status":"`+status+`"}`).Want(201)
	}

	d.Clock.Add(25 * time.Hour)
	d.Restart() // which must not start the wait again
	state("name=nightly", "state=ok", "last_success_at=null")
	d.Clock.Add(time.Second)
	state("state=overdue")
	report("failed")
	report("interrupted")
	report("cancelled")
	state("state=failing", "consecutive_failures=2", "last_status=cancelled", "last_failure_id=job-000002", "last_error=why")
	report("succeeded")
	state("state=ok", "consecutive_failures=0")
	d.Clock.Add(1000 * time.Hour)
	d.Restart()
	state("state=overdue", "last_success_at=2026-03-03T13:00:01Z", "removed.succeeded=1", "removed.cancelled=1")
	c.Call("GET /api/v1/streams?state=failing,ok").Want(200, "streams=[]")
	c.Call("GET /api/v1/streams?state=bad").Want(400, "field=state")
}
