package runner

import (
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// terminal is the controlling terminal, if there is one. The wrapper keeps it,
// for the sake of the rest of its pipeline, until the command asks for it.
type terminal struct {
	present bool
	fd      int
}

// openTerminal comes after the command's start, which must not inherit an ignored SIGTTOU.
func openTerminal() terminal {
	fd, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return terminal{}
	}
	// While the command has the terminal, the wrapper still writes to it, and takes it back.
	signal.Ignore(syscall.SIGTTOU)
	return terminal{present: true, fd: fd}
}

// pass moves the foreground from one process group to another, and reports whether the first had it.
func (t terminal) pass(from, to int) bool {
	if !t.present {
		return false
	}
	foreground, err := unix.IoctlGetInt(t.fd, unix.TIOCGPGRP)
	return err == nil && foreground == from && unix.IoctlSetPointerInt(t.fd, unix.TIOCSPGRP, to) == nil
}

// reclaim takes the terminal back, and reports whether the command had it.
func (t terminal) reclaim(command int) bool { return t.pass(command, unix.Getpgrp()) }

// stopped does for a stopped command what job control would have done without the wrapper.
func (t terminal) stopped(command int, by syscall.Signal) {
	wantsTerminal := by == syscall.SIGTTIN || by == syscall.SIGTTOU
	if wantsTerminal && t.pass(unix.Getpgrp(), command) {
		_ = syscall.Kill(-command, syscall.SIGCONT)
		return
	}
	hadTerminal := t.reclaim(command)
	switch session, _ := unix.Getsid(0); {
	case by == syscall.SIGSTOP && !hadTerminal:
		// Whoever stopped the command continues it.
	case session == unix.Getpgrp():
		// No shell is above to continue anything, and there the kernel ignores Ctrl-Z.
		if !wantsTerminal {
			_ = syscall.Kill(-command, syscall.SIGCONT)
		}
	case hadTerminal || wantsTerminal:
		// The terminal stopped only the command, and the shell waits for the whole pipeline.
		_ = syscall.Kill(0, syscall.SIGSTOP)
	default:
		_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
	}
}
