package daemon_test

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"

	"jobsd/internal/api"
	"jobsd/internal/auth"
	"jobsd/internal/daemon"
	"jobsd/internal/daemon/daemontest"
	"jobsd/internal/jobstore/storetest"
)

// Who may use a route. "socket" is the directory's own, "member" the shared one, and "browser" an admin's cookie.
const (
	everyone     = "nobody revoked admin read report metrics member browser socket"
	apiReaders   = "admin read socket"
	pageReaders  = "admin read browser socket"
	apiReporters = "admin report member socket"
)

// access is written out apart from the routes' own table, so that opening a route takes two deliberate changes.
var access = map[string]string{
	"GET /healthz": everyone,
	"GET /metrics": "admin read metrics socket",

	"POST /api/v1/jobs":                     apiReporters,
	"POST /api/v1/jobs/batch":               apiReporters,
	"PATCH /api/v1/jobs/{id}":               apiReporters,
	"POST /api/v1/jobs/{id}/events":         apiReporters,
	"POST /api/v1/jobs/{id}/heartbeat":      apiReporters,
	"POST /api/v1/jobs/{id}/log":            apiReporters,
	"POST /api/v1/workers/{name}/heartbeat": apiReporters,
	"POST /api/v1/files":                    apiReporters,
	"POST /api/v1/upload-urls":              apiReporters,
	"PUT /api/v1/uploads/{secret}":          everyone,
	"POST /api/v1/uploads/{secret}":         everyone,
	"GET /api/v1/jobs":                      apiReaders,
	"GET /api/v1/jobs/{id}":                 apiReaders,
	"GET /api/v1/jobs/{id}/log":             apiReaders,
	"GET /api/v1/files/{id}":                apiReaders,
	"GET /api/v1/retention":                 apiReaders,
	"GET /api/v1/streams":                   apiReaders,
	"GET /api/v1/workers":                   apiReaders,
	"GET /api/v1/export":                    apiReaders,
	"GET /api/v1/openapi.yaml":              apiReaders,
	"POST /api/v1/sign-in-links":            apiReaders,
	"PUT /api/v1/jobs/{id}/pin":             "admin socket",
	"DELETE /api/v1/jobs/{id}/pin":          "admin socket",
	"POST /api/v1/import":                   "admin socket",
	"DELETE /api/v1/jobs/{id}":              "socket",
	"DELETE /api/v1/streams":                "socket",

	"GET /":                  pageReaders,
	"GET /jobs":              pageReaders,
	"GET /jobs/{id}":         pageReaders,
	"GET /jobs/{id}/log":     pageReaders,
	"GET /files/{id}":        pageReaders,
	"GET /streams":           pageReaders,
	"GET /workers":           pageReaders,
	"GET /retention":         pageReaders,
	"GET /retention/preview": pageReaders,
	"POST /jobs/{id}/pin":    "admin browser socket",
	"POST /jobs/{id}/unpin":  "admin browser socket",
	"POST /jobs/{id}/cancel": "admin browser socket",
	"GET /assets/{name}":     everyone,
	// These are the way in and out. The pages' own tests cover who gets through them.
	"GET /sign-in": "", "POST /sign-in": "", "POST /sign-out": "",
}

func signedIn(t *testing.T, d *daemontest.Daemon, id auth.Identity) *daemontest.Caller {
	t.Helper()
	link, err := d.Gate.NewLink(id)
	storetest.Must(t, err)
	browser := d.TCP("")
	for _, header := range browser.Call("GET " + link.Path).Header.Values("Set-Cookie") {
		cookie, _, _ := strings.Cut(header, ";")
		browser.Header.Add("Cookie", cookie)
	}
	return browser
}

func turnedAway(reply daemontest.Reply) bool {
	target, _ := url.Parse(reply.Header.Get("Location"))
	return reply.Status == http.StatusUnauthorized || reply.Status == http.StatusForbidden || strings.HasSuffix(target.Path, auth.SignInPath)
}

func TestEveryRouteWithEveryCaller(t *testing.T) {
	shared := filepath.Join(t.TempDir(), "report.sock")
	d := daemontest.Start(t, "shared: {socket: "+shared+"}")
	d.Local().Call("POST /api/v1/jobs", `{"stream":"s","command":"private-text"}`).Want(201)
	name, secret := d.Token(auth.Admin)
	d.TCP(secret).Call("GET /api/v1/jobs").Want(200)
	storetest.Must(t, d.Gate.Tokens.Revoke(name))

	callers := map[string]*daemontest.Caller{
		"nobody": d.TCP(""), "revoked": d.TCP(secret), "socket": d.Local(), "member": d.Socket(shared), "browser": signedIn(t, d, auth.Owner),
	}
	for _, role := range auth.Roles {
		callers[string(role)] = d.As(role)
	}
	foreignHost, crossSite, crossOrigin := d.As(auth.Admin), signedIn(t, d, auth.Owner), d.As(auth.Admin)
	foreignHost.Header.Set("Host", "localhost.example.org")
	crossSite.Header.Set("Sec-Fetch-Site", "same-site")
	crossOrigin.Header.Set("Origin", "http://localhost:1")

	walk := func(method, pattern string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		allowed, listed := access[strings.Replace(method, http.MethodHead, http.MethodGet, 1)+" "+pattern]
		if !listed {
			t.Errorf("%s %s is not in the access table", method, pattern)
		}
		request := method + " " + regexp.MustCompile(`\{.*\}`).ReplaceAllString(pattern, "job-000001")
		for who, caller := range callers {
			reply := caller.Call(request)
			if may := slices.Contains(strings.Fields(allowed), who); allowed != "" && may == turnedAway(reply) {
				t.Errorf("%s as %s: status %d", request, who, reply.Status)
			}
			if !slices.Contains(strings.Fields(pageReaders), who) && strings.Contains(reply.Body, "private-text") {
				t.Errorf("%s shows the job to %s", request, who)
			}
			if strings.Contains(reply.Body, d.Options.Dir) {
				t.Errorf("%s shows the directory to %s", request, who)
			}
		}
		foreignHost.Call(request).Want(403)
		if method != http.MethodGet && method != http.MethodHead {
			crossSite.Call(request).Want(403, "code=cross_site_request")
			crossOrigin.Call(request).Want(403, "code=cross_site_request")
		}
		return nil
	}
	storetest.Must(t, chi.Walk(daemon.Router(&api.API{}), walk))
}

func TestHostsThatAreAnswered(t *testing.T) {
	d := daemontest.Start(t, "public_url: https://ops.example.org/jobs\nallowed_hosts: [Box.lan]")
	for host, status := range map[string]int{
		"localhost:8000": 200, "127.0.0.2": 200, "[::1]:9": 200, "OPS.example.org": 200, "ops.example.org:8443": 200, "box.lan:7420": 200,
		"example.org": 403, "127.0.0.1.example.org": 403, "192.0.2.1:7420": 403,
	} {
		c := d.TCP("")
		c.Header.Set("Host", host)
		c.Call("GET /healthz").Want(status)
	}
}

func TestSessionsExpireAndEndWithTheirToken(t *testing.T) {
	d := daemontest.Start(t, "")
	name, secret := d.Token(auth.Read)
	id, _ := d.Gate.Tokens.Check(secret)
	reader, owner, forged := signedIn(t, d, id), signedIn(t, d, auth.Owner), signedIn(t, d, id)
	reader.Call("GET /jobs").Want(200)
	reader.Call("POST /jobs/job-000001/pin").Want(403)
	// Without its token's hash, a reader's cookie would be an admin's.
	for i, cookie := range forged.Header["Cookie"] {
		forged.Header["Cookie"][i] = regexp.MustCompile(`\.[0-9a-f]{64}\.`).ReplaceAllString(cookie, "..")
	}
	storetest.Must(t, d.Gate.Tokens.Revoke(name))
	if !turnedAway(reader.Call("GET /jobs")) || !turnedAway(forged.Call("GET /jobs")) {
		t.Error("a revoked or a forged session works")
	}

	d.Restart()
	again := d.TCP("")
	again.Header = owner.Header
	again.Call("GET /jobs").Want(200)
	if d.Clock.Add(auth.SessionTTL); !turnedAway(again.Call("GET /jobs")) {
		t.Error("an expired session works")
	}
}

func TestALinkWorksOnceAndBriefly(t *testing.T) {
	d := daemontest.Start(t, "")
	code := func() string {
		return strings.TrimPrefix(d.Local().Call("POST /api/v1/sign-in-links").Want(201).Field("path"), auth.SignInPath+"?code=")
	}
	used, late := code(), code()
	_, first := d.Gate.RedeemLink(used)
	_, second := d.Gate.RedeemLink(used)
	d.Clock.Add(auth.LinkTTL)
	if _, expired := d.Gate.RedeemLink(late); !first || second || expired {
		t.Errorf("the first use works: %v, the second: %v, a late one: %v", first, second, expired)
	}
}

func TestTokensAreStoredHashedAndFailClosed(t *testing.T) {
	d := daemontest.Start(t, "")
	name, secret := d.Token(auth.Admin)
	if _, err := d.Gate.Tokens.Create(name, auth.Read, d.Clock.Now()); err == nil {
		t.Error("two tokens have one name")
	}
	file := filepath.Join(d.Options.Dir, auth.TokensFile)
	content, err := os.ReadFile(file)
	if err != nil || strings.Contains(string(content), secret[10:]) {
		t.Fatalf("the file holds the secret, or: %v", err)
	}
	d.TCP(secret).Call("GET /api/v1/jobs").Want(200)
	storetest.Must(t, os.WriteFile(file, content[:len(content)-4], 0o600))
	d.TCP(secret).Call("GET /api/v1/jobs").Want(401)
}
