package main

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestMain puts this binary on PATH as jobsd, so that tests run the real program.
func TestMain(m *testing.M) {
	// The race detector would wait a second at each exit.
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0")
	testscript.Main(m, map[string]func(){"jobsd": main})
}

// served is a daemon in a process of its own.
type served struct {
	*exec.Cmd
	url string
	log *bufio.Scanner
}

// startServing runs jobsd serve on a free port, and returns once it is serving.
func startServing(dir string, env []string, args ...string) (*served, error) {
	command := exec.Command("jobsd", append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
	command.Dir, command.Env = dir, env
	log, err := command.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	s := &served{Cmd: command, log: bufio.NewScanner(log)}
	if s.url, err = s.await(`msg=serving url=(\S+)`); err != nil {
		return nil, errors.Join(err, command.Wait())
	}
	return s, nil
}

// await reads the daemon's log up to a line that matches, and returns the match's last group.
func (s *served) await(pattern string) (string, error) {
	var seen string
	for s.log.Scan() {
		if match := regexp.MustCompile(pattern).FindStringSubmatch(s.log.Text()); match != nil {
			return match[len(match)-1], nil
		}
		seen += s.log.Text() + "\n"
	}
	return "", errors.Join(io.EOF, errors.New(seen))
}

func (s *served) end(signal syscall.Signal) error {
	if s.ProcessState != nil {
		return nil
	}
	return errors.Join(s.Process.Signal(signal), s.Wait())
}

// ownEnvironment keeps a test away from the user's daemon and configuration, and from the system's.
func ownEnvironment(home string) []string {
	return []string{"HOME=" + home, "JOBSD_DIR=" + filepath.Join(home, "state"), "TZ=UTC", "GORACE=atexit_sleep_ms=0"}
}

func TestScripts(t *testing.T) {
	type daemonKey struct{}
	running := func(ts *testscript.TestScript) **served { return ts.Value(daemonKey{}).(**served) }
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			snapshots, err := filepath.Abs("../../testdata/snapshots")
			env.Vars = append(append(env.Vars, ownEnvironment(env.WorkDir)...), "SNAPSHOTS="+snapshots)
			env.Values[daemonKey{}] = new(*served)
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// serve [ARGS] starts the daemon, and sets $URL.
			"serve": func(ts *testscript.TestScript, _ bool, args []string) {
				s, err := startServing(ts.Getenv("WORK"), ownEnvironment(ts.Getenv("WORK")), args...)
				ts.Check(err)
				*running(ts) = s
				ts.Defer(func() { _ = s.end(syscall.SIGKILL) })
				ts.Setenv("URL", s.url)
			},
			"stop-daemon": func(ts *testscript.TestScript, _ bool, _ []string) { ts.Check((*running(ts)).end(syscall.SIGTERM)) },
			// hangup PATTERN sends SIGHUP, and waits for the log to match.
			"hangup": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check((*running(ts)).Process.Signal(syscall.SIGHUP))
				_, err := (*running(ts)).await(args[0])
				ts.Check(err)
			},
			// exits CODE COMMAND… is exec, for a command that must end with that code.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				if exit, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
					ts.Fatalf("it ended with %v, want exit code %s", exit, args[0])
				}
			},
		},
	})
}
