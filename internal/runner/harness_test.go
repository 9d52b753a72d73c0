package runner_test

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"jobsd/internal/client"
	"jobsd/internal/job"
	"jobsd/internal/joblog"
)

// binary is the real jobsd, where every user may run it.
var binary string

func TestMain(m *testing.M) {
	// Most of these tests wait for other processes, and need no core of their own.
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	dir, err := os.MkdirTemp("", "jobsd-run")
	if err != nil {
		panic(err)
	}
	binary = filepath.Join(dir, "jobsd")
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary, "jobsd/cmd/jobsd")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	code := 1
	if out, err := build.CombinedOutput(); err != nil {
		fmt.Printf("%s%v\n", out, err)
	} else if os.Chmod(dir, 0o755) == nil && os.Chmod(binary, 0o755) == nil {
		code = m.Run()
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

// machine is a home directory, and the daemon that may be running in it.
type machine struct {
	*testing.T
	home, dir string
	env       []string
	// user is whom processes are started as, if not the test's own.
	user   *syscall.Credential
	daemon *exec.Cmd
}

func newMachine(t *testing.T) *machine {
	t.Parallel()
	return anotherMachine(t)
}

func anotherMachine(t *testing.T) *machine {
	home := t.TempDir()
	dir := client.DirIn(home)
	return &machine{T: t, home: home, dir: dir, env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "JOBSD_DIR=" + dir}}
}

func (m *machine) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

// until waits for what another process does, which gives no signal to wait on.
func (m *machine) until(what string, happened func() bool) {
	m.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			m.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (m *machine) write(name, content string) string {
	path := filepath.Join(m.home, name)
	m.must(os.WriteFile(path, []byte(content), 0o644))
	return path
}

func (m *machine) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(m.home, name))
	return string(content)
}

func (m *machine) awaitFile(name string) {
	m.Helper()
	m.until(name, func() bool { return strings.HasSuffix(m.read(name), "\n") })
}

// program is a process without a terminal, in a process group of its own.
func (m *machine) program(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(m.Context(), name, args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = m.home, m.env, &syscall.SysProcAttr{Setsid: true, Credential: m.user}
	return cmd
}

// serve starts the daemon. Without a configuration it has the last one.
func (m *machine) serve(config ...string) {
	m.Helper()
	if m.daemon == nil {
		m.write("jobsd.yaml", strings.Join(config, "\n")+"\n")
	}
	daemon := m.program(binary, "serve", "--dir", m.dir, "--config", "jobsd.yaml")
	if !strings.Contains(m.read("jobsd.yaml"), "listen:") {
		daemon.Args = append(daemon.Args, "--listen", "127.0.0.1:0")
	}
	daemon.Stderr = m.Output()
	m.must(daemon.Start())
	m.daemon = daemon
	m.Cleanup(func() { _ = daemon.Wait() })
	m.until("the daemon", func() bool { return client.PlaceOf(m.dir).Running(m.Context()) })
}

func (m *machine) signalDaemon(s syscall.Signal) {
	m.must(m.daemon.Process.Signal(s))
	if s == syscall.SIGKILL || s == syscall.SIGTERM {
		_ = m.daemon.Wait()
	}
}

// wrapper is a started jobsd run.
type wrapper struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
	// input lets a command that reads a line go on.
	input io.WriteCloser
}

func (m *machine) prepare(args ...string) *wrapper {
	w := &wrapper{Cmd: m.program(binary, append([]string{"run"}, args...)...)}
	w.Stdout, w.Stderr = &w.stdout, &w.stderr
	var err error
	w.input, err = w.StdinPipe()
	m.must(err)
	return w
}

func (m *machine) start(args ...string) *wrapper {
	w := m.prepare(args...)
	m.must(w.Start())
	return w
}

// end closes the wrapper's stdin, and returns how it ended: "exit status 0", "signal: killed".
func (w *wrapper) end() string {
	_ = w.input.Close()
	_ = w.Wait()
	return w.ProcessState.String()
}

// run runs a wrapper, and checks all that its caller sees of it.
func (m *machine) run(ending, stdout, stderr string, args ...string) {
	m.Helper()
	m.expect(m.start(args...), ending, stdout, stderr)
}

func (m *machine) expect(w *wrapper, ending, stdout, stderr string) {
	m.Helper()
	if got := w.end(); got != ending || w.stdout.String() != stdout || w.stderr.String() != stderr {
		m.Fatalf("%.200q: got %s, %.300q, %.300q; want %s, %.300q, %.300q", w.Args, got, &w.stdout, &w.stderr, ending, stdout, stderr)
	}
}

const ok = "exit status 0"

func (m *machine) get(path string) []byte {
	m.Helper()
	c := client.Socket(client.PlaceOf(m.dir).Socket)
	defer c.Close()
	response, err := c.Do(context.Background(), http.MethodGet, path, nil, nil)
	m.must(err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	m.must(err)
	return body
}

// jobs returns every job, oldest first.
func (m *machine) jobs() (jobs []job.Job) {
	m.Helper()
	for line := range bytes.Lines(m.get("/export")) {
		var j job.Job
		m.must(json.Unmarshal(line, &j))
		jobs = append(jobs, j)
	}
	return jobs
}

// only waits until the one job there is has a status.
func (m *machine) only(status job.Status) job.Job {
	m.Helper()
	if status == job.Succeeded || status == job.Failed {
		m.awaitDrain()
	}
	var jobs []job.Job
	m.until("a job that is "+status.String(), func() bool {
		jobs = m.jobs()
		return len(jobs) > 1 || len(jobs) == 1 && jobs[0].Status == status
	})
	if len(jobs) != 1 {
		m.Fatalf("got %d jobs, want one", len(jobs))
	}
	return jobs[0]
}

func (m *machine) last() job.Job {
	m.awaitDrain()
	jobs := m.jobs()
	return jobs[len(jobs)-1]
}

func (m *machine) lines(id job.ID) (lines []joblog.Line) {
	m.Helper()
	for line := range bytes.Lines(m.get("/jobs/" + id.String() + "/log")) {
		lines = append(lines, joblog.Decode(line))
	}
	return lines
}

// log returns one stream of a job's log as text.
func (m *machine) log(id job.ID, stream string) string {
	m.Helper()
	var text strings.Builder
	for _, line := range m.lines(id) {
		if line.Stream == stream {
			text.WriteString(line.Line + "\n")
		}
	}
	return text.String()
}

func (m *machine) spooled() []string {
	names, err := filepath.Glob(filepath.Join(client.PlaceOf(m.dir).Spool, "*"))
	m.must(err)
	return names
}

func (m *machine) awaitDrain() {
	m.Helper()
	m.until("an empty spool", func() bool { return !slices.ContainsFunc(m.spooled(), isEntry) })
}

func isEntry(name string) bool { return filepath.Ext(name) == ".run" }

func same[T comparable](m *machine, what string, got, want T) {
	m.Helper()
	if got != want {
		m.Errorf("%s: got %.500q, want %.500q", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

// mentions checks a job's warnings.
func (m *machine) mentions(id job.ID, phrases ...string) {
	m.Helper()
	whole := string(m.get("/jobs/" + id.String()))
	for _, phrase := range phrases {
		if !strings.Contains(whole, phrase) {
			m.Errorf("the job does not say %q: %s", phrase, whole)
		}
	}
}
