package main

import (
	"database/sql"
	"os"
	"path/filepath"
	"time"

	_ "github.com/mattn/go-sqlite3"

	"jobsd/internal/job"
)

// openSQLite gives SQLite its best: WAL, a cache that holds the whole database,
// and one connection, so that writers queue in Go instead of polling for the lock.
func openSQLite(dir string) *sql.DB {
	db := must(sql.Open("sqlite3", filepath.Join(dir, "db")+"?_journal_mode=WAL&_synchronous=FULL&_cache_size=-262144&_txlock=immediate&_mutex=no"))
	db.SetMaxOpenConns(1)
	return db
}

const schema = `
CREATE TABLE jobs (
	id INTEGER PRIMARY KEY, stream TEXT NOT NULL, status TEXT NOT NULL, type TEXT, worker TEXT, command TEXT,
	error TEXT, exit_code INTEGER, created_at TEXT, started_at TEXT, updated_at TEXT, finished_at TEXT);
CREATE INDEX jobs_by_stream ON jobs (stream, status, id);
CREATE INDEX jobs_by_status ON jobs (status, finished_at);
CREATE TABLE events (job_id INTEGER, at TEXT, type TEXT, phase TEXT, message TEXT);
CREATE INDEX events_by_job ON events (job_id);`

// The times are stored as they are shown, which spares SQLite formatting them.
const pageQuery = `
SELECT json_group_array(json_object('id', id, 'stream', stream, 'status', status, 'type', type, 'worker', worker, 'command', command,
	'error', error, 'exit_code', exit_code, 'created_at', created_at, 'started_at', started_at, 'updated_at', updated_at, 'finished_at', finished_at))
FROM (SELECT * FROM jobs WHERE stream = ? AND status = ? ORDER BY id DESC LIMIT 50)`

// sqliteHistory is a job history as one would write it by hand. It neither validates, masks nor prunes.
type sqliteHistory struct {
	dir                                            string
	db                                             *sql.DB
	insert, event, update, begin, commit, page, by *sql.Stmt
	// queue is set for group commit.
	queue chan queued
}

type queued struct {
	write func()
	done  chan struct{}
}

func newSQLiteHistory(groupCommit bool) *sqliteHistory {
	s := &sqliteHistory{dir: newDir()}
	s.db = openSQLite(s.dir)
	must(s.db.Exec(schema))
	s.insert = must(s.db.Prepare(`INSERT INTO jobs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`))
	s.event = must(s.db.Prepare(`INSERT INTO events VALUES (?, ?, ?, ?, ?)`))
	s.update = must(s.db.Prepare(`UPDATE jobs SET status = ?1, exit_code = ?2, updated_at = ?3, finished_at = ?3 WHERE id = ?4`))
	s.begin, s.commit = must(s.db.Prepare(`BEGIN IMMEDIATE`)), must(s.db.Prepare(`COMMIT`))
	s.page, s.by = must(s.db.Prepare(pageQuery)), must(s.db.Prepare(`SELECT status, count(*) FROM jobs GROUP BY status`))
	if groupCommit {
		s.queue = make(chan queued, writers)
		go s.commitInGroups()
	}
	return s
}

// commitInGroups puts all the writes that are waiting into one transaction.
func (s *sqliteHistory) commitInGroups() {
	for first := range s.queue {
		must(s.begin.Exec())
		group := []queued{first}
		first.write()
		for len(s.queue) > 0 {
			next := <-s.queue
			next.write()
			group = append(group, next)
		}
		must(s.commit.Exec())
		for _, q := range group {
			close(q.done)
		}
	}
}

func (s *sqliteHistory) durably(write func()) {
	if s.queue == nil {
		write()
		return
	}
	q := queued{write, make(chan struct{})}
	s.queue <- q
	<-q.done
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

func (s *sqliteHistory) create(r job.Report) (id job.ID) {
	now, status, finished := stamp(time.Now()), job.Running, sql.NullString{}
	if r.Status.Finished() {
		status, finished = r.Status, sql.NullString{String: stamp(r.FinishedAt), Valid: true}
	}
	s.durably(func() {
		result := must(s.insert.Exec(r.Stream, status.String(), r.Type, r.Worker, r.Command.Line, r.Error, r.ExitCode, now, now, now, finished))
		id = job.ID(must(result.LastInsertId()))
	})
	return id
}

func (s *sqliteHistory) addEvent(id job.ID, e job.Event) {
	now := stamp(time.Now())
	s.durably(func() { must(s.event.Exec(int64(id), now, e.Type, e.Phase, e.Message)) })
}

func (s *sqliteHistory) finish(id job.ID, end job.Change) {
	now := stamp(time.Now())
	s.durably(func() { must(s.update.Exec(end.Status.String(), end.ExitCode, now, int64(id))) })
}

func (s *sqliteHistory) fill(reports []job.Report) {
	must(s.begin.Exec())
	for _, r := range reports {
		s.create(r)
	}
	must(s.commit.Exec())
	must(s.db.Exec(`ANALYZE; PRAGMA wal_checkpoint(TRUNCATE)`))
}

func (s *sqliteHistory) close() {
	if s.queue != nil {
		close(s.queue)
	}
	check(s.db.Close())
	check(os.RemoveAll(s.dir))
}
