package web_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"

	"jobsd/internal/auth"
	"jobsd/internal/daemon/daemontest"
	"jobsd/internal/job"
	"jobsd/internal/jobstore/storetest"
	"jobsd/web"
)

// stranger asks as a browser that is signed out.
func (f *fixture) stranger() *daemontest.Caller {
	c := f.TCP("")
	c.Header.Set("Accept", "text/html,*/*;q=0.8")
	c.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return c
}

// keepCookies has a caller send the cookies that a reply set.
func keepCookies(t *testing.T, c *daemontest.Caller, reply daemontest.Reply) {
	t.Helper()
	for _, line := range reply.Header["Set-Cookie"] {
		cookie, err := http.ParseSetCookie(line)
		storetest.Must(t, err)
		c.Header.Add("Cookie", cookie.Name+"="+cookie.Value)
	}
}

func redirects(t *testing.T, reply daemontest.Reply, to string) daemontest.Reply {
	t.Helper()
	equal(t, "the redirect", reply.Want(http.StatusSeeOther).Header.Get("Location"), to)
	return reply
}

func TestEveryRouteAsksForItsPermission(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	id, file := f.add("secret-stream", job.Running, 0), f.upload("a.csv", "a,b")
	router := chi.NewRouter()
	web.Mount(router, web.Options{})
	reader, admin := f.As(auth.Read), f.As(auth.Admin)
	refused := map[*daemontest.Caller]int{
		f.TCP(""): http.StatusUnauthorized, f.TCP("wrong"): http.StatusUnauthorized, f.stranger(): http.StatusSeeOther,
		f.As(auth.Report): http.StatusForbidden, f.As(auth.Metrics): http.StatusForbidden,
	}
	checked := 0
	storetest.Must(t, chi.Walk(router, func(method, pattern string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		if strings.HasPrefix(pattern, "/sign-") || strings.HasPrefix(pattern, "/assets/") {
			return nil
		}
		request := method + " " + strings.NewReplacer("/files/{id}", "/files/"+file, "{id}", id.String()).Replace(pattern)
		for caller, status := range refused {
			f.view(caller.Call(request).Want(status)).omits("secret-stream")
		}
		if checked++; method == http.MethodPost {
			reader.Call(request).Want(http.StatusForbidden)
			redirects(t, admin.Call(request), "/jobs/"+id.String())
		} else {
			reader.Call(request).Want(http.StatusOK)
		}
		return nil
	}))
	equal(t, "the number of guarded routes", checked, 21)
}

func TestABadBearerTokenIsNotRedirected(t *testing.T) {
	t.Parallel()
	c := start(t, "").stranger()
	c.Header.Set("Authorization", "Bearer wrong")
	equal(t, "the challenge", c.Call("GET /").Want(http.StatusUnauthorized).Header.Get("WWW-Authenticate"), `Bearer realm="jobsd"`)
}

func TestALinkSignsInOnceAndLandsWhereTheBrowserWanted(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	c, link := f.stranger(), f.signInLink()
	keepCookies(t, c, redirects(t, c.Call("GET /jobs?status=failed&q=a%3Bb"), "/sign-in?next=%2Fjobs%3Fstatus%3Dfailed%26q%3Da%253Bb"))
	c.Call("HEAD " + link)
	keepCookies(t, c, redirects(t, c.Call("GET "+link), "/jobs?status=failed&q=a%3Bb"))
	f.view(c.Call("GET /").Want(http.StatusOK)).says("Sign out")
	f.view(f.stranger().Call("GET " + link).Want(http.StatusUnauthorized)).says("already used")
}

func TestSigningInByToken(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	c := f.stranger()
	_, reporter := f.Token(auth.Report)
	name, reader := f.Token(auth.Read)
	f.view(c.Call("POST /sign-in", "token=wrong").Want(http.StatusUnauthorized)).says("unknown here")
	refusal := c.Call("POST /sign-in", "token="+reporter).Want(http.StatusForbidden)
	if refusal.Header.Get("Set-Cookie") != "" || strings.Contains(refusal.Body, reporter) {
		t.Error("a reporter's token got a cookie, or was shown")
	}
	keepCookies(t, c, redirects(t, c.Call("POST /sign-in", "next=/workers&token=+"+reader+"%0A"), "/workers"))
	f.view(c.Call("GET /jobs/"+f.add("a", job.Running, 0).String()).Want(http.StatusOK)).omits("Pin", "Mark cancelled")

	storetest.Must(t, f.Gate.Tokens.Revoke(name))
	redirects(t, c.Call("POST /jobs/job-000001/pin"), "/sign-in?next=%2Fjobs%2Fjob-000001")
}

func TestSignInNeverLeadsOffTheSite(t *testing.T) {
	t.Parallel()
	c := start(t, "").As(auth.Read)
	for _, next := range []string{
		"https://example.org/", "//example.org", `/\example.org`, `/./\example.org`, "/a/..//example.org", "/%2e%2e/other", "/\t/example.org",
		"javascript:alert(1)", "example.org", "*", "",
	} {
		redirects(t, c.Call("GET /sign-in?"+query("next", next)), "/")
	}
}

func TestLinksStayUnderThePublicPath(t *testing.T) {
	t.Parallel()
	for _, base := range []string{"/ops", "/jobs"} {
		f := start(t, "public_url: https://ops.example.org"+base)
		redirects(t, f.stranger().Call("GET "+base+"/streams"), base+"/sign-in?next=%2Fstreams")
		redirects(t, f.stranger().Call("GET "+base+f.signInLink()), base+"/")
		local := f.Local()
		for _, path := range f.fillWith("plain") {
			body := local.Call("GET " + base + path).Body
			for _, match := range regexp.MustCompile(` (?:href|src|action)="([^#][^"]*)"`).FindAllStringSubmatch(body, -1) {
				if !strings.HasPrefix(match[1], base+"/") {
					t.Errorf("%s links to %s", base+path, match[1])
				}
			}
		}
		redirects(t, local.Call("POST "+base+"/jobs/job-000002/pin"), base+"/jobs/job-000002")
	}
}

func TestUnknownAddressesAndMethods(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	for _, path := range []string{"/nowhere", "/assets/none.css"} {
		reply := f.TCP("").Call("GET " + path).Want(http.StatusNotFound)
		f.view(reply).says("No such page")
		if policy := reply.Header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") {
			t.Errorf("the content policy is %q", policy)
		}
	}
	equal(t, "Allow", f.Local().Call("DELETE /jobs/job-000001").Want(http.StatusMethodNotAllowed).Header.Get("Allow"), "GET, HEAD")
	equal(t, "Allow", f.Local().Call("GET /jobs/job-000001/pin").Want(http.StatusMethodNotAllowed).Header.Get("Allow"), "POST")
}

func TestAssetsAreCachedOnlyUnderTheirVersion(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	address := regexp.MustCompile(`/assets/app\.css\?v=\w+`).FindString(f.ok("/").html)
	equal(t, "a current asset's caching", f.TCP("").Call("GET "+address).Want(http.StatusOK).Header.Get("Cache-Control"), "max-age=31536000, immutable")
	equal(t, "an old asset's caching", f.TCP("").Call("GET "+address+"x").Want(http.StatusOK).Header.Get("Cache-Control"), "no-store")
}
