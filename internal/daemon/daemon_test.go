package daemon_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"jobsd/internal/auth"
	"jobsd/internal/config"
	"jobsd/internal/daemon"
	"jobsd/internal/daemon/daemontest"
	"jobsd/internal/disk"
	"jobsd/internal/jobstore"
	"jobsd/internal/jobstore/storetest"
)

func TestFilesArePrivateWhateverTheUmaskOrTheOldMode(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0))
	dir := filepath.Join(t.TempDir(), strings.Repeat("a-long-name/", 30))
	storetest.Must(t, os.MkdirAll(dir, 0o755))
	storetest.Must(t, os.WriteFile(filepath.Join(dir, "jobs.json"), []byte("[]"), 0o644))
	d := daemontest.Start(t, "", func(o *daemon.Options) { o.Dir = dir })
	check := func() {
		t.Helper()
		storetest.Must(t, filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
			if want := map[bool]fs.FileMode{true: 0o700, false: 0o600}; err == nil && info.Mode().Perm() != want[info.IsDir()] {
				t.Errorf("%s has mode %s", info.Name(), info.Mode())
			}
			return err
		}))
	}
	d.Token(auth.Read)
	d.Local().Call("POST /api/v1/jobs", `{"stream":"s","status":"failed"}`).Want(201)
	d.Local().Call("POST /api/v1/jobs/job-000001/log", `{"line":"x"}`).Want(200)
	d.Local().Call("POST /api/v1/files", "x").Want(201)
	check()

	// A start with nothing to change keeps jobs.json, and must still mend its mode.
	d.Stop()
	storetest.Must(t, os.Chmod(filepath.Join(dir, "jobs.json"), 0o644))
	d.Restart()
	check()
}

func TestASecondDaemonIsRefusedAndHarmsNothing(t *testing.T) {
	d := daemontest.Start(t, "")
	if _, err := daemon.Start(d.Options); !errors.Is(err, disk.ErrLocked) {
		t.Errorf("a second start: %v", err)
	}
	d.Local().Call("GET /healthz").Want(200, "status=ok")
}

func TestTheLoopTicksReloadsAndLeavesNothingBehind(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	d := daemontest.Start(t, "retention: {interval: 2s, ttl: {succeeded: 1m}}")
	defer d.Stop()
	d.Local().Call("POST /api/v1/jobs", `{"stream":"s","status":"succeeded","finished_at":"2026-03-02T11:59:01Z"}`).Want(201)

	ctx, stop := context.WithCancel(t.Context())
	hangups, files, stopped := make(chan os.Signal), make(chan string), make(chan error)
	go func() {
		stopped <- d.Run(ctx, hangups, func() (config.Config, error) { return config.Parse([]byte(<-files)) })
	}()
	// The loop takes a signal only between two of its steps, so a refused reload also waits for the step before.
	reload := func(file string) {
		hangups <- syscall.SIGHUP
		files <- file
	}
	const bad = "retention: {max_jobs: 7, max_events: 0}"
	reload(bad)
	d.Clock.Add(2 * time.Second)
	for v := d.Store.View(); v.LastPass.Trigger != jobstore.OnTick; v = d.Store.View() {
		<-v.Replaced()
	}
	d.Local().Call("GET /api/v1/retention").Want(200, "removed.total=1", "policy.max_jobs=10000")
	reload("retention: {max_jobs: 5}\nallowed_hosts: [box.lan]\nlisten: 127.0.0.1:1")
	reload(bad)
	c := d.As(auth.Read)
	c.Header.Set("Host", "box.lan")
	c.Call("GET /api/v1/retention").Want(200, "policy.max_jobs=5", "last_pass.trigger=reload")
	stop()
	storetest.Must(t, <-stopped)
}

func TestAVanishedConfigurationDoesNotBecomeTheDefaults(t *testing.T) {
	d := daemontest.Start(t, "retention: {ttl: {succeeded: forever}}", func(o *daemon.Options) { o.Config.File = "/etc/jobsd/config.yaml" })
	if err := d.Reload(config.Default(), nil); err == nil {
		t.Error("the reload was accepted")
	}
	d.Local().Call("GET /api/v1/retention").Want(200, "policy.ttl.succeeded=-1")
}

func TestRoutesAnswerWithAndWithoutThePublicPath(t *testing.T) {
	for _, base := range []string{"/jobs", "/ops/jobsd", "/api"} {
		d := daemontest.Start(t, "public_url: https://ops.example.org"+base)
		c := d.As(auth.Admin)
		c.Call("POST "+base+"/api/v1/jobs", `{"stream":"s"}`).Want(201)
		for _, path := range []string{"/", "/jobs", "/jobs/job-000001", "/streams", "/api/v1/jobs/job-000001", "/healthz"} {
			if stripped, whole := c.Call("GET "+path).Want(200), c.Call("GET "+base+path).Want(200); stripped.Body != whole.Body {
				t.Errorf("%s and %s%[1]s differ", path, base)
			}
		}
		if link := d.Local().Call("POST /api/v1/sign-in-links").Field("url"); !strings.HasPrefix(link, "https://ops.example.org"+base+"/sign-in?") {
			t.Errorf("the link is %s", link)
		}
	}
}

func TestTLS(t *testing.T) {
	// The test server has a certificate for loopback, and a client that trusts it.
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	storetest.Must(t, err)
	both := filepath.Join(t.TempDir(), "tls.pem")
	storetest.Must(t, os.WriteFile(both, append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))

	d := daemontest.Start(t, "tls: {cert: "+both+", key: "+both+"}")
	response, err := lender.Client().Get(d.Gate.Site().URL() + "/healthz")
	storetest.Must(t, err)
	storetest.Must(t, response.Body.Close())
	if response.StatusCode != http.StatusOK || response.TLS.Version < tls.VersionTLS12 {
		t.Errorf("got %s", response.Status)
	}
	storetest.Must(t, os.Remove(both))
	if err := d.Reload(d.Options.Config, nil); !errors.As(err, new(*config.Error)) {
		t.Errorf("a reload without the certificate: %v", err)
	}
}
