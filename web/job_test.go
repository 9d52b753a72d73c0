package web_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"jobsd/internal/job"
	"jobsd/internal/joblog"
	"jobsd/internal/jobstore/storetest"
)

func TestJobPage(t *testing.T) {
	t.Parallel()
	f := start(t, "retention: {max_events: 2}")
	f.add("backup", job.Succeeded, 3*time.Hour)
	f.report(job.Report{
		Stream: "backup", Command: job.Command{Line: "pg_dump app"},
		Progress: []job.Event{{Message: "first"}, {Message: "second", Phase: "dump"}, {Type: "rows", Data: []byte(`{"n":7,"table":"users"}`)}},
		Change: job.Change{
			Status: job.Failed, StartedAt: f.Clock.Now().Add(-2 * time.Hour), FinishedAt: f.Clock.Now().Add(-time.Hour),
			Error: new("disk full"), ErrorClass: new("io"), ExitCode: new(3), Labels: map[string]*string{"env": new("prod")},
		},
	})
	f.add("backup", job.Succeeded, 0)
	page := f.ok("/jobs/job-000002").omits("first").says(
		"backup job-000002 Failed", "Duration 1h 00m usually 1m 00s", "Exit code 3", "io disk full", "pg_dump app",
		"1 older event dropped", "second dump", "rows n 7 table users", "Kept as its stream's latest failure", "env=prod",
	)
	equal(t, "the previous run", page.link(`rel="prev"`), "/jobs/job-000001")
	equal(t, "the next run", page.link(`rel="next"`), "/jobs/job-000003")
	f.ok("/jobs/3").says("Kept until 2026-03-05 12:00 UTC, because succeeded jobs are kept for 3 days")
}

func TestAJobFromAnotherProgramShowsItsOwnFields(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	f.Stop()
	storetest.Must(t, os.WriteFile(filepath.Join(f.Options.Dir, "jobs.json"), []byte(`[{
		"id": "job-000041", "type": "sync", "repo_id": "acme/docs", "status": "succeeded", "updated_at": "2026-03-02T11:00:00Z",
		"sync_stage": {"name": "issues"}, "progress": [{"type": "records", "page": 1, "collection": "issues"}]}]`), 0o600))
	f.Restart()
	f.ok("/jobs/job-000041").says("#1 records page 1 collection issues", "repo_id acme/docs", `sync_stage {"name":"issues"}`).omits("Duration")
}

func TestMissingJobsAreToldApart(t *testing.T) {
	t.Parallel()
	f := start(t, "retention: {max_tombstones: 1}")
	f.add("backup", job.Succeeded, 5*day)
	f.add("backup", job.Succeeded, 4*day)
	f.add("backup", job.Failed, 30*day)
	f.page("/jobs/job-000001", http.StatusGone).says("job-000001 existed, but is no longer retained")
	expired := f.page("/jobs/job-000002", http.StatusGone).
		says("expired and was removed on 2026-03-02 12:00 UTC: succeeded jobs were kept for 3 days", "Stream backup Result Succeeded", "Retention policy")
	equal(t, "the latest failure", expired.link(`id="latest-failure"`), "/jobs/job-000003")
	f.page("/jobs/job-000004", http.StatusNotFound).says("job-000004 was never issued", "Its newest is job-000003")
	f.page("/jobs/backup", http.StatusNotFound).says(`"backup" is not a job id`)
}

func TestChangesThatCannotBeMadeSayWhy(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	f.add("a", job.Succeeded, 4*day)
	f.add("a", job.Succeeded, 0)
	local := f.Local()
	f.view(local.Call("POST /jobs/job-000001/pin").Want(http.StatusGone)).says("no longer retained")
	f.view(local.Call("POST /jobs/job-000002/cancel").Want(http.StatusConflict)).says("job-000002 was not changed")
	f.view(local.Call("POST /jobs/job-000003/pin").Want(http.StatusNotFound)).says("never issued")
	local.Call("POST /jobs/x/pin").Want(http.StatusNotFound)
}

func TestUnpinningPastTheTTLAsksFirst(t *testing.T) {
	t.Parallel()
	f := start(t, "retention: {ttl: {succeeded: 1m}}")
	path := "/jobs/" + f.add("a", job.Succeeded, 0).String()
	f.Local().Call("POST " + path + "/pin").Want(http.StatusSeeOther)
	f.ok(path).says("Unpin").omits("Unpin anyway")
	f.Clock.Add(time.Minute)
	f.ok(path).says("unpinning removes it at once", "Unpin anyway")
}

func TestTheLogIsShownAsATerminalLeftIt(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	id := f.add("a", job.Running, 0)
	path := "/jobs/" + id.String()
	f.ok(path).says("No output so far")
	f.print(id, joblog.Stdout, "\x1b[1;31mred\x1b[0m \x1b]0;title\atext", "10%\r100%\r", "bell\a turn\u202e", strings.Repeat("é", 3000))
	f.print(id, joblog.Stderr, "oh no")
	f.ok(path).omits("10%", strings.Repeat("é", 2001)).says(
		"5 lines", "1 12:00:00 red text", "2 12:00:00 100%", `bell\a turn\u202e`, "é… [the download has the rest]", "5 12:00:00 err oh no",
	)
}

func TestALongLogSaysWhatIsNotShown(t *testing.T) {
	t.Parallel()
	lines := make([]string, 2000)
	for i := range lines {
		lines[i] = fmt.Sprintf("line %d of the output, %s", i+1, strings.Repeat("long ", 30))
	}
	whole := start(t, "")
	whole.print(whole.add("a", job.Running, 0), joblog.Stdout, lines...)
	page := whole.ok("/jobs/1").says("2,000 lines", "Shown from line 1,501", "1501 12:00:00 line 1501 of").omits("line 1500 of")
	download := whole.Local().Call("GET " + page.link(`id="download-log"`)).Want(http.StatusOK)
	equal(t, "the download is the whole log", download.Body == strings.Join(lines, "\n")+"\n", true)
	equal(t, "its disposition", download.Header.Get("Content-Disposition"), "attachment; filename=job-000001.log")

	cut := start(t, "retention: {max_job_log_bytes: 64KiB}")
	cut.print(cut.add("a", job.Running, 0), joblog.Stdout, lines...)
	cut.ok("/jobs/1").says("were cut to keep it within its limit", "1 12:00:00 line 1 of", "lines cut here", "2000 12:00:00 line 2000 of")
}

func TestALogThatIsGoneSaysWhy(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	id := f.add("a", job.Failed, 0)
	f.print(id, joblog.Stdout, "hello")
	mark := func(change func(*job.Log)) {
		_, err := f.Store.ChangeLogs([]job.ID{id}, change)
		storetest.Must(t, err)
	}
	mark(func(log *job.Log) { log.Evicted = true })
	f.ok("/jobs/1").says("The log was removed to keep all logs within retention.max_log_bytes").omits("Download")

	mark(func(log *job.Log) { log.Archived = true })
	f.ok("/jobs/1").says("only in an archive, and the configuration names none")
	refresher := f.Local()
	refresher.Header.Set("Jobsd-Refresh", "1")
	f.view(refresher.Call("GET /jobs/1").Want(http.StatusOK)).omits("archive")
}

func TestInputFilesAreOnlyDownloads(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	file := f.upload("page.html", "<h1>hi</h1>")
	f.report(job.Report{Stream: "a", Inputs: []string{file}})
	page := f.ok("/jobs/1").says("Input files page.html 11 B")
	equal(t, "the page links to the file", strings.Contains(page.html, `href="/files/`+file+`"`), true)
	reply := f.Local().Call("GET /files/" + file).Want(http.StatusOK)
	equal(t, "the content", reply.Body, "<h1>hi</h1>")
	equal(t, "the type", reply.Header.Get("Content-Type"), "application/octet-stream")
	equal(t, "the disposition", reply.Header.Get("Content-Disposition"), "attachment; filename=page.html")
}
