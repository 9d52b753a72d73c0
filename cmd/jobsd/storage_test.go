package main

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"jobsd/internal/disk"
	"jobsd/internal/job"
	"jobsd/internal/jobstore"
	"jobsd/internal/jobstore/snapshot"
	"jobsd/internal/jobstore/storetest"
)

// servedDir is a directory with three jobs, held by a store as a daemon holds it.
type servedDir struct {
	t      *testing.T
	dir    *disk.Dir
	store  *storetest.Store
	config string
}

func newServedDir(t *testing.T) *servedDir {
	t.Setenv("JOBSD_CONFIG", "")
	d := &servedDir{t: t, config: filepath.Join(t.TempDir(), "config.yaml")}
	storetest.Must(t, os.WriteFile(d.config, []byte("redact: {patterns: ['acme_[0-9]+']}\n"), 0o600))
	var err error
	d.dir, err = disk.MakeDir(t.TempDir())
	storetest.Must(t, err)
	t.Cleanup(d.stop)
	storetest.Must(t, d.dir.Lock())
	d.store = storetest.Open(t, storetest.WithFS(d.dir), func(o *jobstore.Options) { o.ConfigFile = d.config })
	for range 3 {
		d.store.Report(job.Report{Stream: "a", Change: job.Change{Status: job.Failed, Error: new("key acme_123")}})
	}
	return d
}

func (d *servedDir) stop() {
	if d.store.Health() == nil {
		storetest.Must(d.t, d.store.Close())
		storetest.Must(d.t, d.dir.Close())
	}
}

func (d *servedDir) path(name string) string { return filepath.Join(d.dir.Path(), name) }

func (d *servedDir) read(name string) []byte {
	content, err := os.ReadFile(d.path(name))
	storetest.Must(d.t, err)
	return content
}

func (d *servedDir) cutShort(name string) {
	storetest.Must(d.t, os.Truncate(d.path(name), int64(len(d.read(name))-20)))
}

// expect runs a command on the directory, and checks its exit code and some of what it prints.
func (d *servedDir) expect(args string, code int, phrases ...string) {
	d.t.Helper()
	var out bytes.Buffer
	if got := run(append([]string{"--dir", d.dir.Path()}, strings.Fields(args)...), &out, &out); got != code {
		d.t.Errorf("%s exits %d, want %d:\n%s", args, got, code, &out)
	}
	for _, phrase := range phrases {
		if !strings.Contains(out.String(), phrase) {
			d.t.Errorf("%s does not say %q:\n%s", args, phrase, &out)
		}
	}
}

func TestCheckBesideADaemon(t *testing.T) {
	d := newServedDir(t)
	d.expect("check", 0, "is whole: 3 jobs, and the next id is job-000004", d.config+" is valid")
	d.expect("check --json", 0, `"ok": true`, `"journal_frames": 3`, `"set_aside": []`)
	d.expect("check --dir "+d.path("typo"), 1, "no such file or directory")
	d.expect("check --config "+d.config+" --dir "+d.path("new"), 0, "does not exist yet")

	storetest.Must(t, os.WriteFile(d.config, []byte("retention: {max_jobs: 0}\n"), 0o600))
	d.expect("check", 2, "is whole", "max_jobs")
	d.expect("check --json", 2, `"ok": false`, `"config_error"`)
	d.expect("check --config /dev/null", 0, "the defaults apply")
	storetest.Must(t, os.WriteFile(d.path("tokens.json"), []byte("[{"), 0o600))
	d.expect("check", 1, "tokens.json is damaged", "max_jobs")
}

func TestRepairAfterCheckFindsDamage(t *testing.T) {
	d := newServedDir(t)
	d.expect("repair", 1, "stop the daemon first")
	d.stop()
	d.expect("repair", 0, "Nothing was changed")
	d.cutShort(snapshot.JobsFile)
	d.expect("check", 1, "jobs.json is damaged at line 4", "jobsd repair")
	d.expect("backup -", 1, "jobs.json is damaged at line 4")
	d.expect("repair", 0, "Saved 2 jobs. The next id is job-000004.", "Not saved: jobs.json, line 4, ", "bytes, with job-000003: not valid JSON", "set-aside/")
	d.expect("check", 0, "is whole: 2 jobs", "-jobs.json is an unmasked original", d.config+" is valid")
	if saved := d.read(snapshot.JobsFile); bytes.Contains(saved, []byte("acme_123")) {
		t.Errorf("the remembered configuration's pattern was not applied: %s", saved)
	}

	d.cutShort(snapshot.LedgerFile)
	storetest.Must(t, os.Remove(d.config))
	d.expect("repair", 2, d.config, "--config /dev/null")
	d.expect("repair --json --config /dev/null", 0, `"jobs": 2`, `"file": "ledger.json"`)
}

func TestBackupRestoresByUnpacking(t *testing.T) {
	d := newServedDir(t)
	storetest.Must(t, os.WriteFile(d.path("tokens.json"), []byte("[]"), 0o600))
	file := filepath.Join(t.TempDir(), "jobsd.tar")
	storetest.Must(t, os.WriteFile(file, nil, 0o644))
	d.expect("backup "+file, 0, "Backed up 3 jobs")
	d.expect("backup --json "+file, 0, `"jobs": 3`)
	if info, err := os.Stat(file); err != nil || info.Mode() != disk.FileMode {
		t.Errorf("the backup is %v: %v", info, err)
	}
	var piped bytes.Buffer
	if code := run([]string{"backup", "--dir", d.dir.Path(), "-"}, &piped, io.Discard); code != 0 {
		t.Fatalf("backup - exits %d", code)
	}
	for _, source := range []string{file, "-"} {
		restored := t.TempDir()
		unpack := exec.Command("tar", "-xf", source, "-C", restored)
		unpack.Stdin = bytes.NewReader(piped.Bytes())
		if out, err := unpack.CombinedOutput(); err != nil {
			t.Fatalf("tar: %v: %s", err, out)
		}
		d.expect("check --json --dir "+restored, 0, `"jobs": 3`, `"journal_frames": 0`, `"foreign_snapshot": false`)
		if _, err := os.Stat(filepath.Join(restored, "tokens.json")); err != nil {
			t.Error(err)
		}
	}
}

func TestBackupReplacesOnlyABackupAndOnlyWithAWholeOne(t *testing.T) {
	d := newServedDir(t)
	d.stop()
	elsewhere := t.TempDir()
	file, link := filepath.Join(elsewhere, "jobsd.tar"), filepath.Join(elsewhere, "link")
	storetest.Must(t, os.WriteFile(file, []byte("last night's"), 0o600))
	storetest.Must(t, os.Symlink(file, link))
	d.expect("backup "+link, 2, "not a regular file")
	d.expect("backup "+d.path(snapshot.JobsFile), 2, "choose another place")
	d.cutShort(snapshot.JobsFile)
	d.expect("backup "+file, 1, "jobsd repair")
	entries, _ := os.ReadDir(elsewhere)
	if content, err := os.ReadFile(file); err != nil || string(content) != "last night's" || len(entries) != 2 {
		t.Errorf("a failed backup left %q in %v: %v", content, entries, err)
	}
}
