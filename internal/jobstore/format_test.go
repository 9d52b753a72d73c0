package jobstore_test

import (
	"bytes"
	"fmt"
	"os"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"jobsd/internal/disk"
	"jobsd/internal/jobstore"
	"jobsd/internal/jobstore/history"
	"jobsd/internal/jobstore/journal"
	"jobsd/internal/jobstore/snapshot"
	"jobsd/internal/jobstore/storetest"
)

// formatOne is a directory as a crash left it. Every later release must open it, so it is never written again.
const formatOne = "../../testdata/snapshots/format-1"

func TestFormatOneOpens(t *testing.T) {
	dir := storetest.RealDir(t)
	storetest.Must(t, os.CopyFS(dir.Path(), os.DirFS(formatOne)))
	s := storetest.Open(t, storetest.WithFS(dir), func(o *jobstore.Options) { o.ConfigFile = "/etc/jobsd/config.yaml" })
	v := s.View()
	var got []string
	for r := range v.Jobs() {
		got = append(got, fmt.Sprintf("%s %s %s pinned=%t inputs=%d log=%q", r.ID, r.Stream, r.Status, r.Pinned, len(r.Inputs), r.Log.Name))
	}
	for gone := range v.Tombstones() {
		got = append(got, fmt.Sprintf("%s %s %s %s", gone.ID, gone.Status, gone.Reason, gone.Limit))
	}
	got = append(got, string(v.Job(5).Line()), fmt.Sprintf("last=%d workers=%d inputs=%d/%dB urls=%d deletions=%d dropped=%d",
		v.LastID, v.WorkerCount(), v.InputCount(), v.InputBytes, v.UploadURLCount(), v.DeletionCount(), v.Totals.EventsDropped))
	want := []string{
		`job-000001 reports/daily failed pinned=false inputs=0 log=""`,
		`job-000004 a succeeded pinned=true inputs=1 log="lw5yt6ggqq4hmy6nv2zub6wtod"`,
		`job-000005 backup/db failed pinned=false inputs=0 log=""`,
		`job-000007 cache/warm interrupted pinned=false inputs=0 log=""`,
		"job-000003 succeeded expired 72h",
		"job-000006 succeeded max_jobs 3",
		`{"id":"job-000005","stream":"backup/db","status":"failed","created_at":"2026-03-05T20:00:00Z","started_at":"2026-03-05T20:00:00Z",` +
			`"updated_at":"2026-03-05T20:01:00Z","finished_at":"2026-03-05T20:01:00Z","type":"cron","worker":"db1","command":"pg_dump shop",` +
			`"labels":{"env":"prod"},"error":"disk quota exceeded","error_class":"quota","exit_code":2,"steps":3,"completed":2,"lease":"90s",` +
			`"owner_uid":1000,"events_dropped":1,"progress":[{"at":"2026-03-05T20:00:00Z","message":"two","data":{"rows":12}},` +
			`{"at":"2026-03-05T20:01:00Z","message":"three"}]}`,
		"last=7 workers=1 inputs=3/29B urls=1 deletions=0 dropped=1",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// TestFormatOneIsReadInFull catches a renamed member, which decoding would pass over in silence.
func TestFormatOneIsReadInFull(t *testing.T) {
	dir, err := disk.OpenDir(formatOne)
	storetest.Must(t, err)
	defer func() { storetest.Must(t, dir.Close()) }()
	content, err := os.ReadFile(formatOne + "/" + snapshot.LedgerFile)
	storetest.Must(t, err)
	ledger, err := snapshot.ReadLedger(content)
	storetest.Must(t, err)
	if again, err := ledger.Encode(); err != nil || !bytes.Equal(again, content) {
		t.Errorf("the ledger is now written as %s: %v", again, err)
	}
	segments, err := journal.Read(dir)
	storetest.Must(t, err)
	end, err := journal.Replay(segments, ledger.Journal, func(payload []byte) error {
		for line := range bytes.Lines(payload) {
			if err := json.Unmarshal(line, new(history.Change), json.RejectUnknownMembers(true)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil || end != (journal.End{Sequence: 21}) {
		t.Errorf("the journal ends at %+v: %v", end, err)
	}
}
