package runner

import (
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// killAfter is how long a command that is out of time has between SIGTERM and SIGKILL.
const killAfter = 5 * time.Second

// catchSignals takes the signals that are passed on. One that the caller
// ignores, as nohup does, is left so, for the command to inherit.
func catchSignals() <-chan os.Signal {
	signals := make(chan os.Signal, 32)
	for _, s := range []os.Signal{
		syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGABRT, syscall.SIGUSR1, syscall.SIGUSR2,
		syscall.SIGALRM, syscall.SIGTSTP, syscall.SIGCONT, syscall.SIGWINCH,
	} {
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	return signals
}

// hurries reports whether a signal asks the wrapper to be done.
func hurries(s os.Signal) bool {
	return s == syscall.SIGINT || s == syscall.SIGTERM || s == syscall.SIGHUP || s == syscall.SIGQUIT
}

// process is the running command. It leads a process group, so a signal reaches
// it once, whether that was sent to the wrapper or to the wrapper's group.
type process struct {
	pid      int
	terminal terminal
}

// supervise passes signals on until the command ends, and ends it after a timeout other than zero.
func (p *process) supervise(signals <-chan os.Signal, timeout time.Duration) (end Ending) {
	var outOfTime, outOfGrace <-chan time.Time
	if timeout > 0 {
		outOfTime = time.After(timeout)
	}
	changes := make(chan syscall.WaitStatus)
	go p.watch(changes)
	for {
		select {
		case s := <-signals:
			p.forward(s)
		case <-outOfTime:
			end.timedOut, outOfGrace = true, time.After(killAfter)
			p.signalGroup(syscall.SIGTERM)
			p.signalGroup(syscall.SIGCONT)
		case <-outOfGrace:
			outOfGrace = nil
			p.signalGroup(syscall.SIGKILL)
		case status := <-changes:
			if status.Stopped() {
				p.terminal.stopped(p.pid, status.StopSignal())
				continue
			}
			end.at, end.code, end.hadTerminal = time.Now(), status.ExitStatus(), p.terminal.reclaim(p.pid)
			if status.Signaled() {
				end.signal, end.code = status.Signal(), exitSignalled+int(status.Signal())
			}
			if outOfGrace != nil {
				p.endGroup(outOfGrace)
			}
			return end
		}
	}
}

// watch reports each stop of the command, and then its end.
func (p *process) watch(changes chan<- syscall.WaitStatus) {
	for {
		var status syscall.WaitStatus
		if _, err := syscall.Wait4(p.pid, &status, syscall.WUNTRACED, nil); errors.Is(err, syscall.EINTR) {
			continue
		}
		if changes <- status; !status.Stopped() {
			return
		}
	}
}

func (p *process) forward(s os.Signal) {
	number, _ := s.(syscall.Signal)
	switch {
	// These ask one program to do something, and would kill its children.
	case s == syscall.SIGUSR1, s == syscall.SIGUSR2, s == syscall.SIGALRM, s == syscall.SIGHUP && !p.terminal.present:
		_ = syscall.Kill(p.pid, number) // it may just have ended
	default:
		p.signalGroup(number)
	}
}

func (p *process) signalGroup(s syscall.Signal) { _ = syscall.Kill(-p.pid, s) } // it may just have ended

// endGroup gives what the command left running the rest of its grace.
func (p *process) endGroup(outOfGrace <-chan time.Time) {
	for syscall.Kill(-p.pid, 0) == nil {
		select {
		case <-outOfGrace:
			p.signalGroup(syscall.SIGKILL)
			return
		case <-time.After(10 * time.Millisecond):
		}
	}
}
