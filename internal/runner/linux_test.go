//go:build linux

package runner_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"jobsd/internal/job"
	"jobsd/internal/joblog"
)

// atTerminal runs a script in a shell with job control, and returns how to type and how to wait for its end.
func (m *machine) atTerminal(script string) (press func(keys string), wait func() string) {
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		m.Skip("no pseudo-terminal:", err)
	}
	m.Cleanup(func() { _ = master.Close() })
	number, err := unix.IoctlGetInt(int(master.Fd()), unix.TIOCGPTN)
	m.must(errors.Join(err, unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0)))
	slave, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	m.must(err)
	shell := m.program("sh", "-c", script, binary)
	shell.Stdin, shell.Stdout, shell.Stderr, shell.SysProcAttr.Setctty = slave, slave, slave, true
	m.must(errors.Join(shell.Start(), slave.Close()))
	return func(keys string) {
			_, err := io.WriteString(master, keys)
			m.must(err)
		}, func() string {
			_ = shell.Wait()
			return shell.ProcessState.String()
		}
}

func TestCtrlCReachesTheCommandOnce(t *testing.T) {
	t.Parallel()
	for name, first := range map[string]string{"plain": ":", "after reading the terminal": "read x"} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.write("script", first+`; trap 'echo INT >> got' INT; echo > ready; until [ -e stop ]; do sleep 0.05; done; exit 6`)
			press, wait := m.atTerminal(`exec "$0" run sh script`)
			press("typed\n")
			m.awaitFile("ready")
			press("\x03")
			m.awaitFile("got")
			m.write("stop", "")
			same(m, "ending", wait(), "exit status 6")
			same(m, "signals", m.read("got"), "INT\n")
		})
	}
}

func TestCtrlCEndsTheCallingScript(t *testing.T) {
	m := newMachine(t)
	press, wait := m.atTerminal(`"$0" run sh -c 'read x; echo > ready; exec cat'; echo > went-on`)
	press("typed\n")
	m.awaitFile("ready")
	press("\x03")
	same(m, "ending", wait()+m.read("went-on"), "signal: interrupt")
}

func TestTerminalIsReadAndGivenBack(t *testing.T) {
	m := newMachine(t)
	press, wait := m.atTerminal(`"$0" run --timeout 1h sh -c 'read x; echo $x' > first; read y; echo $y > second`)
	press("one\ntwo\n")
	same(m, "lines", wait()+"\n"+m.read("first")+m.read("second"), ok+"\none\ntwo\n")
}

func TestCtrlZAndFg(t *testing.T) {
	t.Parallel()
	for name, first := range map[string]string{"plain": "", "after reading the terminal": "read x;"} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.must(unix.Mkfifo(m.home+"/gate", 0o600))
			m.write("script", first+`echo $$ > ready; read x < gate; read x; echo $x > got`)
			press, wait := m.atTerminal(`set -m; "$0" run sh script; echo > stopped; read x; fg`)
			if first != "" {
				press("typed\n")
			}
			m.awaitFile("ready")
			press("\x1a")
			m.awaitFile("stopped")
			status, err := os.ReadFile("/proc/" + strings.TrimSpace(m.read("ready")) + "/status")
			m.must(err)
			same(m, "the command is stopped", strings.Contains(string(status), "(stopped)"), true)
			press("for the shell\nfor the command\n")
			m.write("gate", "\n")
			same(m, "ending", wait()+"\n"+m.read("got"), ok+"\nfor the command\n")
		})
	}
}

func TestFullDiskUnderStdoutIsNoSuccess(t *testing.T) {
	m := newMachine(t)
	m.serve()
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	m.must(err)
	w := m.prepare("sh", "-c", "seq 50000; echo > went-on")
	w.Stdout = full
	m.must(errors.Join(w.Start(), full.Close()))
	m.expect(w, "exit status 1", "", "jobsd: cannot write the command's stdout: no space left on device\n")
	j := m.only(job.Failed)
	same(m, "result", j.ErrorClass+m.read("went-on"), "stdout\n")
	same(m, "log", strings.HasSuffix(m.log(j.ID, joblog.Stdout), "\n50000\n"), true)
}

func TestMemoryIsBounded(t *testing.T) {
	t.Parallel()
	peak := regexp.MustCompile(`VmHWM:\s*(\d+) kB`)
	for name, c := range map[string]struct {
		away   bool
		script string
	}{
		"a gigabyte":          {false, "yes " + strings.Repeat("word ", 200) + " | head -c 1100000000"},
		"one line":            {false, "head -c 200000000 /dev/zero"},
		"spooled binary":      {true, "head -c 50000000 /dev/urandom >&2"},
		"spooled, held whole": {true, "head -c 3000000 /dev/urandom"},
		"spooled escapes":     {true, `yes ` + strings.Repeat("x", 60_000) + ` | tr x '\0' | head -c 50000000`},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			if !c.away {
				m.serve()
			}
			w := m.prepare("sh", "-c", c.script)
			w.Stdout, w.Stderr = nil, nil
			m.must(w.Start())
			// The rusage of a child includes the memory of its parent.
			kib := 0
			m.until("the end", func() bool {
				status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", w.Process.Pid))
				match := peak.FindSubmatch(status)
				if match != nil {
					kib, _ = strconv.Atoi(string(match[1]))
				}
				return match == nil
			})
			same(m, "ending", w.end(), ok)
			if t.Logf("%d KiB", kib); kib == 0 || kib > 30<<10 {
				t.Error("that is not under 30 MiB")
			}
		})
	}
}
