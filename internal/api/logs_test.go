package api

import (
	"bufio"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"

	"github.com/go-chi/chi/v5"

	"jobsd/internal/auth"
	"jobsd/internal/belongings"
	"jobsd/internal/job"
	"jobsd/internal/jobstore/storetest"
	"jobsd/internal/observe"
	"jobsd/internal/prune"
)

// keeperServer serves the routes of logs and input files on loopback, to one identity.
type keeperServer struct {
	*httptest.Server
	t     *testing.T
	store *storetest.Store
	api   *API
}

func newKeeperServer(t *testing.T, policy func(*prune.Policy)) *keeperServer {
	t.Helper()
	store := storetest.Open(t, storetest.WithPolicy(policy))
	keeper, err := belongings.Open(belongings.Options{Dir: store.Options.FS, Store: store.Store, Clock: store.Clock})
	storetest.Must(t, err)
	s := &keeperServer{t: t, store: store, api: &API{Observer: observe.Observer{Store: store.Store, Keeper: keeper}, Log: slog.New(slog.DiscardHandler)}}
	return s.as(auth.Owner)
}

func (s keeperServer) as(id auth.Identity) *keeperServer {
	router := chi.NewRouter()
	s.api.Mount(router)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		router.ServeHTTP(w, r.WithContext(auth.WithIdentity(r.Context(), id)))
	}))
	s.t.Cleanup(s.Close)
	return &s
}

func (s *keeperServer) request(method, path, body string) *http.Response {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.URL+Prefix+path, strings.NewReader(body))
	storetest.Must(s.t, err)
	response, err := s.Client().Do(request)
	storetest.Must(s.t, err)
	return response
}

// want makes a request, and checks its status and that its reply has part in it.
func (s *keeperServer) want(method, path, body string, status int, part string) (string, http.Header) {
	s.t.Helper()
	response := s.request(method, path, body)
	defer func() { _ = response.Body.Close() }()
	got, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status || !strings.Contains(string(got), part) {
		s.t.Fatalf("%s %s: got %d %.300s, %v; want %d with %s", method, path, response.StatusCode, got, err, status, part)
	}
	return string(got), response.Header
}

func TestLogRoutesAppendAndRead(t *testing.T) {
	s := newKeeperServer(t, func(*prune.Policy) {})
	s.store.Add("a", job.Failed)
	const path, receipt = "/jobs/job-000001/log", `{"id":"job-000001","status":"failed"}`
	if got, _ := s.want("GET", path, "", 200, ""); got != "" {
		t.Errorf("a job without output has %q", got)
	}
	s.want("POST", path, "\ufeff"+`{"line":"<b>one"}`+"\r\n\r\n"+`{"line":"token=hunter2hunter2","stream":"stderr"}`, 200, receipt)
	s.want("POST", path+"?from=1", `{"line":"again"}`+"\n"+`{"line":"three"}`, 200, receipt)
	s.want("POST", path, `{"line":"not appended"}`+"\n\nplain text", 400, `"line":3`)
	s.want("POST", path+"?from=5", `{"line":"six"}`, 200, receipt)

	for query, want := range map[string][3]string{
		"?format=text": {"<b>one\ntoken=[REDACTED]\nthree\n[jobsd: 2 lines cut here]\nsix\n", "text/plain; charset=utf-8", ""},
		"?format=text&tail=1&download=true&follow=true": {"six\n", "text/plain; charset=utf-8", "attachment; filename=job-000001.log"},
		"?tail=2": {`{"ts":"2026-03-02T12:00:00Z","stream":"stderr","line":"[jobsd: 2 lines cut here]","cut":2}` + "\n" +
			`{"ts":"2026-03-02T12:00:00Z","stream":"stdout","line":"six"}` + "\n", "application/x-ndjson", ""},
	} {
		body, header := s.want("GET", path+query, "", 200, "")
		if got := [3]string{body, header.Get("Content-Type"), header.Get("Content-Disposition")}; got != want {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
}

func TestLogRoutesRefuse(t *testing.T) {
	s := newKeeperServer(t, func(p *prune.Policy) { p.MaxLogBytes = 1024 })
	const path, line = "/jobs/1/log", `{"line":"x"}` + "\n"
	s.store.Add("a", job.Succeeded)
	storetest.Must(t, s.store.Forget(s.store.Add("a", job.Succeeded).ID))
	for _, method := range []string{"GET", "POST"} {
		s.want(method, "/jobs/2/log", line, 410, "job_not_retained")
		s.want(method, "/jobs/3/log", line, 404, "job_not_found")
		s.want(method, path+"?lines=1", line, 400, "lines")
	}
	s.want("POST", path+"?from=-1", line, 400, "from")
	s.want("GET", path+"?format=html", "", 400, "format")
	s.as(auth.Identity{Role: auth.Read}).want("POST", path, line, 403, "forbidden")
	s.as(auth.Identity{Role: auth.Report}).want("GET", path, "", 403, "forbidden")
	s.as(auth.Identity{Role: auth.Report, Owner: 1000}).want("POST", path, line, 403, "not_owner")

	s.want("POST", path, strings.Repeat(line, 10), 200, "")
	s.want("POST", "/jobs/"+s.store.Add("a", job.Failed).ID.String()+"/log", strings.Repeat(line, 10), 200, "")
	s.want("GET", path, "", 410, "log_evicted")
	s.store.Disk().FailWrites(syscall.ENOSPC)
	s.want("POST", path, line, 503, "no space left")
	s.store.Disk().FailWrites(nil)
}

func TestLogRouteFollowsUntilTheJobFinishes(t *testing.T) {
	s := newKeeperServer(t, func(*prune.Policy) {})
	s.store.Add("a", job.Running)
	response := s.request("GET", "/jobs/1/log?follow=true&format=text", "")
	defer func() { _ = response.Body.Close() }()
	followed := bufio.NewReader(response.Body)
	for _, text := range []string{"one", "two"} {
		s.want("POST", "/jobs/1/log", `{"line":"`+text+`"}`, 200, "running")
		if got, err := followed.ReadString('\n'); err != nil || got != text+"\n" {
			t.Fatalf("got %q, %v", got, err)
		}
	}
	s.want("PATCH", "/jobs/1", `{"status":"succeeded"}`, 200, "")
	if rest, err := io.ReadAll(followed); err != nil || len(rest) > 0 {
		t.Errorf("it ends with %q, %v", rest, err)
	}
}
