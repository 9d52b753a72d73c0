package jobstore

import (
	"errors"
)

// batch is the commits that share one sync.
type batch struct {
	// lead passes the turn to write to one of those who wait for the batch.
	lead    chan struct{}
	waiters int
	// done is closed once view or err is set.
	done chan struct{}
	view *View
	err  error
}

func newBatch() *batch { return &batch{lead: make(chan struct{}, 1), done: make(chan struct{})} }

var errAbandonedCommit = errors.New("a commit was abandoned half-way")

// commit lets decide change the draft, and returns once that is durable. When
// decide fails it must have changed nothing; its error also waits for the
// sync, because the state that it was judged against may yet be lost.
//
// Whoever finds the journal idle writes at once, and whoever arrives meanwhile
// shares the next sync, so no commit waits for a timer.
func (s *Store) commit(decide func(*draft) error) (*View, error) {
	b, lead, err := s.join(decide)
	if b == nil {
		return nil, err
	}
	if !lead {
		select {
		case <-b.done:
		case <-b.lead:
			lead = true
		}
	}
	if lead {
		s.flush(b)
	}
	if b.err != nil {
		return nil, b.err
	}
	return b.view, err
}

// join runs decide, and returns the batch that will carry its changes.
func (s *Store) join(decide func(*draft) error) (b *batch, lead bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if fault := s.Health(); fault != nil {
		return nil, false, fault
	}
	defer func() {
		if b == nil { // decide panicked: the draft must not reach the disk
			err = s.fail(errAbandonedCommit)
		}
	}()
	s.draft.at = s.moment()
	err = decide(s.draft)
	s.draft.conclude()

	s.open.waiters++
	lead, s.flushing = !s.flushing, true
	return s.open, lead, err
}

// flush writes the open batch, which is b, and hands on the turn to write.
func (s *Store) flush(b *batch) {
	s.journalMu.Lock()
	s.mu.Lock()
	payload := s.draft.takePayload()
	b.view, s.open = s.draft.view(), newBatch()
	fault := s.Health()
	s.mu.Unlock()

	if fault != nil {
		b.err = fault
	} else if err := s.writeFrame(payload); err != nil {
		b.err = s.fail(err)
	} else {
		s.publish(b.view)
	}
	s.journalMu.Unlock()
	close(b.done)

	s.mu.Lock()
	s.draft.spare = payload
	if s.flushing = s.open.waiters > 0; s.flushing {
		s.open.lead <- struct{}{}
	}
	s.mu.Unlock()
}

func (s *Store) writeFrame(payload []byte) error {
	if len(payload) == 0 {
		return nil
	}
	began := s.uptime()
	if err := s.segment.Append(s.sequence+1, payload); err != nil {
		return err
	}
	s.sequence++
	if s.onSync != nil {
		s.onSync(s.uptime() - began)
	}
	return nil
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
	s.mu.Lock()
	open := s.open
	waited := open.waiters > 0
	s.mu.Unlock()
	if waited {
		<-open.done
	}
	s.journalMu.Lock()
	defer s.journalMu.Unlock()
}
