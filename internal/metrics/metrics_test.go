package metrics_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"jobsd/internal/auth"
	"jobsd/internal/daemon/daemontest"
	"jobsd/internal/jobstore/storetest"
)

const alerts = "../../docs/alerts.yml"

func scrape(t *testing.T) string {
	d := daemontest.Start(t, "retention: {max_jobs: 2}\nstreams: [{match: late, expect_every: 1h}]")
	d.Local().Call("POST /api/v1/jobs/batch",
		`{"stream":"a \"b\" \\ {c}","status":"failed","worker":"w"}`, `{"stream":"ok","status":"succeeded"}`, `{"stream":"ok","status":"succeeded"}`).Want(201)
	d.Clock.Add(2 * time.Hour)
	return d.As(auth.Metrics).Call("GET /metrics").Want(200).Body
}

func TestMetricsShowStreamsCapsAndHealth(t *testing.T) {
	text := scrape(t)
	for _, want := range []string{
		`jobsd_stream_state{state="failing",stream="a \"b\" \\ {c}"} 1`,
		`jobsd_stream_consecutive_failures{stream="a \"b\" \\ {c}"} 1`,
		`jobsd_stream_state{state="overdue",stream="late"} 1`,
		`jobsd_stream_state{state="failing",stream="ok"} 0`,
		`jobsd_stream_last_success_timestamp_seconds{stream="ok"} 1.7724528e+09`,
		`jobsd_jobs_retained{status="succeeded"} 1`,
		`jobsd_jobs_removed_total{reason="max_jobs",status="succeeded"} 1`,
		`jobsd_cap_used_ratio{cap="max_jobs"} 1`,
		`jobsd_cap_exempt_ratio{cap="max_jobs"} 0.5`,
		`jobsd_workers{state="inactive"} 1`,
		`jobsd_journal_sync_duration_seconds_count 1`,
		`jobsd_store_healthy 1`,
	} {
		if !strings.Contains(text, "\n"+want+"\n") {
			t.Errorf("the metrics lack %s", want)
		}
	}
	rules, err := os.ReadFile(alerts)
	storetest.Must(t, err)
	for _, name := range regexp.MustCompile(`jobsd_\w+`).FindAllString(string(rules), -1) {
		if !strings.Contains(text, "# TYPE "+name+" ") {
			t.Errorf("an alert uses %s, which does not exist", name)
		}
	}
}

func TestPromtoolAcceptsTheMetricsAndTheAlerts(t *testing.T) {
	promtool := daemontest.NeedTool(t, "promtool")
	lint := exec.Command(promtool, "check", "metrics")
	lint.Stdin = strings.NewReader(scrape(t))
	for _, command := range []*exec.Cmd{lint, exec.Command(promtool, "check", "rules", alerts), exec.Command(promtool, "test", "rules", "testdata/alerts_test.yml")} {
		if output, err := command.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", command, err, output)
		}
	}
}
