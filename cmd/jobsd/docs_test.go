package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"jobsd/internal/config"
	"jobsd/internal/daemon/daemontest"
	"jobsd/internal/jobstore/storetest"
)

var (
	fencedBlock = regexp.MustCompile("(?ms)^```([^\n]*)\n(.*?)^```$")
	// beyondTheTest finds examples that would reach another host, change this one, or never end.
	beyondTheTest = regexp.MustCompile(`\b(ssh|sudo|go|make|systemctl|jobsd serve|jobsd demo)\b`)
	markdownLink  = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]+))?\)`)
)

func manualPages(t *testing.T) map[string]string {
	paths, err := filepath.Glob("../../docs/*.md")
	storetest.Must(t, err)
	pages := make(map[string]string)
	for _, path := range append(paths, "../../README.md") {
		text, err := os.ReadFile(path)
		storetest.Must(t, err)
		pages[path] = string(text)
	}
	return pages
}

// Each page's sh, python and crontab blocks run in order, in one shell, beside a daemon in its default directory.
// Blocks that need root, a service manager or a browser are fenced as console, and do not run.
func TestManualExamplesRun(t *testing.T) {
	for path, page := range manualPages(t) {
		var script strings.Builder
		for _, block := range fencedBlock.FindAllStringSubmatch(page, -1) {
			switch language, code := block[1], block[2]; language {
			case "yaml":
				if _, err := config.Parse([]byte(code)); err != nil {
					t.Errorf("%s: %v", path, err)
				}
			case "sh":
				if beyondTheTest.MatchString(code) {
					t.Fatalf("%s: fence this as console:\n%s", path, code)
				}
				script.WriteString(code)
			case "python":
				script.WriteString("python3 - <<'END'\n" + code + "END\n")
			case "crontab":
				line := strings.Replace(strings.SplitN(code, " ", 6)[5], "/usr/bin/jobsd", "$(command -v jobsd)", 1)
				script.WriteString(`env -i HOME="$HOME" PATH="$HOME/bin" ` + line)
			}
		}
		if script.Len() > 0 {
			t.Run(filepath.Base(path), func(t *testing.T) { runExamples(t, script.String()) })
		}
	}
}

func runExamples(t *testing.T, script string) {
	for _, tool := range []string{"bash", "curl", "jq", "python3"} {
		if tool == "bash" || strings.Contains(script, tool+" ") {
			daemontest.NeedTool(t, tool)
		}
	}
	// A short home, because curl takes only a short path to a socket.
	home, err := os.MkdirTemp("/tmp", "jobsd")
	storetest.Must(t, err)
	t.Cleanup(func() { storetest.Must(t, os.RemoveAll(home)) })
	storetest.Must(t, os.Mkdir(filepath.Join(home, "bin"), 0o700))
	storetest.Must(t, os.WriteFile(filepath.Join(home, "bin", "pg_dump"), []byte("#!/bin/sh\necho dumped\n"), 0o700))
	env := []string{"HOME=" + home, "PATH=" + filepath.Join(home, "bin") + ":" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"}

	s, err := startServing(home, env)
	storetest.Must(t, err)
	defer func() { storetest.Must(t, s.end(syscall.SIGTERM)) }()
	// The commands see JOBSD_URL only where an example exports it.
	script = "JOBSD_URL=" + s.url + "\n" + strings.ReplaceAll(script, "python3 -", "JOBSD_URL=$JOBSD_URL python3 -")
	shell := exec.Command("bash", "-euxo", "pipefail", "-c", script)
	shell.Dir, shell.Env = home, env
	if output, err := shell.CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, output)
	}
}

func TestManualLinksLeadSomewhere(t *testing.T) {
	pages := manualPages(t)
	for path, page := range pages {
		for _, link := range markdownLink.FindAllStringSubmatch(page, -1) {
			target := path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			heading := regexp.MustCompile("(?im)^#+ `?" + strings.ReplaceAll(link[2], "-", ".") + "`?$")
			if _, err := os.Stat(target); err != nil || link[2] != "" && !heading.MatchString(pages[target]) {
				t.Errorf("%s has the dead link %s", path, link[0])
			}
		}
	}
}
