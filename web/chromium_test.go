package web_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"jobsd/internal/daemon/daemontest"
	"jobsd/internal/jobstore/storetest"
)

// browserPatience is generous, because it only ends a test that has already failed.
const browserPatience = 3 * time.Minute

var (
	closeBrowser = func() {}
	// browser is shared, and each test has a profile of its own in it.
	browser = sync.OnceValues(func() (context.Context, error) {
		path, err := exec.LookPath("chromium")
		if err != nil {
			return nil, err
		}
		options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
			chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
			chromedp.WindowSize(1280, 800), chromedp.WSURLReadTimeout(browserPatience))
		allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
		ctx, cancel := chromedp.NewContext(allocator)
		closeBrowser = func() { cancel(); release() }
		return ctx, chromedp.Do(ctx)
	})
)

func TestMain(m *testing.M) {
	defer func() { closeBrowser() }()
	m.Run()
}

// tab is a browser's window on a fixture.
type tab struct {
	*fixture
	ctx context.Context
}

// browse starts a daemon and opens a tab that is signed out.
func browse(t *testing.T, yaml string) *tab {
	t.Helper()
	if _, err := exec.LookPath("chromium"); err != nil {
		daemontest.Missing(t, "the pages are tested in a browser only when chromium is on PATH")
	}
	t.Parallel()
	shared, err := browser()
	storetest.Must(t, err)
	f := start(t, yaml)
	ctx, closeTab := chromedp.NewContext(shared, chromedp.WithNewBrowserContext())
	t.Cleanup(closeTab)
	storetest.Must(t, chromedp.Do(ctx))
	ctx, cancel := context.WithTimeout(ctx, browserPatience)
	t.Cleanup(cancel)
	return &tab{f, ctx}
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	storetest.Must(b.t, chromedp.Do(b.ctx, steps...))
}

// navigate does something that loads another page, and waits for that page.
func (b *tab) navigate(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	_, err := chromedp.RunResponse(b.ctx, steps...)
	storetest.Must(b.t, err)
}

func (b *tab) open(path string) {
	b.t.Helper()
	b.navigate(chromedp.Navigate(b.Gate.Site().Own.String() + path))
}

// signIn signs in as an admin, and lands on a page.
func (b *tab) signIn(path string) {
	b.t.Helper()
	b.open(b.signInLink() + "&" + query("next", path))
}

func click(selector string) chromedp.Action[chromedp.Void] {
	return chromedp.Click(chromedp.CSS(selector))
}

func fill(selector, text string) chromedp.Action[chromedp.Void] {
	return chromedp.SendKeys(chromedp.CSS(selector), text)
}

// eval returns a script's value as text.
func (b *tab) eval(script string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("(async () => String(await ("+script+")))()", chromedp.EvalAwaitPromise))
	if err != nil {
		b.t.Fatalf("%.200s: %v", script, err)
	}
	return value
}

func (b *tab) expect(script, want string) {
	b.t.Helper()
	equal(b.t, script, b.eval(script), want)
}

func (b *tab) isAt(path string) {
	b.t.Helper()
	b.expect("location.pathname + location.search", path)
}

func (b *tab) shows(pieces ...string) {
	b.t.Helper()
	view{text: b.eval(`document.body.innerText.replace(/\s+/g, " ")`), t: b.t}.says(pieces...)
}

// await returns once the page has changed to show some text.
func (b *tab) await(text string) {
	b.t.Helper()
	b.eval(fmt.Sprintf(`new Promise((done) => {
		const check = () => document.body.innerText.includes(%q) && done();
		new MutationObserver(check).observe(document.body, { subtree: true, childList: true, characterData: true, attributes: true });
		check();
	})`, text))
}
