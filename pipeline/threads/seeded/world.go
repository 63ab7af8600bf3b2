// Package seeded is a threads.Scheduler for simulations: machines, their threads and the connections between them.
//
// Threads are coroutines of the goroutine that calls Run, so only one runs at a time, and a seed
// decides which, and how late. A World has to live in a bubble of testing/synctest, whose clock it moves.
package seeded

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"testing/synctest"
	"time"
)

// Of the threads that could go on, one in brieflyLate first waits up to
// the world's jitter, and one in veryLate up to stallFactor times that.
const brieflyLate, veryLate, stallFactor = 6, 60, 30

// World runs the threads of some machines.
type World struct {
	// Steps counts how often a thread has had its turn.
	Steps int

	random *rand.Rand
	jitter time.Duration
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

	resume func() (struct{}, bool)
	yield  func(struct{}) bool
	stop   func()
}

// Forever is a wait that never runs out.
const Forever = time.Duration(1 << 62)

// NewWorld returns one in which messages and threads are commonly late by up to jitter.
func NewWorld(random *rand.Rand, jitter time.Duration) *World {
	return &World{random: random, jitter: jitter, began: time.Now()}
}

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
		if t.ready != nil && (t.due <= w.now || t.ready()) {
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
		return time.Duration(w.random.Int64N(int64(stallFactor * w.jitter)))
	case draw < veryLate/brieflyLate:
		return time.Duration(w.random.Int64N(int64(w.jitter)))
	default:
		return 0
	}
}

func (w *World) turn(t *thread) {
	w.Steps, w.current = w.Steps+1, t
	if t.resume(); t.work == nil {
		w.threads, w.spare = slices.DeleteFunc(w.threads, func(other *thread) bool { return other == t }), append(w.spare, t)
	}
}

func (w *World) start(on *Machine, work func()) {
	if len(w.spare) == 0 {
		t := new(thread)
		t.resume, t.stop = iter.Pull(func(yield func(struct{}) bool) {
			defer func() {
				if cause := recover(); cause != nil { // It goes on in the goroutine of Run, which has another stack.
					panic(fmt.Sprintf("%v, on %s at %v\n%s", cause, t.machine.Name, w.now, debug.Stack()))
				}
			}()
			for t.yield = yield; t.work != nil; yield(struct{}{}) {
				t.work()
				t.work = nil
			}
		})
		w.spare = append(w.spare, t)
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
