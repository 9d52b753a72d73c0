package api_test

import (
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"jobsd/internal/api"
	"jobsd/internal/daemon/daemontest"
	"jobsd/internal/jobstore/storetest"
)

func TestABadLineIsNamedAndNothingIsAdded(t *testing.T) {
	d := daemontest.Start(t, "retention: {max_active: 1}")
	const good = `{"stream":"s","status":"failed"}`
	for _, route := range []string{"POST /api/v1/jobs/batch", "POST /api/v1/import"} {
		for _, bad := range []string{`{"stream":"s","status":"done"}`, `{"stream":"a\tb","status":"failed"}`, `{"stream":"s"`, `nonsense`, `7`} {
			reply := d.Local().Call(route, good, "", bad, good).Want(400, "line=3")
			if detail := reply.Field("detail"); strings.Count(detail, "line 3: ") != 1 {
				t.Errorf("%s: the detail is %q", bad, detail)
			}
		}
		d.Local().Call(route, good, `{"stream":"s","status":"running"}`, `{"stream":"s","status":"queued"}`).Want(429, "line=3")
		d.Local().Call(route, "").Want(400)
	}
	d.Local().Call("POST /api/v1/jobs/batch", strings.Repeat("{}\n", api.MaxBatchJobs+1)).Want(413, "code=too_many_jobs")
	if last := d.Store.View().LastID; last != 0 {
		t.Errorf("%d jobs were made", last)
	}
}

func TestExportThenImportKeepsAllButTheID(t *testing.T) {
	from := daemontest.Start(t, "").Local()
	from.Call("POST /api/v1/import",
		`{"id":"job-000900","type":"sync","repo_id":"a/b","status":"Discarded","finished_at":"2026-03-01T01:00:00+01:00",`+
			`"error":"token=hunter2","pinned":true,"sync_stage":{"progress":[1]},"events_dropped":5,"progress":[{"page":2}],`+
			`"inputs":["gone"],"log":{"name":"abc"},"owner_uid":7,"retention":{"reason":"pinned"}}`,
		`{"stream":"s","status":"succeeded","key":"k"}`,
		`{"stream":"s","status":"succeeded","key":"old","finished_at":"2020-01-01T00:00:00Z"}`,
	).Want(200, "imported=3", "pruned=1")
	from.Call("GET "+firstJob).Want(200, "stream=sync/a/b", "status=failed", "finished_at=2026-03-01T00:00:00Z", "error=token=[REDACTED]",
		"sync_stage.progress.0=1", "progress.0.page=2", "events_dropped=5", "pinned=true", "inputs=", "log=", "owner_uid=")
	from.Call("POST /api/v1/import", `{"stream":"s","status":"failed","key":"k"}`, `{"stream":"s","status":"failed","key":"old"}`).
		Want(200, "imported=0", "skipped=2")
	exported := from.Call("GET /api/v1/export").Want(200).Body
	if failed := from.Call("GET /api/v1/export?status=failed").Want(200).Body; strings.Count(failed, "\n") != 1 {
		t.Errorf("the failed jobs are %s", failed)
	}

	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(exported)
	storetest.Must(t, err)
	for name, saved := range map[string]string{
		"as it is": exported, "UTF-16": utf16, "BOM, CRLF and blank lines": "\ufeff" + strings.ReplaceAll(exported, "\n", "\r\n\r\n"),
		"times as Python writes them": regexp.MustCompile(`T(\d\d:[^Z]*)Z`).ReplaceAllString(exported, " $1+00:00"),
		"an array":                    "[\n" + strings.ReplaceAll(strings.TrimSpace(exported), "\n", ",\n") + "\n]",
	} {
		to := daemontest.Start(t, "").Local()
		to.Call("POST /api/v1/import", saved).Want(200, "imported=2")
		if again := to.Call("GET /api/v1/export").Body; again != exported {
			t.Errorf("%s: got\n%swant\n%s", name, again, exported)
		}
	}
}
