package runner_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"testing"

	"jobsd/internal/job"
)

func TestEndsByTheCommandsSignal(t *testing.T) {
	m := newMachine(t)
	m.serve()
	for name, s := range map[string]syscall.Signal{
		"HUP": syscall.SIGHUP, "INT": syscall.SIGINT, "QUIT": syscall.SIGQUIT, "ABRT": syscall.SIGABRT, "KILL": syscall.SIGKILL,
		"SEGV": syscall.SIGSEGV, "PIPE": syscall.SIGPIPE, "TERM": syscall.SIGTERM, "USR1": syscall.SIGUSR1,
	} {
		if signal.Ignored(s) {
			continue
		}
		m.run("signal: "+s.String(), "", "why\n", "sh", "-c", "ulimit -c 0; echo why >&2; exec env kill -"+name+" $$")
		j := m.last()
		same(m, name, fmt.Sprint(*j.ExitCode, " ", j.Error), fmt.Sprint(128+int(s), " killed by SIG", name, ": why"))
		same(m, name+" is cancelled", j.Status == job.Cancelled, s == syscall.SIGINT)
	}
}

// counter prints a line for each SIGUSR1 and SIGTERM, and ends at SIGUSR2.
const counter = `trap 'echo USR1 >> got' USR1; trap 'echo TERM >> got' TERM; trap 'exit 5' USR2; echo > ready; while :; do sleep 0.05; done 2>/dev/null`

func TestSignalsReachTheCommandOnce(t *testing.T) {
	m := newMachine(t)
	w := m.start("sh", "-c", counter)
	m.awaitFile("ready")
	want := ""
	for _, pid := range []int{w.Process.Pid, -w.Process.Pid} {
		for name, s := range map[string]syscall.Signal{"USR1": syscall.SIGUSR1, "TERM": syscall.SIGTERM} {
			m.must(syscall.Kill(pid, s))
			want += name + "\n"
			m.until(name, func() bool { return len(m.read("got")) >= len(want) })
		}
	}
	m.must(w.Process.Signal(syscall.SIGUSR2))
	m.expect(w, "exit status 5", "", "")
	same(m, "signals", m.read("got"), want)
}

func TestTimeoutEndsTheWholeGroup(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ script, ending string }{
		"obedient":       {"sleep 600 & wait", "signal: terminated"},
		"stubborn":       {"trap '' TERM; sleep 600 & wait", "signal: killed"},
		"stubborn child": {"(trap '' TERM; exec sleep 600) & wait", "signal: terminated"},
		"graceful":       {"trap 'exit 0' TERM; sleep 600 & wait", ok},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.serve()
			alive, held, err := os.Pipe()
			m.must(err)
			w := m.prepare("--timeout", "1s", "sh", "-c", c.script)
			w.ExtraFiles = []*os.File{held}
			m.must(errors.Join(w.Start(), held.Close()))
			m.expect(w, c.ending, "", "")
			_, err = io.ReadAll(alive) // it ends when the last process of the group does
			m.must(err)
			same(m, "class", m.only(job.Failed).ErrorClass, "timeout")
		})
	}
}

func TestKilledWrapperEndsAsInterrupted(t *testing.T) {
	t.Parallel()
	for _, away := range []bool{false, true} {
		t.Run(fmt.Sprint("away=", away), func(t *testing.T) {
			m := newMachine(t)
			if !away {
				m.serve()
			}
			w := m.start("--lease", "1s", "cat")
			if away {
				m.until("word of the start", func() bool { return slices.ContainsFunc(m.spooled(), isEntry) })
			} else {
				m.only(job.Running)
			}
			m.must(w.Process.Kill())
			w.end()
			if away {
				m.serve()
			}
			same(m, "cause", m.only(job.Interrupted).InterruptedBy, job.ByLease)
		})
	}
}

func TestWrapperOverrulesAnInterruption(t *testing.T) {
	m := newMachine(t)
	m.serve()
	w := m.start("--lease", "1s", "cat")
	m.only(job.Running)
	m.must(w.Process.Signal(syscall.SIGSTOP))
	m.only(job.Interrupted)
	m.must(w.Process.Signal(syscall.SIGCONT))
	m.only(job.Running)
	m.expect(w, ok, "", "")
	m.only(job.Succeeded)
}
