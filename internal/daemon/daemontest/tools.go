package daemontest

import (
	"os"
	"os/exec"
	"testing"
)

// NeedTool returns the path of a program. Without it the test is skipped, or
// fails where JOBSD_TEST_REQUIRE_TOOLS is 1.
func NeedTool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name+" is not on PATH")
	}
	return path
}

// Missing ends a test that lacks something, as NeedTool does.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("JOBSD_TEST_REQUIRE_TOOLS") == "1" {
		t.Fatal(what)
	}
	t.Skip(what)
}
