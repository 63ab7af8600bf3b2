package cluster

import (
	"context"
	"sync"
)

// signal wakes all who wait for an event.
type signal struct {
	mutex   sync.Mutex
	pending context.Context
	fire    context.CancelFunc
}

// next returns a context that the next raise ends.
func (s *signal) next() context.Context {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.pending == nil {
		s.pending, s.fire = context.WithCancel(context.Background())
	}
	return s.pending
}

func (s *signal) raise() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.pending != nil {
		s.fire()
		s.pending = nil
	}
}

// routines is a sync.WaitGroup that requests may still add to while it is waited for. It then starts nothing.
type routines struct {
	mutex   sync.Mutex
	closed  bool
	running sync.WaitGroup
}

func (c *routines) start(work func()) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !c.closed {
		c.running.Go(work)
	}
}

func (c *routines) wait() {
	c.mutex.Lock()
	c.closed = true
	c.mutex.Unlock()
	c.running.Wait()
}

// nudge wakes the reader of a channel that has room for one.
func nudge(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
