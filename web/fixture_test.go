package web_test

import (
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"jobsd/internal/auth"
	"jobsd/internal/belongings"
	"jobsd/internal/daemon/daemontest"
	"jobsd/internal/job"
	"jobsd/internal/joblog"
	"jobsd/internal/jobstore/storetest"
)

const day = 24 * time.Hour

// fixture is a daemon with ways to fill it and to read its pages.
type fixture struct {
	*daemontest.Daemon
	t testing.TB
}

func start(t testing.TB, yaml string) *fixture {
	t.Helper()
	return &fixture{daemontest.Start(t, yaml), t}
}

func (f *fixture) report(report job.Report) job.ID {
	f.t.Helper()
	written, err := f.Store.Create(report, 0)
	storetest.Must(f.t, err)
	return written.ID
}

// add records a job that took a minute and finished some time ago, or is active.
func (f *fixture) add(stream string, status job.Status, ago time.Duration) job.ID {
	f.t.Helper()
	report := job.Report{Stream: stream, Change: job.Change{Status: status, Worker: "host-1"}}
	if status.Finished() {
		report.StartedAt, report.FinishedAt = f.Clock.Now().Add(-ago-time.Minute), f.Clock.Now().Add(-ago)
	}
	if status == job.Failed {
		report.Error, report.ExitCode = new(stream+" broke"), new(3)
	}
	return f.report(report)
}

func (f *fixture) print(id job.ID, stream string, lines ...string) {
	f.t.Helper()
	var batch joblog.Batch
	for _, line := range lines {
		batch.Lines = append(batch.Lines, joblog.Line{TS: f.Clock.Now(), Stream: stream, Line: line})
	}
	_, err := f.Keeper.Append(f.t.Context(), id, 0, batch)
	storetest.Must(f.t, err)
}

func (f *fixture) upload(name, content string) string {
	f.t.Helper()
	input, err := f.Keeper.PutInput(belongings.Upload{Content: strings.NewReader(content), Size: -1, Name: name})
	storetest.Must(f.t, err)
	return input.ID
}

// signInLink is the path of a new link, as jobsd open gets one.
func (f *fixture) signInLink() string {
	f.t.Helper()
	link, err := f.Gate.NewLink(auth.Owner)
	storetest.Must(f.t, err)
	return link.Path
}

// page fetches a page as an admin, and checks its status.
func (f *fixture) page(path string, status int) view {
	f.t.Helper()
	return f.view(f.Local().Call("GET " + path).Want(status))
}

func (f *fixture) ok(path string) view {
	f.t.Helper()
	return f.page(path, http.StatusOK)
}

// view is a page's HTML, and its text with single spaces.
type view struct {
	html, text string
	t          testing.TB
}

var (
	inlineTags = regexp.MustCompile(`</?(time|code|b)\b[^>]*>`)
	otherTags  = regexp.MustCompile(`<[^>]*>`)
)

func (f *fixture) view(reply daemontest.Reply) view {
	f.t.Helper()
	if strings.Contains(reply.Body, f.Options.Dir) {
		f.t.Error("a page shows the daemon's directory")
	}
	text := otherTags.ReplaceAllString(inlineTags.ReplaceAllString(reply.Body, ""), " ")
	return view{reply.Body, strings.Join(strings.Fields(html.UnescapeString(text)), " "), f.t}
}

// says checks for pieces of text, in their order.
func (v view) says(pieces ...string) view {
	v.t.Helper()
	rest := v.text
	for _, piece := range pieces {
		var found bool
		if _, rest, found = strings.Cut(rest, piece); !found {
			v.t.Fatalf("the page lacks %q, or has it out of order:\n%.3000s", piece, v.text)
		}
	}
	return v
}

func (v view) omits(pieces ...string) view {
	v.t.Helper()
	for _, piece := range pieces {
		if strings.Contains(v.text, piece) {
			v.t.Errorf("the page says %q:\n%.3000s", piece, v.text)
		}
	}
	return v
}

// link returns the address of the link that has an attribute, or "".
func (v view) link(attribute string) string {
	match := regexp.MustCompile(`<a [^>]*` + regexp.QuoteMeta(attribute) + `[^>]* href="([^"]*)"`).FindStringSubmatch(v.html)
	if match == nil {
		return ""
	}
	return html.UnescapeString(match[1])
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

// markup would run, and add an element, wherever it was not escaped.
const markup = `"'></title></pre><img src=x class=injected onerror=alert(1)>&amp;`

// fillWith gives every page something to show, with text in every field that a reporter controls. It returns the pages.
func (f *fixture) fillWith(text string) (paths []string) {
	f.t.Helper()
	gone := f.report(job.Report{Stream: text, Key: "old" + text, Change: job.Change{
		Status: job.Succeeded, FinishedAt: f.Clock.Now().Add(-30 * day), ErrorClass: &text,
	}})
	for _, status := range job.FinishedStatuses {
		f.add(text, status, time.Hour)
	}
	f.add(text, job.Succeeded, time.Minute)
	f.add("idle", job.Queued, 0)
	report := job.Report{
		Stream: text, Key: text, Type: text, Command: job.Command{Line: text}, Inputs: []string{f.upload(strings.ReplaceAll(text, "/", ""), "a,b")},
		Progress: []job.Event{{Type: text, Phase: text, Message: text, Data: quotedObject(f.t, text)}},
		Change: job.Change{
			Status: job.Failed, Worker: text, Error: &text, ErrorClass: &text, Labels: map[string]*string{"note": &text},
			Steps: new(int64(4)), Completed: new(int64(1)),
		},
	}
	failed := f.report(report)
	f.print(failed, joblog.Stdout, text)
	f.print(failed, joblog.Stderr, text)
	report.Key, report.Status = "", job.Running
	running := f.report(report)
	return []string{
		"/", "/jobs", "/jobs?" + query("stream", text), "/jobs?" + query("q", "no"+text), "/jobs?" + query("since", text) + "&" + query("status", text),
		"/jobs/" + failed.String(), "/jobs/" + running.String(), "/jobs/" + gone.String(), "/jobs/job-999999",
		"/streams", "/workers", "/retention", "/retention/preview?ttl.succeeded=1m", "/retention/preview?" + query("max_jobs", text),
	}
}

func query(name, value string) string { return name + "=" + url.QueryEscape(value) }

func quotedObject(t testing.TB, text string) jsontext.Value {
	t.Helper()
	object, err := json.Marshal(map[string]string{text: text})
	storetest.Must(t, err)
	return object
}
