package jobstore

import (
	"fmt"
	"runtime/debug"
	"sync"
)

// batch is the commits that share one pass and one sync.
type batch struct {
	decisions []func(*draft) error
	// done is closed once the rest is set.
	done chan struct{}
	// refusals has each decision's error, and err says why none of them is durable.
	refusals []error
	err      error
	view     *View
	// unanswered counts those who wait for the batch, until they have seen its result.
	unanswered sync.WaitGroup
}

// commit lets decide change the draft, and returns once that is durable. When
// decide fails it must have changed nothing; its error also waits for the
// sync, because the state that it was judged against may yet be lost.
//
// Whoever finds the journal idle writes at once, and whoever arrives meanwhile
// shares the next sync, so no commit waits for a timer. One goroutine makes all
// the decisions of a batch, which is faster than passing a lock among them.
func (s *Store) commit(decide func(*draft) error) (*View, error) {
	s.queueMu.Lock()
	if fault := s.Health(); fault != nil {
		s.queueMu.Unlock()
		return nil, fault
	}
	if s.open == nil {
		s.open = &batch{done: make(chan struct{})}
	}
	b, place, lead := s.open, len(s.open.decisions), s.last == nil
	b.decisions, s.last = append(b.decisions, decide), b
	b.unanswered.Add(1)
	s.queueMu.Unlock()
	defer b.unanswered.Done()

	if lead {
		s.flush(b)
		if len(b.decisions) > 1 || s.next() != nil {
			go s.flushAfter(b)
		}
	}
	if <-b.done; b.err != nil {
		return nil, b.err
	}
	return b.view, b.refusals[place]
}

// flushAfter writes the batches that follow one, until none does.
func (s *Store) flushAfter(b *batch) {
	for {
		// Those who were just answered may have their next write ready. If the
		// first of them went ahead alone, every other sync would carry one commit.
		b.unanswered.Wait()
		if b = s.next(); b == nil {
			return
		}
		s.flush(b)
	}
}

// next returns the open batch. Without one, the journal falls idle.
func (s *Store) next() *batch {
	s.queueMu.Lock()
	defer s.queueMu.Unlock()
	s.last = s.open
	return s.open
}

// flush closes the open batch, which is b, and makes it durable.
func (s *Store) flush(b *batch) {
	s.queueMu.Lock()
	s.open = nil
	s.queueMu.Unlock()

	if fault := s.Health(); fault != nil {
		b.err = fault
	} else if err := s.write(b); err != nil {
		b.err = s.fail(err)
	}
	close(b.done)
}

func (s *Store) write(b *batch) error {
	payload, err := s.decide(b)
	if err != nil {
		return err
	}
	s.journalMu.Lock()
	defer s.journalMu.Unlock()
	if len(payload) > 0 {
		began := s.uptime()
		if err := s.segment.Append(s.sequence+1, payload); err != nil {
			return err
		}
		if s.sequence++; s.onSync != nil {
			s.onSync(s.uptime() - began)
		}
	}
	s.publish(b.view)
	return nil
}

// decide runs a batch's decisions, and returns their changes, which are good until the next batch.
func (s *Store) decide(b *batch) (payload []byte, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer func() {
		// A draft that is half changed must not reach the disk. The recovery makes a new one.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a commit panicked: %v\n%s", cause, debug.Stack())
		}
	}()
	d := s.draft
	if d.payload = d.payload[:0]; cap(d.payload) > maxSpareBytes {
		d.payload = nil
	}
	d.at, b.refusals = s.moment(), make([]error, len(b.decisions))
	for i, decide := range b.decisions {
		b.refusals[i] = decide(d)
	}
	d.conclude()
	b.view = d.view()
	return d.payload, nil
}

// fail makes the store refuse writes, and returns why it does.
func (s *Store) fail(cause error) *UnavailableError {
	if s.fault.CompareAndSwap(nil, &UnavailableError{Since: s.Now(), Err: cause}) {
		s.log.Error("cannot write: reports are refused until the disk recovers", "error", cause)
	}
	return s.Health()
}

// drain returns once no commit is under way. The store must be refusing new ones.
func (s *Store) drain() {
	s.queueMu.Lock()
	last := s.last
	s.queueMu.Unlock()
	if last != nil {
		<-last.done
	}
}

// writing reports whether a commit is under way.
func (s *Store) writing() bool {
	s.queueMu.Lock()
	defer s.queueMu.Unlock()
	return s.last != nil
}
