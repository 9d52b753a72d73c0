// Package demo makes up the history of a small server, and a few live jobs.
// They go through a real daemon, so what the pages say of their retention is true.
package demo

import (
	"time"

	"jobsd/internal/config"
	"jobsd/internal/job"
	"jobsd/internal/prune"
)

const (
	day = 24 * time.Hour
	// past is how far back the history goes.
	past = 28 * day
)

// routine is a made-up recurring job.
type routine struct {
	stream, worker, command string
	// It runs every so often, and last ran lastRun ago.
	every, lastRun, takes time.Duration
	// One run in flaky ends as mishap, and so do its last failing runs.
	flaky, failing int
	mishap         job.Status
	exitCode       int
	errorClass     string
	problem        string
	// phases become events, and lines of output.
	phases []string
}

var routines = []routine{
	{
		stream: "backup/db", worker: "db-1", command: "pg_dump --format=custom --file=/var/backups/shop.dump postgres://backup:hunter2@db-1/shop",
		every: day, lastRun: 7 * time.Hour, takes: 14 * time.Minute, flaky: 20, failing: 2, mishap: job.Failed, exitCode: 1,
		problem: "pg_dump: error: could not write to output file: No space left on device",
		phases:  []string{"reading schemas", "dumping table orders", "dumping table customers", "dumping table invoices", "writing indexes"},
	},
	{
		stream: "backup/files", worker: "web-1", command: "restic backup /srv/uploads",
		every: day, lastRun: 6 * time.Hour, takes: 6 * time.Minute, flaky: 15, mishap: job.Failed, exitCode: 11,
		problem: "unable to create lock in backend: repository is already locked",
		phases:  []string{"opening repository", "scanning files", "uploading changes", "saving snapshot"},
	},
	{
		stream: "sync/catalog", worker: "web-1", command: "catalog-sync --token s3cr3t-t0k3n --incremental",
		every: 20 * time.Minute, lastRun: 9 * time.Minute, takes: 42 * time.Second, flaky: 25, mishap: job.Failed, exitCode: 75,
		errorClass: "rate_limited", problem: "GET /api/v2/products: 429 Too Many Requests",
		phases: []string{"listing changes", "fetching products", "updating prices"},
	},
	{
		stream: "sync/payments", worker: "web-2", command: "payments reconcile --since yesterday",
		every: 4 * time.Hour, lastRun: 50 * time.Minute, takes: 3 * time.Minute, flaky: 30, failing: 1, mishap: job.Failed, exitCode: 1,
		errorClass: "tls", problem: "tls: failed to verify certificate: x509: certificate has expired",
		phases: []string{"signing in", "fetching settlements", "matching orders"},
	},
	{
		stream: "mail/digest", worker: "mail-1", command: "send-digest --list customers",
		every: day, lastRun: 2*day + 3*time.Hour, takes: 95 * time.Second, flaky: 1000, mishap: job.Failed, exitCode: 1,
		problem: "451 try again later", phases: []string{"rendering", "sending"},
	},
	{
		stream: "deploy/web", worker: "ci-runner", command: "deploy --environment production",
		every: 11 * time.Hour, lastRun: 3 * time.Hour, takes: 4 * time.Minute, flaky: 6, mishap: job.Cancelled,
		phases: []string{"building", "migrating", "restarting", "checking health"},
	},
	{
		stream: "search/reindex", worker: "web-2", command: "reindex --changed",
		every: 2 * time.Hour, lastRun: 70 * time.Minute, takes: 9 * time.Minute, flaky: 5, mishap: job.Superseded,
		phases: []string{"collecting changes", "indexing"},
	},
	{
		stream: "certs/renew", worker: "web-1", command: "certbot renew --quiet",
		every: 12 * time.Hour, lastRun: 5 * time.Hour, takes: 4 * time.Second, flaky: 2, mishap: job.Skipped,
		phases: []string{"checking expiry dates"},
	},
	{
		stream: "cleanup/sessions", worker: "web-1", command: "purge-sessions --older-than 30d",
		every: time.Hour, lastRun: 22 * time.Minute, takes: 2 * time.Second, flaky: 200, mishap: job.Interrupted,
		problem: "the machine was rebooted", phases: []string{"deleting expired sessions"},
	},
	{
		stream: "reports/weekly", worker: "db-1", command: "build-report --period week",
		every: 7 * day, lastRun: 4 * day, takes: 31 * time.Minute, flaky: 4, mishap: job.Failed, exitCode: 137,
		errorClass: "out_of_memory", problem: "Killed", phases: []string{"querying", "drawing charts", "mailing"},
	},
}

// Config is the default configuration with a few stream rules.
func Config() config.Config {
	c := config.Default()
	c.Listen = "127.0.0.1:0"
	c.Policy.Streams = []prune.StreamRule{
		{Match: "backup/*", TTL: job.ByStatus[prune.TTL]{job.Succeeded: prune.After(21 * day), job.Failed: prune.Forever}, ExpectEvery: 25 * time.Hour},
		{Match: "mail/digest", ExpectEvery: 25 * time.Hour},
		{Match: "reports/*", TTL: job.ByStatus[prune.TTL]{job.Succeeded: prune.After(90 * day)}, ExpectEvery: 8 * day},
	}
	return c
}
