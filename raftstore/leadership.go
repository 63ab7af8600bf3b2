package raftstore

import (
	"context"
	"fmt"
	"sync"

	"github.com/hashicorp/raft"
)

// leadership says whether this node leads.
type leadership struct {
	mutex sync.Mutex
	// term lasts from when the node leads and has applied its log until it no longer leads. Otherwise it is nil.
	term context.Context
	end  context.CancelFunc
	// changed is closed and replaced when term is.
	changed chan struct{}
}

func (l *leadership) set(leads bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.term != nil {
		l.end()
	}
	if l.term = nil; leads {
		l.term, l.end = context.WithCancel(context.Background())
	}
	close(l.changed)
	l.changed = make(chan struct{})
}

func (l *leadership) get() (term context.Context, changed <-chan struct{}) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.term, l.changed
}

func (s *Store) followElections() {
	for {
		select {
		case <-s.closing:
			s.leadership.set(false)
			return
		case won := <-s.raft.LeaderCh():
			s.leadership.set(false)                      // Two victories in a row mean a loss between them.
			if won && s.raft.Barrier(0).Error() == nil { // That applies what earlier leaders committed.
				s.leadership.set(true)
			}
		}
	}
}

// Lead waits until this node leads and has applied its log. It returns a context that ends with that term.
// Only its disk can keep a lone store from leading, so that one gives the disk's error instead of waiting for ever.
func (s *Store) Lead(ctx context.Context) (context.Context, error) {
	var failures <-chan error
	if s.streams == nil {
		failures = s.storage.failures
	}
	for {
		term, changed := s.leadership.get()
		if term != nil {
			return term, nil
		}
		select {
		case <-changed:
		case err := <-failures:
			return nil, fmt.Errorf("the decision log cannot be written: %w", err)
		case <-s.closing:
			return nil, ErrClosed
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Ready reports whether the node can commit without waiting for an election.
func (s *Store) Ready() bool {
	term, _ := s.leadership.get()
	return term != nil && s.raft.State() == raft.Leader
}

// Resign hands the leadership to the first other voter that takes it, and reports whether this node is rid of it.
func (s *Store) Resign() bool {
	for _, voter := range s.Voters() {
		if voter.ID != s.self.ID && s.raft.State() == raft.Leader {
			// The state says whether it worked.
			_ = s.ask(func() error { return s.raft.LeadershipTransferToServer(voter.raftID(), voter.raftAddress()).Error() })
		}
	}
	return s.raft.State() != raft.Leader
}
