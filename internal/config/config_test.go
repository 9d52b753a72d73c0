package config

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"jobsd/internal/job"
	"jobsd/internal/prune"
)

const sample = `listen: "[::1]:0"
public_url: https://Ops.Example.org/jobs/
allowed_hosts: [Host1, "[2001:DB8::1]"]
tls: {cert: tls/cert.pem, key: /keys/key.pem}
allow_plain_http: true
retention:
  ttl: &long {completed: 1d12h, FAILED: -1}
  max_jobs: 20_000
  max_bytes: 1.5GB
streams:
  - &rule {match: "größe/*", expect_every: 25h}
  - <<: [*rule]
    match: db
    ttl: {<<: *long, completed: 2w}
archive:
  s3: {bucket: job-logs, prefix: h/, region: r, endpoint: "https://s3.example.org/", iam: yes}
redact: {paths: false, patterns: ['acme_\d+']}
shared: {socket: /run/jobsd/report.sock, spool: /var/spool/jobsd/}
`

func mustParse(t *testing.T, text string) Config {
	t.Helper()
	c, err := Parse([]byte(text))
	if err != nil {
		t.Fatalf("%s\n%v", text, err)
	}
	return c
}

func TestLoadReadsEveryKey(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	if err := os.WriteFile("c.yaml", []byte(sample), 0o600); err != nil {
		t.Fatal(err)
	}
	got, err := Load("c.yaml")
	if err != nil || got.PublicURL.String() != "https://ops.example.org/jobs" || got.Redact.Patterns[0].String() != `acme_\d+` {
		t.Fatalf("%+v, %v", got, err)
	}
	want := Config{
		File: filepath.Join(dir, "c.yaml"), Listen: "[::1]:0", PublicURL: got.PublicURL, AllowedHosts: []string{"host1", "2001:db8::1"},
		TLS: TLS{filepath.Join(dir, "tls", "cert.pem"), "/keys/key.pem"}, AllowPlainHTTP: true, Policy: prune.Default(),
		Archive: Archive{S3: &S3{"job-logs", "h/", "r", "https://s3.example.org", true}},
		Shared:  Shared{"/run/jobsd/report.sock", "/var/spool/jobsd"},
	}
	want.Redact.Patterns = got.Redact.Patterns
	p := &want.Policy
	p.TTL[job.Succeeded], p.TTL[job.Failed], p.MaxJobs, p.MaxBytes = prune.After(36*time.Hour), prune.Forever, 20_000, 1_500_000_000
	p.Streams = []prune.StreamRule{
		{Match: "größe/*", ExpectEvery: 25 * time.Hour},
		{Match: "db", ExpectEvery: 25 * time.Hour, TTL: job.ByStatus[prune.TTL]{job.Succeeded: prune.After(336 * time.Hour), job.Failed: prune.Forever}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf(" got %+v\nwant %+v", got, want)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	crlf := strings.ReplaceAll(sample, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{crlf, utf16, "\uFEFF" + sample, "# caf\xe9\n---\n" + sample + "---\n"} {
		if !reflect.DeepEqual(mustParse(t, text), mustParse(t, sample)) {
			t.Errorf("%.20q reads differently", text)
		}
	}
}

func TestNothingMeansDefaults(t *testing.T) {
	for _, text := range []string{"", "\uFEFF", "# only\n", "---\n", "{}", "retention:\n  ttl:\nstreams:\ntls:\narchive:\n  s3:\nredact: {patterns: []}"} {
		if got := mustParse(t, text); !reflect.DeepEqual(got, Default()) {
			t.Errorf("%q gives %+v", text, got)
		}
	}
	for _, path := range []string{"", os.DevNull} {
		if got, err := Load(path); err != nil || !reflect.DeepEqual(got, Default()) {
			t.Errorf("Load(%q) = %+v, %v", path, got, err)
		}
	}
}

func TestFindAndUnreadableFiles(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	if got := Find(""); got != "" {
		t.Errorf("found %q", got)
	}
	dir, err := os.UserConfigDir()
	path := filepath.Join(dir, "jobsd", "config.yaml")
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.Symlink("gone", path)); err != nil {
		t.Fatal(err)
	}
	if Find("") != path || Find("x") != "x" {
		t.Errorf("found %q and %q", Find(""), Find("x"))
	}
	for _, bad := range []string{path, dir} {
		_, err := Load(bad)
		if e, ok := errors.AsType[*Error](err); !ok || e.File != bad {
			t.Errorf("Load(%q): %v", bad, err)
		}
	}
}

func TestCheckListen(t *testing.T) {
	for listen, want := range map[string][2]bool{ // bare, and with TLS or consent
		"127.0.0.2:0": {true, true}, "[::1]:80": {true, true}, "localhost:80": {true, true},
		":80": {false, true}, "0.0.0.0:80": {false, true}, "localhost.example.org:80": {false, true},
		"": {}, "7420": {}, "localhost:65536": {}, "localhost:http": {}, "http://localhost:80": {},
	} {
		for i, c := range []Config{{Listen: listen}, {Listen: listen, AllowPlainHTTP: true}, {Listen: listen, TLS: TLS{"c", "k"}}} {
			if _, refused := errors.AsType[*Error](c.CheckListen()); refused == want[min(i, 1)] {
				t.Errorf("%+v: refused is %v", c, refused)
			}
		}
	}
}

func TestSetRetention(t *testing.T) {
	got, want := prune.Default(), prune.Default()
	want.TTL[job.Failed], want.MaxJobs = prune.Forever, 5
	if err := errors.Join(SetRetention(&got, "ttl.failed", "forever"), SetRetention(&got, "max_jobs", " 5 ")); err != nil {
		t.Fatal(err)
	}
	for key, value := range map[string]string{"max_jobs": "0", "ttl.failed": "", "ttl": "1d", "ttl.running": "1d", "": "1", "interval.x": "1s"} {
		if _, ok := errors.AsType[*Error](SetRetention(&got, key, value)); !ok {
			t.Errorf("%s = %q is accepted", key, value)
		}
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}
