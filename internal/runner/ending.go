package runner

import (
	"cmp"
	"fmt"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"jobsd/internal/job"
)

// Ending is how a command ended.
type Ending struct {
	at time.Time
	// code is the exit code, or 128 and the signal's number.
	code     int
	signal   syscall.Signal
	timedOut bool
	// hadTerminal says that the command was in the foreground.
	hadTerminal bool
	// trouble is why the command did not start, or why its stdout was lost.
	trouble      error
	troubleClass string
}

// result completes a change with the ending, and with the last line of stderr.
func (e Ending) result(c job.Change, complaint string) job.Change {
	c.Status, c.FinishedAt, c.ExitCode = job.Failed, e.at, &e.code
	var class, cause string
	switch {
	case e.trouble != nil:
		class, cause, complaint = e.troubleClass, e.trouble.Error(), ""
	case e.timedOut:
		class, cause = "timeout", "timed out"
	case e.signal != 0:
		class, cause = "signal", "killed by "+cmp.Or(unix.SignalName(e.signal), e.signal.String())
		if e.signal == syscall.SIGINT {
			c.Status = job.Cancelled
		}
	case e.code != 0:
		class, cause, complaint = "exit", cmp.Or(complaint, fmt.Sprintf("exit code %d", e.code)), ""
	default:
		c.Status = job.Succeeded
		return c
	}
	if complaint != "" {
		cause += ": " + complaint
	}
	c.Error, c.ErrorClass = &cause, &class
	return c
}

// dieBy has a shell kill itself. Bash ignores SIGQUIT, and leaves that one to kill.
const dieBy = `kill -$1 $$; test -x /bin/kill && exec /bin/kill -$1 $$; exit $(($1 + 128))`

// Repeat ends this process by the signal that killed the command. If none did, it returns the code to exit with.
func (e Ending) Repeat() int {
	if e.signal == 0 || signal.Ignored(e.signal) {
		return e.code
	}
	if e.hadTerminal && e.signal == syscall.SIGINT {
		// Ctrl-C went to the command alone, and was meant for the calling script too.
		_ = syscall.Kill(0, e.signal)
	}
	// Go has handlers of its own for most signals, and only an exec is rid of them.
	// The command's core file is not to be overwritten.
	_ = unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{})
	_ = syscall.Exec(shell, []string{shell, "-c", dieBy, shell, strconv.Itoa(int(e.signal))}, nil)
	return e.code
}
