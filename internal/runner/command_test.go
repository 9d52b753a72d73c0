package runner_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"jobsd/internal/job"
	"jobsd/internal/joblog"
)

func TestRecordsARun(t *testing.T) {
	m := newMachine(t)
	m.serve()
	m.run("exit status 3", "out\n", "first\nlast\n\n",
		"--stream", "backup/db", "--label", "site=eu,us", "--", "sh", "-c", `echo out; printf 'first\nlast\n\n' >&2; exit 3`)
	j := m.only(job.Failed)
	host, _ := os.Hostname()
	same(m, "job", fmt.Sprint(j.Stream, "|", j.Worker, "|", j.Labels, "|", j.Error, "|", *j.ExitCode, "|", j.Lease),
		"backup/db|"+host+"|map[site:eu,us]|last|3|90s")
	same(m, "stdout", m.log(j.ID, joblog.Stdout), "out\n")
	same(m, "stderr", m.log(j.ID, joblog.Stderr), "first\nlast\n\n")
	same(m, "spool", len(m.spooled()), 0)

	m.run(ok, "", "", "--worker", "w1", "true")
	j = m.last()
	same(m, "quiet job", fmt.Sprint(j.Stream, j.Status, j.Worker, j.Error, j.Log.Name), "truesucceededw1")
}

func TestArgumentsAreTheCommands(t *testing.T) {
	m := newMachine(t)
	m.serve()
	args := []string{"--help", "--dir", "-x", "--", "", "a,b", `\,`, "caf\xe9", "--stream=x", "--version"}
	want := strings.Join(args, "|") + "|"
	m.run(ok, want, "", slices.Concat([]string{"printf", "%s|"}, args)...)
	m.run(ok, want, "", slices.Concat([]string{"--", "printf", "%s|"}, args)...)
	same(m, "without a command", m.start("--").end(), "exit status 2")
}

func TestStartsCommandsAsAShellDoes(t *testing.T) {
	m := newMachine(t)
	m.serve()
	m.run("exit status 127", "", "jobsd: no-such-command: command not found\n", "no-such-command")
	j := m.only(job.Failed)
	same(m, "missing", fmt.Sprint(*j.ExitCode, " ", j.ErrorClass, " ", j.Error), "127 not_found no-such-command: command not found")

	script := m.write("script", "echo no first line $1\n")
	m.run("exit status 126", "", "jobsd: ./script: permission denied\n", "./script")
	m.must(os.Chmod(script, 0o755))
	m.run(ok, "no first line here\n", "", "./script", "here")

	m.env = []string{"ONLY=this"}
	m.run(ok, "ONLY=this\n", "", "--dir", m.dir, "env")
	same(m, "the last job", m.last().ID, 4)
}

func TestInheritedFilesAndIgnoredSignalsReachTheCommand(t *testing.T) {
	m := newMachine(t)
	out, err := m.program("sh", "-c", `trap '' HUP; exec "$0" run sh -c 'kill -HUP $$ $PPID; echo a >&3; echo b >&9' 3>&1 9>&1`, binary).Output()
	m.must(err)
	same(m, "output", string(out), "a\nb\n")
}

func TestWrongFlagsStopNothing(t *testing.T) {
	m := newMachine(t)
	m.serve()
	m.run(ok, "ran\n", "", "--stream", "a\nb\xff"+strings.Repeat("é", 200), "--worker", "\t", "--label", "bare", "--label", "=x",
		"--label", "good=1", "--timeout", "5", "--lease", "1ms", "echo", "ran")
	j := m.only(job.Succeeded)
	same(m, "names", j.Stream+j.Worker+fmt.Sprint(j.Labels), "a?b?"+strings.Repeat("é", 98)+"?map[good:1]")
	m.mentions(j.ID, "--stream: is", "--worker: must", "is not NAME=VALUE", "--timeout is ignored", "--lease is ignored")
}

func TestInputs(t *testing.T) {
	t.Parallel()
	small, large := "a,b\n", strings.Repeat("0123456789abcdef", 200_000)
	id := func(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }
	for _, away := range []bool{false, true} {
		t.Run(fmt.Sprint("away=", away), func(t *testing.T) {
			m := newMachine(t)
			config := "retention: {max_input_bytes: 4MiB}"
			if !away {
				m.serve(config)
			}
			m.write("small.csv", small)
			m.write("large", large)
			m.write("refused", large+"!")
			m.write("edited", large[:1<<20+1])
			m.must(syscall.Mkfifo(filepath.Join(m.home, "fifo"), 0o600))
			m.run(ok, "", "", "--input", "small.csv", "--input", "large", "--input", "refused", "--input", "edited", "--input", "missing",
				"--input", "fifo", "sh", "-c", "echo >> edited; echo new > small.csv; rm large")
			if away {
				m.serve(config)
			}
			j := m.only(job.Succeeded)
			same(m, "inputs", fmt.Sprint(j.Inputs), fmt.Sprint([]string{id(small), id(large)}))
			same(m, "content", string(m.get("/files/"+id(large))), large)
			m.mentions(j.ID, "refused is not attached", "max_input_bytes", "edited is not attached: it changed",
				"missing is not attached: no such file", "fifo is not attached")
		})
	}
}

func TestOverlappingRunsStayApart(t *testing.T) {
	m := newMachine(t)
	m.serve()
	var runs []*wrapper
	for i := range 4 {
		runs = append(runs, m.start("--stream", "one", "sh", "-c", "echo $0; read x; echo $0; exit $0", fmt.Sprint(i)))
	}
	m.until("four running jobs", func() bool { return len(m.jobs()) == 4 })
	for i, w := range slices.Backward(runs) {
		m.expect(w, fmt.Sprint("exit status ", i), fmt.Sprintf("%d\n%[1]d\n", i), "")
	}
	m.awaitDrain()
	for _, j := range m.jobs() {
		same(m, "log", m.log(j.ID, joblog.Stdout), fmt.Sprintf("%d\n%[1]d\n", *j.ExitCode))
	}
}

func TestTheDefaultStreamHoldsNoSecret(t *testing.T) {
	m := newMachine(t)
	m.serve()
	for _, first := range []string{"PGPASSWORD=hunter2", "dump --password=x/hunter2 shop"} {
		same(m, "ending", m.start("--", first, "pg_dump").end(), "exit status 127")
		same(m, "the stream has the secret", strings.Contains(m.last().Stream, "hunter2"), false)
	}
}
