package web_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"jobsd/internal/job"
)

func TestAFreshInstallShowsHowToReport(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	for _, path := range []string{"/", "/jobs", "/streams", "/workers"} {
		f.ok(path).says("jobsd run --stream hello", f.Gate.Site().URL()+"/api/v1/jobs")
	}
	f.ok("/retention").says("Retained 0 jobs", "No job has been removed")
}

func TestOverviewPutsTroubleFirst(t *testing.T) {
	t.Parallel()
	f := start(t, "streams: [{match: late, expect_every: 1h}]")
	f.add("fine", job.Succeeded, time.Hour)
	f.ok("/").says("No stream is failing or overdue").omits("Needs attention")

	f.add("late", job.Succeeded, 3*time.Hour)
	f.add("backup", job.Failed, 2*time.Hour)
	f.add("backup", job.Failed, time.Hour)
	f.report(job.Report{Stream: "sync", Progress: []job.Event{{Message: "page 3"}}, Change: job.Change{Steps: new(int64(10)), Completed: new(int64(3))}})
	f.ok("/").says(
		"1 stream is failing, 1 overdue", "2 of 4 streams OK · 1 job running",
		"Failing backup 2 in a row backup broke", "Overdue late Expected to succeed every hour; was due 2 hours ago",
		"2 succeeded 2 failed or interrupted", "Active now", "sync", "page 3", "3 of 10", "Finished jobs 4 of 10,000",
	)
}

func TestTheChartCountsRemovedJobsAndAdmitsWhenItCannot(t *testing.T) {
	t.Parallel()
	f := start(t, "retention: {max_tombstones: 2}")
	f.add("a", job.Succeeded, 5*day)
	f.add("a", job.Succeeded, 4*day)
	f.add("a", job.Succeeded, time.Hour)
	f.ok("/").says("last 24 hours: 1 succeeded")
	f.ok("/?range=7d").says("last 7 days: 3 succeeded").omits("too long ago")
	f.add("a", job.Succeeded, 4*day)
	f.ok("/?range=7d").says("last 7 days: 3 succeeded", "too long ago to be counted")
	f.ok("/").omits("too long ago")
}

func TestJobTabsCountWithinTheFilter(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	f.add("backup/db", job.Failed, time.Hour)
	f.add("backup/files", job.Succeeded, time.Hour)
	f.add("mail", job.Failed, time.Hour)
	f.ok("/jobs?stream=backup/*&status=failed").
		says("All 2", "Succeeded 1", "Failed 1", "job-000001 backup/db backup/db broke", "Latest failure", "1 job").omits("job-000002", "job-000003")
	f.ok("/jobs?stream=mail").says("Streams mail Failing", "Last success never")
}

func TestPagingNeitherSkipsNorRepeatsWhileJobsArrive(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	for i := range 5 {
		f.add("a", job.Succeeded, time.Duration(10-i)*time.Hour)
	}
	first := f.ok("/jobs?limit=2&status=succeeded").says("job-000005", "job-000004", "2 of 5 jobs")
	f.add("a", job.Succeeded, 0)
	second := f.ok(first.link(`id="next-page"`)).says("job-000003", "job-000002").omits("job-000004")
	last := f.ok(second.link(`id="next-page"`)).says("job-000001")
	equal(t, "the link past the end", last.link(`id="next-page"`), "")
	equal(t, "the link to the start", last.link(`id="first-page"`), "/jobs?limit=2&status=succeeded")
}

func TestAListSaysWhatWasPruned(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	f.add("old", job.Succeeded, 5*day)
	f.add("old", job.Succeeded, 4*day)
	f.add("new", job.Succeeded, 0)
	f.ok("/jobs").says("2 jobs were pruned; the newest finished on 2026-02-26 12:00 UTC.", "job-000003")
	f.ok("/jobs?stream=old").says("No retained job matches", "2 matching jobs were pruned")
	f.ok("/jobs?q=anything").says("2 jobs that may have matched were pruned")
	f.ok("/jobs?stream=never").says("No job matches", "Nothing that could match was ever pruned")
	f.ok("/jobs?q=job-000001").says("job-000001 is not in this list", "See what became of it")
}

func TestABadFilterIsExplainedBesideItsField(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	page := f.page("/jobs?since=yesterday&q=kept&status=odd&colour=red", http.StatusBadRequest).
		says("Since Must be a time such as", "Until", "colour: unknown query parameter", `status: unknown status "odd"`)
	for _, want := range []string{`value="kept"`, `value="yesterday"`, `aria-describedby="since-0-problem"`} {
		if !strings.Contains(page.html, want) {
			t.Errorf("the form lacks %s", want)
		}
	}
	f.page("/streams?state=odd", http.StatusBadRequest).says("state: must be one of failing, overdue, ok")
	f.page("/workers?cursor=!", http.StatusBadRequest).says("cursor: is not a next_cursor")
}

func TestStreams(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	f.add("alpha", job.Succeeded, 2*time.Hour)
	f.add("alpha", job.Succeeded, time.Hour)
	f.add("omega", job.Failed, time.Hour)
	f.ok("/streams").says(
		"All 2 Failing 1 Overdue 0 OK 1", "Failing omega omega broke never 1 hour ago Recent runs: 1 failed",
		"OK alpha 1 hour ago never Recent runs: 2 succeeded", "1m 00s",
	)
	f.ok("/streams?state=ok").says("alpha").omits("omega")
	f.ok("/streams?q=zeta").says("No stream matches")
	f.ok(f.ok("/streams?limit=1").says("alpha").link(`id="next-page"`)).says("omega").omits("alpha")
}

func TestTheStripShowsRemovedRunsBetweenRetainedFailures(t *testing.T) {
	t.Parallel()
	for tombstones, want := range map[int]string{10: "failed succeeded failed succeeded", 1: "failed faint failed faint succeeded"} {
		f := start(t, fmt.Sprintf("retention: {max_tombstones: %d}", tombstones))
		for i, status := range []job.Status{job.Failed, job.Succeeded, job.Failed, job.Succeeded} {
			f.add("nightly", status, time.Duration(10-i)*day)
		}
		var marks []string
		for _, mark := range regexp.MustCompile(`tabindex="-1" class="([^"]*)"`).FindAllStringSubmatch(f.ok("/streams").html, -1) {
			marks = append(marks, mark[1])
		}
		equal(t, "the strip", strings.Join(marks, " "), want)
	}
}

func TestWorkers(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	for _, name := range []string{"away", "busy"} {
		f.Local().Call(fmt.Sprintf("POST /api/v1/workers/%s/heartbeat", name)).Want(http.StatusOK)
	}
	f.report(job.Report{Stream: "a", Change: job.Change{Worker: "busy"}})
	f.Clock.Add(3 * time.Minute)
	f.ok("/workers").says("All 2 Active 1 Inactive 1", "Inactive away 3 minutes ago", "7 days left", "Active busy 1 job", "While active")
	f.ok("/workers?state=active").omits("away")
}
