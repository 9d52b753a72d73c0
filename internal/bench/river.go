package main

import (
	"context"
	"database/sql"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/riverqueue/river/rivertype"

	"jobsd/internal/job"
)

// riverHistory is River on SQLite, set up as its driver advises.
type riverHistory struct {
	dir    string
	db     *sql.DB
	driver *riversqlite.Driver
	client *river.Client[*sql.Tx]
}

type syncArgs struct {
	Stream  string `json:"stream"`
	Command string `json:"command"`
}

func (syncArgs) Kind() string { return "sync" }

func newRiverHistory() *riverHistory {
	r := &riverHistory{dir: newDir()}
	r.db = openSQLite(r.dir)
	r.driver = riversqlite.New(r.db)
	silent := slog.New(slog.DiscardHandler)
	must(must(rivermigrate.New(r.driver, &rivermigrate.Config{Logger: silent})).Migrate(context.Background(), rivermigrate.DirectionUp, nil))
	r.client = must(river.NewClient(r.driver, &river.Config{Logger: silent}))
	return r
}

func (r *riverHistory) create(report job.Report) {
	must(r.client.Insert(context.Background(), syncArgs{report.Stream, report.Command.Line}, nil))
}

// fill stores the reports as completed jobs, with their events as metadata.
func (r *riverHistory) fill(reports []job.Report) {
	for batch := range slices.Chunk(reports, 2000) {
		var jobs []*riverdriver.JobInsertFullParams
		for _, report := range batch {
			jobs = append(jobs, &riverdriver.JobInsertFullParams{
				Kind: "sync", Queue: "default", MaxAttempts: 1, Priority: 1, Tags: []string{}, State: rivertype.JobStateCompleted, FinalizedAt: &report.FinishedAt,
				EncodedArgs: must(json.Marshal(syncArgs{report.Stream, report.Command.Line})),
				Metadata:    must(json.Marshal(map[string][]job.Event{"progress": report.Progress})),
			})
		}
		tx := must(r.db.Begin())
		must(r.driver.UnwrapExecutor(tx).JobInsertFullMany(context.Background(), &riverdriver.JobInsertFullManyParams{Jobs: jobs}))
		check(tx.Commit())
	}
	must(r.db.Exec(`ANALYZE; PRAGMA wal_checkpoint(TRUNCATE)`))
}

// deleteBefore uses one statement, which is faster than the batches of River's own cleaner.
func (r *riverHistory) deleteBefore(horizon time.Time) int {
	return must(r.driver.GetExecutor().JobDeleteBefore(context.Background(), &riverdriver.JobDeleteBeforeParams{
		CompletedDoDelete: true, CompletedFinalizedAtHorizon: horizon, Max: large,
	}))
}

func (r *riverHistory) close() {
	check(r.db.Close())
	check(os.RemoveAll(r.dir))
}
