package runner_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"jobsd/internal/job"
)

func TestRootSpoolsForAnotherUsersDaemon(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can be two users")
	}
	const owner = 54321
	m := newMachine(t)
	m.must(os.Chmod(filepath.Dir(m.home), 0o755))
	m.must(os.Chown(m.home, owner, owner))
	m.run(ok, "", "", "true")
	m.user = &syscall.Credential{Uid: owner, Gid: owner}
	m.serve()
	same(m, "owner", m.only(job.Succeeded).Owner, 0)
}
