package api_test

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"

	"jobsd/internal/auth"
	"jobsd/internal/daemon/daemontest"
	"jobsd/internal/job"
	"jobsd/internal/jobstore/storetest"
)

const (
	postJob  = "POST /api/v1/jobs"
	firstJob = "/api/v1/jobs/job-000001"
)

func TestAJobFromQueuedToItsResult(t *testing.T) {
	d := daemontest.Start(t, "")
	c := d.Local()
	c.Call(postJob, `{"stream":"backup/db","status":"Pending","steps":3,"labels":{"a":"1","b":"2"},"key":"k"}`).
		Want(201, "id=job-000001", "status=queued", "created_at=2026-03-02T12:00:00Z", "started_at=", "retention.reason=active")
	c.Call(postJob, `{"stream":"backup/db","key":"k","status":"failed"}`).Want(200, "id=job-000001", "status=queued")
	d.Clock.Add(time.Minute)
	c.Call("PATCH "+firstJob, `{"status":"running","labels":{"a":null,"c":"3"}}`).
		Want(200, "started_at=2026-03-02T12:01:00Z", `labels={"b":"2","c":"3"}`)
	c.Call("POST "+firstJob+"/events", `{"type":"step","message":"one","data":{"rows":12345678901234567890}}`).Want(200, "progress=")
	c.Call("POST " + firstJob + "/heartbeat").Want(200)

	result := `{"status":"completed","exit_code":0,"completed":3}`
	c.Call("PATCH "+firstJob, result).Want(200, "status=succeeded", "exit_code=0", "finished_at=2026-03-02T12:01:00Z",
		"progress.0.data.rows=12345678901234567890", "retention.reason=within_ttl", "retention.expires_at=2026-03-05T12:01:00Z")
	d.Clock.Add(time.Minute)
	c.Call("PATCH "+firstJob, result).Want(200, "finished_at=2026-03-02T12:01:00Z", "updated_at=2026-03-02T12:01:00Z")
	for _, other := range []string{`{"status":"failed"}`, `{"status":"running"}`, `{"exit_code":1}`, `{"error":"x"}`, `{"labels":{"z":"1"}}`} {
		c.Call("PATCH "+firstJob, other).Want(409, "code=job_finished")
	}
	c.Call("POST "+firstJob+"/events", `{}`).Want(409)
	c.Call("PUT "+firstJob+"/pin").Want(200, "pinned=true", "retention.reason=pinned", "retention.expires_at=")
	c.Call("DELETE "+firstJob+"/pin").Want(200, "pinned=", "retention.reason=within_ttl")
}

func TestReportedTimes(t *testing.T) {
	c := daemontest.Start(t, "").Local()
	c.Call(postJob, `{"stream":"s","status":"failed","started_at":"2026-03-01T09:00:00+02:00","finished_at":"2026-03-01T09:30:00+02:00"}`).
		Want(201, "created_at=2026-03-01T07:00:00Z", "started_at=2026-03-01T07:00:00Z", "finished_at=2026-03-01T07:30:00Z")
	c.Call(postJob, `{"stream":"s","status":"failed","created_at":"9999-12-31T23:59:59-23:00","finished_at":"2030-01-01T00:00:00Z"}`).
		Want(201, "created_at=2026-03-02T12:00:00Z", "finished_at=2026-03-02T12:00:00Z")
	c.Call(postJob, `{"stream":"s","created_at":"2026-03-01 09:00:00.5+02:00","started_at":"2026-03-01T09:01:00+0200","updated_at":null}`).
		Want(201, "created_at=2026-03-01T07:00:00.5Z", "started_at=2026-03-01T07:01:00Z")
	c.Call(postJob, `{"stream":"s","status":"succeeded","finished_at":"2020-01-01T00:00:00Z"}`).Want(201, "retention.reason=expired")
}

func TestBadReportsNameTheFieldAndChangeNothing(t *testing.T) {
	d := daemontest.Start(t, "")
	manyLabels := ""
	for i := range job.MaxLabels {
		manyLabels += fmt.Sprintf(`"l%d":"",`, i)
	}
	for body, field := range map[string]string{
		``: "stream", `{"stream":""}`: "stream", `{"stream":"a\nb"}`: "stream", `{"stream":"a\u202eb"}`: "stream",
		"{\"stream\":\"a\xffb\"}": "stream", `{"stream":7}`: "stream", `{"stream":"a","stream":"b"}`: "stream",
		`{"stream":"` + strings.Repeat("å", 101) + `"}`: "stream",
		`[]`: "", `{"stream":"s"`: "", `{"stream":"s"} {}`: "", `stream=s`: "",
	} {
		d.Local().Call(postJob, body).Want(400, "code=invalid_request", "field="+field)
	}
	for member, field := range map[string]string{
		`"colour":1`: "colour", `"Status":"failed"`: "Status", `"id":"job-000009"`: "id", `"pinned":true`: "pinned", `"owner_uid":1`: "owner_uid",
		`"status":"done"`: "status", `"status":3`: "status", `"lease":90`: "lease", `"lease":"90"`: "lease", `"lease":"0s"`: "lease",
		`"lease":"-1m"`: "lease", `"steps":-1`: "steps", `"steps":1.5`: "steps", `"exit_code":"1"`: "exit_code",
		`"exit_code":99999999999`: "exit_code", `"started_at":"yesterday"`: "started_at", `"started_at":7`: "started_at", `"started_at":"2026-03-01T09:00:00"`: "started_at",
		`"created_at":"0000-01-01T00:00:00+01:00"`: "created_at", `"finished_at":"2026-03-01T09:00:00Z"`: "finished_at",
		`"labels":{"a":1}`: "labels.a", `"labels":{"a=b":""}`: "labels", `"labels":{` + manyLabels + `"z":""}`: "labels",
		`"command":7`: "command", `"worker":"\u001b[2J"`: "worker", `"progress":[{"page":1}]`: "progress.0.page",
		`"progress":[{"data":` + strings.Repeat("[", 40) + strings.Repeat("]", 40) + `}]`: "data",
		`"progress":[{"data":"` + strings.Repeat("x", job.MaxDataBytes) + `"}]`:           "data",
	} {
		reply := d.Local().Call(postJob, `{"stream":"s",`+member+`}`).Want(400, "field="+field)
		if !strings.Contains(reply.Field("detail"), field+": ") {
			t.Errorf("%.40s: the detail is %q", member, reply.Field("detail"))
		}
	}
	d.Local().Call(postJob+"?dry_run=1", `{"stream":"s"}`).Want(400, "field=dry_run")
	if last := d.Store.View().LastID; last != 0 {
		t.Errorf("%d jobs were made", last)
	}
}

func TestAFailureIsNeverLostForItsText(t *testing.T) {
	c := daemontest.Start(t, "").Local()
	wordy := c.Call(postJob, `{"stream":"s","status":"failed","error":"`+strings.Repeat("é", 1<<20)+`"}`).Want(201).Field("error")
	if len(wordy) > job.MaxErrorBytes || !strings.HasSuffix(wordy, "é… [cut]") {
		t.Errorf("the error is %d bytes, and ends %q", len(wordy), wordy[len(wordy)-20:])
	}
	c.Call(postJob, "\ufeff{\"stream\":\"s\",\"status\":\"failed\",\"error\":\"caf\xe9 \\ud83d\",\"progress\":[{\"data\":\"\xe9\"}]}\r\n").
		Want(201, "error=caf\ufffd \ufffd", "progress.0.data=\ufffd")
}

func TestSecretsAndPathsReachNoFile(t *testing.T) {
	d := daemontest.Start(t, `redact: {patterns: ['acme_[0-9]+']}`)
	c := d.Local()
	c.Call(postJob, `{"stream":"/var/s","command":["tool","--token","hunter2 a"],"labels":{"api_key":"hunter2","acme_123":""},"type":"acme_123"}`).Want(201, "stream=/var/s")
	c.Call("POST "+firstJob+"/events", `{"message":"GET https://u:hunter2@h/api/v5/repos","phase":"acme_123","data":[{"password":"hunter2"}]}`).Want(200)
	// The secret straddles the place where the error is cut.
	straddling := strings.Repeat("x ", job.MaxErrorBytes/2-15) + "https://u:hunter2" + strings.Repeat("2", 40) + "@h"
	c.Call("PATCH "+firstJob, `{"status":"failed","error":"`+straddling+`","error_class":"/home/hunter2/x"}`).
		Want(200, "error_class=…/x", "progress.0.message=GET https://u:[REDACTED]@h/api/v5/repos")
	for _, next := range []func(){d.Stop, func() {}} {
		files := os.DirFS(d.Options.Dir)
		names, err := fs.Glob(files, "*")
		storetest.Must(t, err)
		var all string
		for _, name := range names {
			content, _ := fs.ReadFile(files, name) // the socket has none
			all += string(content)
		}
		if !strings.Contains(all, "/var/s") || strings.Contains(all, "hunter") || strings.Contains(all, "acme_123") {
			t.Errorf("the files hold the job: %v, a secret: %v", strings.Contains(all, "/var/s"), strings.Contains(all, "hunter"))
		}
		next()
	}
}

func TestAReporterLearnsOnlyIDAndStatus(t *testing.T) {
	d := daemontest.Start(t, "retention: {max_active: 1}")
	d.Local().Call(postJob, `{"stream":"s","key":"k","command":"private"}`).Want(201)
	c := d.As(auth.Report)
	for _, reply := range []daemontest.Reply{
		c.Call(postJob, `{"stream":"s","key":"k"}`), c.Call("PATCH "+firstJob, `{}`),
		c.Call("POST "+firstJob+"/events", `{}`), c.Call("POST " + firstJob + "/heartbeat"),
	} {
		if reply.Body != `{"id":"job-000001","status":"running"}`+"\n" {
			t.Errorf("the reply is %s", reply.Body)
		}
	}
	c.Call(postJob, `{"stream":"s"}`).Want(429, "code=max_active_reached")
	c.Call("PATCH "+firstJob, `{"status":"skipped","finished_at":"2020-01-01T00:00:00Z"}`).Want(200)
	c.Call(postJob, `{"stream":"s","key":"k"}`).Want(410, "code=job_not_retained", "job=")
}

func TestWorkerNamesSurviveThePath(t *testing.T) {
	d := daemontest.Start(t, "")
	for escaped, name := range map[string]string{"a%2Fb": "a/b", "50%25": "50%", "a%2541": "a%41", "s%C3%B8k": "søk"} {
		d.Local().Call("POST /api/v1/workers/"+escaped+"/heartbeat").Want(200, "name="+name)
	}
	d.Local().Call("POST /api/v1/workers/%0A/heartbeat").Want(400, "field=worker")
	d.Clock.Add(2 * time.Minute)
	d.Local().Call(postJob, `{"stream":"s","worker":"søk"}`).Want(201)
	d.Local().Call("GET /api/v1/workers?state=active").Want(200, "workers.#=1", "workers.0.name=søk", "workers.0.active_jobs=1")
	page := d.Local().Call("GET /api/v1/workers?limit=2").Want(200, "workers.0.state=inactive", "workers.0.expires_at=2026-03-09T12:00:00Z")
	d.Local().Call("GET /api/v1/workers?cursor="+page.Field("next_cursor")).Want(200, "workers.#=2", "workers.0.name=a/b", "next_cursor=null")
}
