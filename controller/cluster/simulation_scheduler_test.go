package cluster

import (
	"context"
	"iter"
	"math/rand/v2"
	"slices"
	"sync"
	"testing/synctest"
	"time"
)

// seededScheduler runs all routines of a simulation as coroutines, one at a time and in an order that its seed fixes.
// It needs the clock of a synctest bubble, which it moves on whenever no routine is ready.
type seededScheduler struct {
	random *rand.Rand
	// lag bounds how late a timer fires. One routine in stallOneIn is held up for seconds when it is woken, unless that is 0.
	lag        time.Duration
	stallOneIn int
	// panicked is told of a panic, so that its seed is not lost.
	panicked func(cause any)

	current        *routine
	ready, waiting []*routine
	// spare routines have finished their work. They are used again, since to grow a stack costs more than a schedule's step.
	spare []*routine
}

type routine struct {
	work   func()
	resume func() (struct{}, bool)
	yield  func(struct{}) bool
	stop   func()

	// It waits for one of ctx, wake and until, which may be zero.
	ctx   context.Context
	wake  <-chan struct{}
	until time.Time
	woken bool
}

func (s *seededScheduler) start(work func()) {
	var r *routine
	if last := len(s.spare) - 1; last >= 0 {
		r, s.spare = s.spare[last], s.spare[:last]
	} else {
		r = new(routine)
		r.resume, r.stop = iter.Pull(func(yield func(struct{}) bool) {
			for more := true; more; more = yield(struct{}{}) {
				r.yield = yield
				s.guard(r.work)
				r.work, s.spare = nil, append(s.spare, r)
			}
		})
	}
	r.work, s.ready = work, append(s.ready, r)
}

func (s *seededScheduler) guard(work func()) {
	defer func() {
		if cause := recover(); cause != nil {
			s.panicked(cause)
		}
	}()
	work()
}

func (s *seededScheduler) wait(ctx context.Context, wake <-chan struct{}, patience time.Duration) bool {
	if patience != forever {
		patience += s.upTo(s.lag)
	}
	woken := s.park(ctx, wake, patience)
	if s.stallOneIn > 0 && s.oneIn(s.stallOneIn) {
		s.sleep(s.upTo(3 * time.Second))
	}
	return woken
}

// park is wait, on time.
func (s *seededScheduler) park(ctx context.Context, wake <-chan struct{}, patience time.Duration) bool {
	r := s.current
	r.ctx, r.wake, r.woken = ctx, wake, false
	r.until, _ = ctx.Deadline()
	if until := time.Now().Add(patience); patience != forever && (r.until.IsZero() || until.Before(r.until)) {
		r.until = until
	}
	s.waiting = append(s.waiting, r)
	r.yield(struct{}{})
	return r.woken
}

func (s *seededScheduler) sleep(length time.Duration) { s.park(context.Background(), nil, length) }

// step resumes one routine, or moves the clock. It reports false if no routine can ever go on.
func (s *seededScheduler) step() bool {
	now, next := time.Now(), time.Time{}
	s.waiting = slices.DeleteFunc(s.waiting, func(r *routine) bool {
		if r.due(now) {
			s.ready = append(s.ready, r)
			return true
		}
		if !r.until.IsZero() && (next.IsZero() || r.until.Before(next)) {
			next = r.until
		}
		return false
	})
	if len(s.ready) == 0 {
		time.Sleep(next.Sub(now))
		synctest.Wait() // The contexts whose deadline this is end meanwhile.
		return !next.IsZero()
	}
	i := s.random.IntN(len(s.ready))
	s.current = s.ready[i]
	s.ready = slices.Delete(s.ready, i, i+1)
	s.current.resume()
	return true
}

func (r *routine) due(now time.Time) bool {
	select {
	case <-r.wake:
		r.woken = true
	default:
	}
	return r.woken || r.ctx.Err() != nil || !r.until.IsZero() && !now.Before(r.until)
}

func (s *seededScheduler) close() {
	for _, r := range s.spare {
		r.stop()
	}
}

func (s *seededScheduler) oneIn(n int) bool { return s.random.IntN(n) == 0 }

// upTo returns a multiple of 10 ms, so that many things happen at the same moment and in any order.
func (s *seededScheduler) upTo(most time.Duration) time.Duration {
	const grain = 10 * time.Millisecond
	return grain * time.Duration(s.random.Int64N(int64(most/grain)+1))
}

func anyOf[T any](s *simulation, choices ...T) T { return choices[s.random.IntN(len(choices))] }

func (s *seededScheduler) newMutex() sync.Locker {
	m := seededMutex{s, make(chan struct{}, 1)}
	m.Unlock()
	return m
}

// seededMutex lets others run before it is taken, even if it is free.
type seededMutex struct {
	scheduler *seededScheduler
	token     chan struct{}
}

func (m seededMutex) Lock()   { m.scheduler.wait(context.Background(), m.token, forever) }
func (m seededMutex) Unlock() { m.token <- struct{}{} }
