package seeded

import (
	"context"
	"errors"
	"sync"
	"time"
)

// Machine is one life of a process. It implements threads.Scheduler.
type Machine struct {
	Name string
	// Down keeps its threads from having another turn.
	Down bool

	world       *World
	frozenUntil time.Duration
}

// NewMachine returns one with no threads.
func (w *World) NewMachine(name string) *Machine { return &Machine{Name: name, world: w} }

// Freeze keeps its threads from running for so long.
func (m *Machine) Freeze(length time.Duration) { m.frozenUntil = m.world.now + length }

// Go implements threads.Scheduler.
func (m *Machine) Go(work func()) { m.world.start(m, work) }

// Each implements threads.Scheduler.
func (m *Machine) Each(ctx context.Context, count, limit int, work func(context.Context, int) error) (first error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	busy := 0
	for piece := range count {
		m.until(func() bool { return busy < limit })
		busy++
		m.Go(func() {
			if err := work(ctx, piece); err != nil && first == nil {
				first = err
				cancel(err)
			}
			busy--
		})
	}
	m.until(func() bool { return busy == 0 })
	return first
}

// Receive implements threads.Scheduler.
func (m *Machine) Receive(ctx context.Context, signal <-chan struct{}) bool {
	w := m.world
	return w.WaitOn(ctx, signal, Forever) ||
		w.Lag > 0 && errors.Is(ctx.Err(), context.DeadlineExceeded) && w.WaitOn(context.Background(), signal, w.upTo(w.Lag))
}

// Await implements threads.Scheduler.
func (m *Machine) Await(ctx context.Context, changed *sync.Cond, ready func() bool) {
	changed.L.Unlock()
	defer changed.L.Lock()
	m.until(func() bool { return ready() || ctx.Err() != nil })
}

// NewMutex implements threads.Scheduler.
func (m *Machine) NewMutex() sync.Locker { return &mutex{machine: m} }

type mutex struct {
	machine *Machine
	held    bool
}

// Lock lets others run first, even if the mutex is free.
func (m *mutex) Lock() {
	m.machine.world.Pause(0)
	m.machine.until(func() bool { return !m.held })
	m.held = true
}

func (m *mutex) Unlock() { m.held = false }

// Sleep implements threads.Scheduler.
func (m *Machine) Sleep(ctx context.Context, length time.Duration) error {
	m.world.WaitOn(ctx, nil, length+m.world.upTo(m.world.Lag))
	return ctx.Err()
}

func (m *Machine) until(holds func() bool) {
	for !holds() {
		m.world.Wait(Forever, holds)
	}
}
