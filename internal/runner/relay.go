package runner

import (
	"errors"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	readBytes = 64 << 10
	// pipeBytes is the most that a pipe can be made to hold without privileges.
	pipeBytes = 1 << 20
)

// relay passes one of the command's streams on to the wrapper's own, and captures it.
type relay struct {
	// pipe is the wrapper's end, and writeEnd the command's.
	pipe, writeEnd *os.File
	out            int
	lines          splitter
	// lost is why some output could not be passed on, unless its reader simply left.
	lost error
}

func newRelay(out int, stream string, c *capture) (_ *relay, err error) {
	r := &relay{out: out, lines: splitter{capture: c, stream: stream}}
	r.pipe, r.writeEnd, err = os.Pipe()
	return r, err
}

// run relays until every writer has closed the pipe or the reader has left. Once
// stop is readable it takes only what the pipe already holds.
func (r *relay) run(stop int32) {
	defer func() { _ = r.pipe.Close() }()
	defer r.lines.close()
	pipe, buffer := int(r.pipe.Fd()), make([]byte, readBytes)
	watched := []unix.PollFd{{Fd: int32(pipe), Events: unix.POLLIN}, {Fd: stop, Events: unix.POLLIN}}
	for afterStop := 0; afterStop < pipeBytes; {
		if _, err := unix.Poll(watched, -1); errors.Is(err, unix.EINTR) {
			continue
		} else if err == nil && watched[0].Revents == 0 {
			break
		}
		n, err := unix.Read(pipe, buffer)
		if errors.Is(err, unix.EINTR) {
			continue
		} else if n <= 0 {
			return
		}
		at := time.Now()
		err = writeAll(r.out, buffer[:n])
		r.lines.write(buffer[:n], at)
		if errors.Is(err, unix.EPIPE) {
			return // closing the pipe tells the command the same
		} else if err != nil {
			// The command could have gone on after a full disk, so it must not get a SIGPIPE for one.
			r.lost = err
		}
		if watched[1].Revents != 0 {
			afterStop += n
		}
	}
	r.bequeath(pipe)
}

// bequeath leaves the pipe to cat. A child that the command left running still
// writes to it, and would be killed if nobody read.
func (r *relay) bequeath(pipe int) {
	const closed = ^uintptr(0)
	_, _ = syscall.ForkExec("/bin/cat", []string{"cat"}, &syscall.ProcAttr{ // without it there is nothing more to try
		Dir: "/", Files: []uintptr{uintptr(pipe), uintptr(r.out), closed}, Sys: &syscall.SysProcAttr{Setsid: true},
	})
}

// writeAll does not use os.File, which fails when another process makes the file non-blocking.
func writeAll(fd int, data []byte) error {
	for len(data) > 0 {
		switch n, err := unix.Write(fd, data); {
		case err == nil:
			data = data[n:]
		case errors.Is(err, unix.EAGAIN):
			_, _ = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}, -1) // the next write has the verdict
		case !errors.Is(err, unix.EINTR):
			return err
		}
	}
	return nil
}
