package web_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"jobsd/internal/auth"
	"jobsd/internal/job"
	"jobsd/internal/joblog"
	"jobsd/internal/jobstore/storetest"
)

func TestBrowserLandsOnADeepLinkAfterSigningIn(t *testing.T) {
	b := browse(t, "public_url: http://ops.example.org/ops")
	path := "/jobs/" + b.add("backup", job.Failed, 0).String()
	_, token := b.Token(auth.Read)

	b.open(path)
	b.shows("Sign in", "jobsd open")
	b.do(fill("#token", token))
	b.navigate(click(".gate form button"))
	b.isAt("/ops" + path)
	b.shows("backup broke")

	// Through a tunnel a link may lack the base, and so the cookie.
	b.open("/streams")
	b.isAt("/ops/streams")

	b.navigate(click("form[action$=sign-out] button"))
	b.open("/ops" + path)
	b.shows("Sign in")
	b.open(b.signInLink())
	b.isAt("/ops" + path)
}

func TestBrowserSeesAnOpenJobExpire(t *testing.T) {
	b := browse(t, "retention: {ttl: {succeeded: 1m}}")
	b.signIn("/jobs/" + b.add("backup", job.Succeeded, 0).String())
	b.shows("Kept until")
	b.Clock.Add(time.Minute)
	b.Tick()
	b.await("job-000001 is no longer retained")
	b.shows("succeeded jobs were kept for 1 minute", "Retention policy")
	b.expect("document.title", "job-000001 is no longer retained · jobsd")
}

func TestBrowserFiltersPinsAndCancelsWithoutScript(t *testing.T) {
	b := browse(t, "")
	b.add("backup", job.Running, 0)
	b.add("backup", job.Failed, 0)
	b.add("mail", job.Running, 0)
	_, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	storetest.Must(t, err)
	b.signIn("/jobs")
	b.expect(`document.documentElement.classList.contains("script")`, "false")

	b.do(fill("#stream-0", "back*"))
	b.navigate(click("#filters button"))
	b.navigate(click(".tabs .running"))
	b.isAt("/jobs?status=running&stream=back%2A")
	b.expect(`[...document.querySelectorAll("#jobs tbody tr")].map((row) => row.id)`, "job-000001")

	b.navigate(click("#job-000001 .id"))
	b.do(click("#confirm-cancel summary"))
	b.navigate(click("#confirm-cancel button"))
	b.navigate(click("#pin button"))
	b.shows("job-000001 Cancelled", "Kept because it is pinned")
	b.navigate(click("#unpin button"))
	b.shows("Kept until 2026-03-09 12:00 UTC")
}

func TestBrowserRefreshKeepsScrollFocusAndTyping(t *testing.T) {
	b := browse(t, "")
	for range 40 {
		b.add("old", job.Succeeded, time.Hour)
	}
	b.signIn("/jobs")
	// KeyEvent would type the slash even though the page takes the key.
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyDown, Key: "/", Text: "/"})
	storetest.Must(t, err)
	b.do(chromedp.KeyEvent("hal"))
	b.eval(`scrollTo(0, 500)`)
	const place = `Math.round(document.getElementById("job-000020").getBoundingClientRect().top)`
	before := b.eval(place)

	b.add("newcomer", job.Succeeded, 0)
	b.add("pruned", job.Succeeded, 30*day)
	b.await("1 job was pruned")
	b.shows("All 41", "newcomer")
	b.expect(`document.activeElement.id + " " + document.activeElement.value`, "q-0 hal")
	b.expect(fmt.Sprintf("Math.abs(%s - %s) <= 1", place, before), "true")

	b.navigate(chromedp.KeyEvent("f\r"))
	b.isAt("/jobs?q=half")
}

func TestBrowserFollowsALogUnlessScrolledBack(t *testing.T) {
	b := browse(t, "")
	id := b.add("backup", job.Running, 0)
	lines := slices.Repeat([]string{"copying"}, 80)
	b.print(id, joblog.Stdout, lines...)
	b.signIn("/jobs/" + id.String())
	fromTop := func(line string) string {
		return fmt.Sprintf(`Math.round(document.getElementById("line-%s").getBoundingClientRect().top - log.getBoundingClientRect().top)`, line)
	}

	b.print(id, joblog.Stderr, append(lines, "halfway")...)
	b.await("halfway")
	b.expect(fromTop("161")+" < log.clientHeight", "true")

	b.eval(`log.scrollTop = -1000`)
	before := b.eval(fromTop("100"))
	b.print(id, joblog.Stdout, append(lines, "the end")...)
	_, err := b.Store.Update(id, job.Change{Status: job.Failed, Error: new("it broke")}, 0)
	storetest.Must(t, err)
	b.await("it broke")
	b.shows("job-000001 Failed", "err halfway", "the end")
	b.expect(fmt.Sprintf("Math.abs(%s - %s) <= 1", fromTop("100"), before), "true")
}

func TestBrowserSaysWhenJobsdIsAway(t *testing.T) {
	b := browse(t, "")
	b.signIn("/")
	b.Stop()
	b.await("this page may be out of date")
	b.shows("Offline")
	b.do(click("#live"))
	b.shows("Paused")
}

func TestBrowserShowsLocalTimes(t *testing.T) {
	b := browse(t, "")
	_, err := chromedp.Call(b.ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Asia/Kolkata"})
	storetest.Must(t, err)
	b.signIn("/jobs/" + b.add("backup", job.Succeeded, 0).String())
	b.shows("Finished Mar 2, 17:30:00", "Kept until Mar 5, 2026, 17:30 GMT+5:30, because")
}
