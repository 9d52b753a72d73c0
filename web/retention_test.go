package web_test

import (
	"fmt"
	"html"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"jobsd/internal/config"
	"jobsd/internal/job"
	"jobsd/internal/joblog"
	"jobsd/internal/jobstore/storetest"
)

func TestRetentionPageSaysThePolicyInWords(t *testing.T) {
	t.Parallel()
	f := start(t, `streams: [{match: "backup/*", ttl: {succeeded: 90d, skipped: 90d, failed: forever}, expect_every: 25h}]`)
	f.add("a", job.Succeeded, 4*day)
	f.add("a", job.Succeeded, 2*day)
	f.add("a", job.Failed, time.Hour)
	f.ok("/retention").says(
		"Retained 2 jobs", "Removed 1 job", "Oldest job 2 days ago job-000002", "Last pass now as a job finished; removed 0", "Next expiry 1 day from now",
		"Succeeded 3 days 1 1 1 0 0 0", "Failed 14 days 1 0 0 0 0 0", "Total 2 1 1 0 0 0",
		"backup/* Succeeded and skipped jobs are kept for 90 days. Failed jobs are kept forever. Overdue after 25 hours without a success.",
		"Latest failure Each stream's newest failure does not expire. 1", "Succeeded job-000001 a Expired after 72h",
		"Finished jobs 2 of 10,000", "Exempt from age: 1.", "Archive None", "What pruning never touches",
	).omits("Past , ", "Past max_jobs, .")
}

func TestWarningsAreShown(t *testing.T) {
	t.Parallel()
	f := start(t, "retention: {max_jobs: 1}")
	f.add("a", job.Failed, 0)
	f.ok("/").says("hold 80% or more of max_jobs")
	f.ok("/retention").says("hold 80% or more of max_jobs")
	f.view(f.TCP("").Call("GET /sign-in")).omits("max_jobs")
}

func TestEveryPageSaysWhenTheStoreTakesNoWrites(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	f.add("a", job.Succeeded, 0)
	running := f.Daemon.Daemon
	storetest.Must(t, f.Store.Close())
	for _, path := range []string{"/", "/jobs", "/jobs/1", "/streams", "/workers", "/retention"} {
		f.ok(path).says("Reports are refused")
	}
	f.view(f.Local().Call("POST /jobs/1/pin").Want(http.StatusServiceUnavailable)).says("job-000001 was not changed")
	// The fixture would check a store that is closed.
	f.Daemon.Daemon = nil
	storetest.Must(t, running.Close())
}

func TestTheArchiveIsShownWithoutItsPath(t *testing.T) {
	t.Parallel()
	notADirectory := filepath.Join(t.TempDir(), "file")
	storetest.Must(t, os.WriteFile(notADirectory, nil, 0o600))
	f := start(t, fmt.Sprintf("archive: {dir: %q}", notADirectory))
	f.print(f.add("a", job.Failed, 0), joblog.Stdout, "hello")
	f.ok("/retention").says("in 1 log", "Archive A directory", "To upload", "To delete 0 logs").omits(notADirectory)
}

func TestThePreviewForetellsAReloadAndChangesNothing(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	for _, ago := range []time.Duration{2 * day, day, 3 * time.Hour, 2 * time.Hour, time.Hour} {
		f.add("a", job.Succeeded, ago)
	}
	f.ok("/retention/preview?ttl.failed=336h").says("This is the policy in force")
	page := f.ok("/retention/preview?ttl.succeeded=12h&ttl.failed=forever&ttl.skipped=72h&max_jobs=2").says(
		"A reload now would remove 3 of 5 jobs", "Succeeded 5 3 2", "job-000003 a Over max_jobs (2)", "job-000002 a Expired after 12h",
	)
	equal(t, "the jobs left by a preview", f.Store.View().JobCount(), 5)

	yaml := html.UnescapeString(regexp.MustCompile(`(?s)<pre>(.*?)</pre>`).FindStringSubmatch(page.html)[1])
	equal(t, "the YAML", yaml, "retention:\n  ttl:\n    succeeded: 12h\n    failed: forever\n  max_jobs: 2")
	pasted, err := config.Parse([]byte(yaml))
	pasted.Listen = f.Options.Config.Listen
	storetest.Must(t, f.Reload(pasted, err))
	f.ok("/jobs").says("All 2", "job-000005", "job-000004")
}

func TestThePreviewRefusesWhatTheFileWould(t *testing.T) {
	t.Parallel()
	start(t, "").page("/retention/preview?ttl.failed=14&max_jobs=0&other=1", http.StatusBadRequest).
		says("other: unknown query parameter", "Failed", "3650d", "max_jobs", "1000000", "No preview")
}
