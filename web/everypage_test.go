package web_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"jobsd/internal/daemon/daemontest"
	"jobsd/internal/jobstore/storetest"
)

const someRules = `streams: [{match: "backup/*", ttl: {failed: forever}, expect_every: 25h}]`

// beforeEachPage runs a script in every page that the tab loads.
func (b *tab) beforeEachPage(script string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: script})
	storetest.Must(b.t, err)
}

func TestBrowserKeepsAnyTextAsTextAndWithinAPhone(t *testing.T) {
	b := browse(t, someRules)
	text := markup + strings.Repeat("W", 120)
	b.do(chromedp.EmulateViewport(360, 740))
	b.beforeEachPage(`window.faults = [];
		addEventListener("error", (e) => faults.push(e.message));
		addEventListener("securitypolicyviolation", (e) => faults.push(e.violatedDirective));`)
	b.signIn("/")
	shown := 0
	for _, path := range b.fillWith(text) {
		b.open(path)
		equal(t, path+": injected elements", b.eval(`document.querySelectorAll(".injected").length`), "0")
		equal(t, path+": script errors and policy violations", b.eval(`faults`), "")
		equal(t, path+": pixels past the screen's edge", b.eval(`document.documentElement.scrollWidth - document.documentElement.clientWidth`), "0")
		if b.eval(fmt.Sprintf("document.body.textContent.includes(%q)", text)) == "true" {
			shown++
		}
	}
	equal(t, "the number of pages that show the text", shown, 10)
}

func TestBrowserFindsNoAccessibilityViolation(t *testing.T) {
	file := os.Getenv("JOBSD_TEST_AXE")
	if file == "" {
		daemontest.Missing(t, "accessibility is checked only when JOBSD_TEST_AXE names axe-core's axe.min.js")
	}
	axe, err := os.ReadFile(file)
	storetest.Must(t, err)
	b := browse(t, someRules)
	b.beforeEachPage(string(axe))
	check := func(path string) {
		b.open(path)
		// A refresh must not change the page under axe.
		b.eval(`document.getElementById("live")?.click()`)
		for _, scheme := range []struct{ name, options string }{{"light", `{}`}, {"dark", `{runOnly: ["color-contrast", "link-in-text-block"]}`}} {
			features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme.name}}
			_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
			storetest.Must(t, err)
			violations := b.eval(`axe.run({resultTypes: ["violations"], preload: false, ...` + scheme.options + `}).then((result) =>
				result.violations.flatMap((rule) => rule.nodes.map((node) => rule.id + ": " + node.html + " " + node.failureSummary)).join("\n"))`)
			if violations != "" {
				t.Errorf("%s, %s:\n%s", path, scheme.name, violations)
			}
		}
	}
	check("/sign-in?code=used")
	check(b.signInLink())
	for _, path := range b.fillWith("backup/db") {
		check(path)
	}
}
