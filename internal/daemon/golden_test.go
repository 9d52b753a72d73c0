package daemon_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"jobsd/internal/daemon"
	"jobsd/internal/daemon/daemontest"
	"jobsd/internal/jobstore/storetest"
)

var update = flag.Bool("update", false, "rewrite the golden snapshots")

const goldenDir = "../../testdata/snapshots/older"

// olderJob has the types with which gitcode-mcp decodes jobs.json. One wrong type makes it reject the file.
type olderJob struct {
	ID             string     `json:"id"`
	Type           string     `json:"type"`
	RepoID         string     `json:"repo_id"`
	ProfileID      string     `json:"profile_id"`
	CacheUUID      string     `json:"cache_uuid"`
	RegistrationID string     `json:"registration_id"`
	NamespaceID    string     `json:"namespace_id"`
	Status         string     `json:"status"`
	Error          string     `json:"error"`
	ErrorClass     string     `json:"error_class"`
	CreatedAt      time.Time  `json:"created_at"`
	StartedAt      *time.Time `json:"started_at"`
	UpdatedAt      time.Time  `json:"updated_at"`
	FinishedAt     *time.Time `json:"finished_at"`
	Steps          int        `json:"steps"`
	Completed      int        `json:"completed"`
	Progress       []struct {
		Type           string `json:"type"`
		Phase          string `json:"phase"`
		Collection     string `json:"collection"`
		Endpoint       string `json:"endpoint"`
		Message        string `json:"message"`
		Page           int    `json:"page"`
		RecordsFetched int    `json:"records_fetched"`
		Attempt        int    `json:"attempt"`
	} `json:"progress"`
}

func readText(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	storetest.Must(t, err)
	return string(content)
}

func olderJobs(t *testing.T, text string) (jobs []olderJob) {
	t.Helper()
	storetest.Must(t, json.Unmarshal([]byte(text), &jobs))
	return jobs
}

func TestGoldenSnapshots(t *testing.T) {
	before := readText(t, goldenDir, "before.json")
	for _, policy := range []string{"defaults", "forever", "tight"} {
		t.Run(policy, func(t *testing.T) {
			d := daemontest.Start(t, readText(t, goldenDir, policy, "config.yaml"), func(o *daemon.Options) {
				storetest.Must(t, os.WriteFile(filepath.Join(o.Dir, "jobs.json"), []byte(before), 0o644))
			})
			var reasons strings.Builder
			for _, j := range olderJobs(t, before) {
				reply := d.Local().Call("GET /api/v1/jobs/" + j.ID)
				fmt.Fprintln(&reasons, j.ID, reply.Status, reply.Field("retention.reason")+reply.Field("reason"))
			}
			after := readText(t, d.Options.Dir, "jobs.json")
			for name, got := range map[string]string{"after.json": after, "reasons.txt": reasons.String()} {
				if *update {
					storetest.Must(t, os.WriteFile(filepath.Join(goldenDir, policy, name), []byte(got), 0o644))
				}
				if diff := cmp.Diff(readText(t, goldenDir, policy, name), got); diff != "" {
					t.Errorf("%s (-want +got):\n%s", name, diff)
				}
			}
			if kept := len(olderJobs(t, after)); kept != strings.Count(reasons.String(), " 200 ") {
				t.Errorf("the older reader finds %d jobs", kept)
			}
		})
	}
}

func TestTheOlderReaderOpensEveryFieldThatJobsdWrites(t *testing.T) {
	d := daemontest.Start(t, "")
	input := d.Local().Call("POST /api/v1/files", "x").Want(201).Field("id")
	d.Local().Call("POST /api/v1/jobs", `{"stream":"s","type":"t","worker":"w","command":["c"],"labels":{"a":"b"},"key":"k","lease":"90s",`+
		`"inputs":["`+input+`"],"steps":2,"completed":1,"error":"e","error_class":"c","exit_code":1,"status":"failed",`+
		`"progress":[{"type":"t","phase":"p","message":"m","data":{"page":"not a number"}}]}`).Want(201)
	d.Local().Call("POST /api/v1/jobs/job-000001/log", `{"line":"x"}`).Want(200)
	d.Local().Call("PUT /api/v1/jobs/job-000001/pin").Want(200)
	d.Local().Call("POST /api/v1/jobs", `{"stream":"s"}`).Want(201)
	d.Restart()
	if jobs := olderJobs(t, readText(t, d.Options.Dir, "jobs.json")); len(jobs) != 2 || jobs[0].Progress[0].Message != "m" || jobs[1].Status != "interrupted" {
		t.Errorf("the older reader sees %+v", jobs)
	}
}
