// Package seeded is a threads.Scheduler for simulations: machines, their threads and the connections between them.
//
// Threads are coroutines of the goroutine that calls Run, so only one runs at a time, and a seed
// decides which, and how late. A World has to live in a bubble of testing/synctest, whose clock it moves.
package seeded

import (
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"testing/synctest"
	"time"
)

// Of the threads that could go on, one in brieflyLate first waits up to
// the world's Jitter, and one in veryLate up to stallFactor times that.
const brieflyLate, veryLate, stallFactor = 6, 60, 30

// World runs the threads of some machines.
type World struct {
	// Steps counts how often a thread has had its turn.
	Steps int
	// Jitter is how late messages and threads commonly are, and Lag how much later still a Machine's timers may fire.
	Jitter, Lag time.Duration

	random *rand.Rand
	began  time.Time
	now    time.Duration
	// spare has the threads that are done, to be used again.
	threads, spare, runnable []*thread
	current                  *thread
}

type thread struct {
	machine *Machine
	work    func()
	// ready is nil once the thread can go on, which it then does no sooner than at due. Until then due is when it gives up.
	ready func() bool
	due   time.Duration

	// resume is nil until its first turn. Whoever starts it may be tied to a thread of the system's, and would pass that on.
	resume func() (struct{}, bool)
	yield  func(struct{}) bool
	stop   func()
}

// Forever is a wait that never runs out.
const Forever = time.Duration(1 << 62)

// NewWorld returns one in which nothing is late.
func NewWorld(random *rand.Rand) *World { return &World{random: random, began: time.Now()} }

// Now returns the time since the world began.
func (w *World) Now() time.Duration { return w.now }

// Running returns the machine whose thread is asking.
func (w *World) Running() *Machine { return w.current.machine }

// Run gives threads their turns until done. It returns false if all that are left wait for ever.
func (w *World) Run(done func() bool) bool {
	for !done() {
		switch next := w.survey(); {
		case len(w.runnable) > 0:
			w.turn(w.runnable[w.random.IntN(len(w.runnable))])
		case next >= Forever:
			return false
		default:
			w.StepClock(next - w.now)
		}
	}
	return true
}

// StepClock moves the time on while nothing runs, as when all machines are suspended.
func (w *World) StepClock(by time.Duration) {
	time.Sleep(by)
	synctest.Wait()
	w.now = time.Since(w.began)
}

// survey lists the threads that can run now, and returns when the first of the others can.
func (w *World) survey() (next time.Duration) {
	w.runnable, next = w.runnable[:0], Forever
	for _, t := range w.threads {
		if t.machine.Down {
			continue
		}
		if t.ready != nil && (t.ready() || t.due <= w.now) {
			t.ready, t.due = nil, w.now+w.lateness()
		}
		if due := max(t.due, t.machine.frozenUntil); due > w.now {
			next = min(next, due)
		} else {
			w.runnable = append(w.runnable, t)
		}
	}
	return next
}

func (w *World) lateness() time.Duration {
	switch draw := w.random.IntN(veryLate); {
	case draw == 0:
		return w.upTo(stallFactor * w.Jitter)
	case draw < veryLate/brieflyLate:
		return w.upTo(w.Jitter)
	default:
		return 0
	}
}

func (w *World) upTo(most time.Duration) time.Duration {
	return time.Duration(w.random.Int64N(int64(most) + 1))
}

func (w *World) turn(t *thread) {
	if w.Steps, w.current = w.Steps+1, t; t.resume == nil {
		t.resume, t.stop = iter.Pull(w.serve)
	}
	if t.resume(); t.work == nil {
		w.threads, w.spare = slices.DeleteFunc(w.threads, func(other *thread) bool { return other == t }), append(w.spare, t)
	}
}

// serve is the coroutine of the current thread.
func (w *World) serve(yield func(struct{}) bool) {
	t := w.current
	defer func() {
		if cause := recover(); cause != nil { // It goes on in the goroutine of Run, which has another stack.
			panic(fmt.Sprintf("%v, on %s at %v\n%s", cause, t.machine.Name, w.now, debug.Stack()))
		}
	}()
	for t.yield = yield; t.work != nil; yield(struct{}{}) {
		t.work()
		t.work = nil
	}
}

func (w *World) start(on *Machine, work func()) {
	if len(w.spare) == 0 {
		w.spare = append(w.spare, new(thread))
	}
	t := w.spare[len(w.spare)-1]
	t.machine, t.work, t.due = on, work, w.now+w.lateness()
	w.spare, w.threads = w.spare[:len(w.spare)-1], append(w.threads, t)
}

// Wait lets other threads run until ready, or for so long. By the time that it returns, ready may no longer hold.
func (w *World) Wait(longest time.Duration, ready func() bool) {
	t := w.current
	t.ready, t.due = ready, w.now+longest
	t.yield(struct{}{})
}

// WaitOn is Wait for a signal, which may be nil, or the end of ctx. It reports whether the signal came.
func (w *World) WaitOn(ctx context.Context, signal <-chan struct{}, longest time.Duration) (received bool) {
	if deadline, has := ctx.Deadline(); has {
		longest = min(longest, time.Until(deadline))
	}
	w.Wait(longest, func() bool {
		select {
		case <-signal:
			received = true
		default:
		}
		return received || ctx.Err() != nil
	})
	return received
}

// Pause lets other threads run for so long, and perhaps a little longer.
func (w *World) Pause(length time.Duration) { w.Wait(length, func() bool { return false }) }

// Close runs all threads to their end, those of machines that are down too. It returns false if some never end.
func (w *World) Close() bool {
	for _, t := range w.threads {
		t.machine.Down = false
	}
	ended := w.Run(func() bool { return len(w.threads) == 0 })
	for _, t := range w.spare {
		t.stop()
	}
	return ended
}
