// Package packaging_test checks the files that the package installs.
package packaging_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"jobsd/internal/client"
	"jobsd/internal/config"
	"jobsd/internal/daemon/daemontest"
	"jobsd/internal/jobstore/storetest"
)

func read(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(name)
	storetest.Must(t, err)
	return string(content)
}

func TestTheCommentedConfigurationShowsTheDefaults(t *testing.T) {
	shipped := read(t, "config.yaml")
	want := config.Default()
	want.Shared = config.Shared{Socket: client.SystemShared.Socket, Spool: client.SystemShared.Spool}
	uncommented := regexp.MustCompile(`(?m)^#(\w|  \w|    \w\S*: \S+$|    succeeded)`).ReplaceAllString(shipped, "$1")
	if !strings.Contains(uncommented, "\n    failed: 14d\n") {
		t.Fatalf("the defaults were not uncommented:\n%s", uncommented)
	}
	for _, text := range []string{shipped, uncommented} {
		if got, err := config.Parse([]byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v", got, err)
		}
	}
	_, examples, _ := strings.Cut(shipped, "off by default:\n#\n")
	examples, _, _ = strings.Cut(examples, "\n\n")
	if got, err := config.Parse([]byte(regexp.MustCompile(`(?m)^# `).ReplaceAllString(examples, ""))); err != nil || got.Archive.S3 == nil {
		t.Errorf("the examples give %+v, %v", got, err)
	}
}

func TestThePackagePutsThingsWhereTheCommandsLook(t *testing.T) {
	for file, want := range map[string]string{
		"system/jobsd.service": "--dir " + client.System.Dir + " ", "system/postinst": "-m 3777 " + client.SystemShared.Spool + "\n",
	} {
		if !strings.Contains(read(t, file), want) {
			t.Errorf("%s lacks %q", file, want)
		}
	}
}

func TestSystemdAcceptsTheUnits(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("systemd runs only on Linux")
	}
	analyze := daemontest.NeedTool(t, "systemd-analyze")
	for _, scope := range []string{"system", "user"} {
		// It checks that the programs exist, and they are not installed.
		dir := t.TempDir()
		unit := filepath.Join(dir, "jobsd.service")
		text := strings.NewReplacer("/usr/bin/jobsd", analyze, "/bin/kill", analyze).Replace(read(t, scope+"/jobsd.service"))
		storetest.Must(t, os.WriteFile(unit, []byte(text), 0o644))
		verify := exec.Command(analyze, "verify", "--man=no", "--"+scope, unit)
		verify.Env = append(os.Environ(), "XDG_RUNTIME_DIR="+dir)
		if output, err := verify.CombinedOutput(); err != nil || strings.Contains(string(output), "jobsd.service") {
			t.Errorf("%s: %v\n%s", scope, err, output)
		}
	}
}
