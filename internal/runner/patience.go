package runner

import (
	"context"
	"sync"
	"time"
)

const (
	// How long a daemon may be silent while the command runs, and once it has ended.
	runningPatience = 30 * time.Second
	endedPatience   = 2 * time.Second
	// syncTimePerByte is added for a large body, which the daemon syncs before it answers.
	syncTimePerByte = 20 * time.Nanosecond
)

// patience gives up on requests that have stopped moving, and never on a long one that moves.
type patience struct {
	mu    sync.Mutex
	ended bool
	since time.Time
	// timer is nil between attempts.
	timer *time.Timer
}

// attempt runs requests that last only while they move.
func (p *patience) attempt(ctx context.Context, requests func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	timer := time.AfterFunc(runningPatience, cancel)
	defer timer.Stop()
	p.change(func() { p.timer, p.since = timer, time.Now() })
	defer p.change(func() { p.timer = nil })
	return requests(ctx)
}

func (p *patience) moved(sent int64) {
	p.change(func() { p.since = time.Now().Add(time.Duration(sent) * syncTimePerByte) })
}

// shorten says that the command has ended, and its caller is waiting.
func (p *patience) shorten() { p.change(func() { p.ended = true }) }

func (p *patience) change(alter func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	alter()
	allowed := runningPatience
	if p.ended {
		allowed = endedPatience
	}
	if p.timer != nil {
		p.timer.Reset(time.Until(p.since.Add(allowed)))
	}
}
