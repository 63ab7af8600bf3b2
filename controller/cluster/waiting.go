package cluster

import (
	"context"
	"sync"

	"github.com/tsalps/tsalps/pipeline/threads"
)

// signal wakes all who wait for an event.
type signal struct {
	mutex   sync.Mutex
	pending context.Context
	fire    context.CancelFunc
}

// next returns a context that the next raise ends, and so does parent, which must be the same in every call.
func (s *signal) next(parent context.Context) context.Context {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.pending == nil {
		s.pending, s.fire = context.WithCancel(parent)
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

func (r *routines) start(on threads.Scheduler, work func()) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if !r.closed {
		r.running.Add(1)
		on.Go(func() {
			defer r.running.Done()
			work()
		})
	}
}

func (r *routines) wait() {
	r.mutex.Lock()
	r.closed = true
	r.mutex.Unlock()
	r.running.Wait()
}
