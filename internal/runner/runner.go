// Package runner is the run wrapper: it runs a command as if it were not there,
// and records it. It takes over the process's signals and standard streams.
package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"

	"jobsd/internal/client"
	"jobsd/internal/joblog"
	"jobsd/internal/runner/spool"
)

const (
	// lingerTime is how long output is captured after the command's end, from children that outlive it.
	lingerTime = 200 * time.Millisecond
	// hurryTime is how long the wrapper goes on, before it spools, at a signal that comes after the command's end.
	hurryTime = time.Second
)

// Options is a command line as it was given. A value that is wrong becomes a warning on the job.
type Options struct {
	// Command has at least the program.
	Command                        []string
	Stream, Worker, Timeout, Lease string
	Labels, Inputs                 []string

	// Dir is the daemon's directory, or empty for the default.
	Dir string
	// Remote returns the client of JOBSD_URL, or nil for a daemon on this machine.
	Remote func() (*client.Client, error)
}

// Run runs a command and records it. Its error is for the user to read, and
// leaves the ending as it is: the command did not start, or something was lost.
func Run(ctx context.Context, o *Options) (Ending, error) {
	r := &reporter{description: describe(o), output: newCapture()}
	signals := catchSignals()
	r.report.StartedAt = time.Now()
	running, startErr := launch(o.Command, r.output)

	ctx, hurry := context.WithCancel(ctx)
	defer hurry()
	done := make(chan struct{})
	var following sync.WaitGroup
	following.Go(func() {
		var err error
		if r.to, err = locate(ctx, o); err != nil {
			r.note(spool.Warning(fmt.Sprintf("recorded on the job's own machine: %v", err)))
		}
		r.courier = spool.Courier{Client: r.to.client, Moved: r.patience.moved}
		r.follow(ctx, done)
	})

	var end Ending
	if startErr == nil {
		end = running.supervise(signals, r.timeout)
	} else {
		end = notStarted(o.Command[0], startErr)
	}
	go func() {
		for s := range signals {
			if hurries(s) {
				time.AfterFunc(hurryTime, hurry)
			}
		}
	}()
	if startErr == nil {
		running.flush(ctx, &end)
	}
	close(done)
	r.patience.shorten()
	following.Wait()
	return end, errors.Join(end.trouble, r.finish(ctx, &end))
}

func notStarted(program string, err error) Ending {
	end := Ending{at: time.Now(), code: exitCannotRun, trouble: fmt.Errorf("%s: %w", program, err), troubleClass: "cannot_run"}
	if errors.Is(err, errNotFound) {
		end.code, end.troubleClass = exitNotFound, "not_found"
	}
	return end
}

// command is a process whose output is being relayed.
type command struct {
	process
	stdout *relay
	// Closing stop tells the relays to end, and they close relayed when they have.
	stop    *os.File
	relayed chan struct{}
}

func launch(args []string, output *capture) (*command, error) {
	stdout, stdoutErr := newRelay(syscall.Stdout, joblog.Stdout, output)
	stderr, stderrErr := newRelay(syscall.Stderr, joblog.Stderr, output)
	stopped, stop, stopErr := os.Pipe()
	if err := errors.Join(stdoutErr, stderrErr, stopErr); err != nil {
		return nil, err
	}
	pid, err := start(args, stdout.writeEnd.Fd(), stderr.writeEnd.Fd())
	_, _ = stdout.writeEnd.Close(), stderr.writeEnd.Close() // nothing was written through them
	if err != nil {
		return nil, err
	}
	c := &command{process: process{pid: pid, terminal: openTerminal()}, stdout: stdout, stop: stop, relayed: make(chan struct{})}
	go func() {
		defer close(c.relayed)
		defer func() { _ = stopped.Close() }()
		var relays sync.WaitGroup
		fd := int32(stopped.Fd())
		relays.Go(func() { stderr.run(fd) })
		stdout.run(fd)
		relays.Wait()
	}()
	return c, nil
}

// flush waits until what the command wrote is passed on, however slow its reader, unless ctx ends.
func (c *command) flush(ctx context.Context, end *Ending) {
	sleep(lingerTime, c.relayed)
	_ = c.stop.Close() // nothing was written through it
	select {
	case <-c.relayed:
	case <-ctx.Done():
		return
	}
	// The command took its writes for done. A dump that was cut short must not pass for a success.
	if lost := c.stdout.lost; lost != nil {
		end.trouble, end.troubleClass = fmt.Errorf("cannot write the command's stdout: %w", lost), "stdout"
		end.code = max(end.code, 1)
	}
}
