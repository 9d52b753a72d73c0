package runner_test

import (
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"jobsd/internal/client"
	"jobsd/internal/job"
	"jobsd/internal/joblog"
)

func TestRunArrivesOnceWithItsTrueTimes(t *testing.T) {
	t.Parallel()
	type step func(*machine)
	nothing := func(*machine) {}
	serve := func(m *machine) { m.serve() }
	signal := func(s syscall.Signal) step { return func(m *machine) { m.signalDaemon(s) } }
	logged := func(then ...step) step {
		return func(m *machine) {
			id := m.only(job.Running).ID
			m.until("the first line", func() bool { return m.log(id, joblog.Stdout) != "" })
			for _, next := range then {
				next(m)
			}
		}
	}
	for name, c := range map[string]struct{ before, during, after step }{
		"down":            {nothing, nothing, serve},
		"starts mid-run":  {nothing, func(m *machine) { m.serve(); logged()(m) }, nothing},
		"frozen":          {func(m *machine) { m.serve(); m.signalDaemon(syscall.SIGSTOP) }, nothing, signal(syscall.SIGCONT)},
		"freezes mid-run": {serve, logged(signal(syscall.SIGSTOP)), signal(syscall.SIGCONT)},
		"crashes mid-run": {serve, logged(signal(syscall.SIGKILL)), serve},
		"restarts":        {serve, logged(signal(syscall.SIGTERM), serve), nothing},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			c.before(m)
			began := time.Now()
			w := m.start("sh", "-c", "echo one; echo > started; read x; echo two; exit 4")
			m.awaitFile("started")
			started := time.Now()
			c.during(m)
			released := time.Now()
			m.expect(w, "exit status 4", "one\ntwo\n", "")
			ended := time.Now()
			c.after(m)
			j := m.only(job.Failed)
			same(m, "log", m.log(j.ID, joblog.Stdout), "one\ntwo\n")
			times := []time.Time{began, j.StartedAt, started, released, m.lines(j.ID)[1].TS, ended}
			if !slices.IsSortedFunc(times, time.Time.Compare) || j.FinishedAt.Before(released) || j.FinishedAt.After(ended) {
				t.Errorf("finished at %v; these are out of order: %v", j.FinishedAt, times)
			}
		})
	}
}

func TestRunPastMaxActiveIsRecorded(t *testing.T) {
	m := newMachine(t)
	m.serve("retention: {max_active: 1}")
	first := m.start("cat")
	m.only(job.Running)
	second := m.start("--stream", "second", "cat")
	m.until("the refusal", func() bool { return len(m.spooled()) > 0 })
	_, err := io.WriteString(second.input, "hello\n")
	m.must(err)
	m.expect(second, ok, "hello\n", "")
	m.expect(first, ok, "", "")
	m.awaitDrain()
	j := m.last()
	same(m, "job", j.ID.String()+j.Stream+j.Status.String()+m.log(j.ID, joblog.Stdout), "job-000002secondsucceededhello\n")
}

func TestLostResultIsPrinted(t *testing.T) {
	m := newMachine(t)
	w := m.start("--dir", m.write("file", ""), "sh", "-c", "echo ran; exit 9", "--password=hunter2")
	same(m, "ending", w.end()+w.stdout.String(), "exit status 9ran\n")
	complaint, report, _ := strings.Cut(w.stderr.String(), "\n")
	if !strings.HasPrefix(complaint, "jobsd: this run is not recorded") || strings.Contains(report, "hunter2") {
		t.Errorf("stderr: %s", &w.stderr)
	}
	m.serve()
	m.must(m.program(binary, "import", m.write("lost.json", report)).Run())
	same(m, "imported", *m.only(job.Failed).ExitCode, 9)
}

func TestBadConfigurationStopsNothing(t *testing.T) {
	m := newMachine(t)
	m.env = append(m.env, "JOBSD_CONFIG="+m.write("bad.yaml", "redact: {patterns: ['(']}"))
	m.run(ok, "ran\n", "", "echo", "ran")
	info, err := os.Stat(client.PlaceOf(m.dir).Spool)
	m.must(err)
	same(m, "spool", info.Mode().String(), "drwx------")
	m.serve()
	m.only(job.Succeeded)
}

func TestResultWaitsForItsOwnURL(t *testing.T) {
	m := newMachine(t)
	m.serve()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	m.must(err)
	m.must(listener.Close())
	remote := anotherMachine(t)
	remote.serve("listen: " + listener.Addr().String())
	token, err := remote.program(binary, "token", "create", "t", "--role", "report").Output()
	m.must(err)
	remote.signalDaemon(syscall.SIGTERM)
	via := func(url, token string) {
		m.env = append(m.env, "JOBSD_DIR=", "JOBSD_URL="+url, "JOBSD_TOKEN="+token)
	}
	url := "http://" + listener.Addr().String()

	via(url, string(token))
	m.run(ok, "down\n", "", "echo", "down")
	m.nowhere(strings.TrimSpace(string(token)))
	via(url+"/another", string(token))
	m.run(ok, "", "", "true")
	remote.serve()
	via(url, "wrong")
	m.run(ok, "refused\n", "", "echo", "refused")
	via(url+"/", string(token))
	m.run(ok, "up\n", "", "echo", "up")

	var logs string
	for _, j := range remote.jobs() {
		logs += remote.log(j.ID, joblog.Stdout)
	}
	same(m, "the remote daemon's logs", logs, "up\ndown\nrefused\n")
	same(m, "entries for another URL", len(m.spooled()), 1)
	same(m, "the local daemon's jobs", len(m.jobs()), 0)

	via("no url", "")
	m.run(ok, "", "", "true")
	m.mentions(m.only(job.Succeeded).ID, "JOBSD_URL must be")
}
