// Package threads is how jobs and leaders start goroutines and wait.
//
// Barriers, commits and reconcilers are plain blocking code. They block only through a Scheduler,
// so that package seeded can run the same code one step at a time, in an order that a seed fixes.
package threads

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tsalps/tsalps/pipeline/sleep"
)

// Scheduler decides what runs when.
type Scheduler interface {
	// Go starts work beside the caller.
	Go(work func())
	// Each does count pieces of work, at most limit at once, and returns the first error. That also ends the others' ctx.
	Each(ctx context.Context, count, limit int, work func(ctx context.Context, piece int) error) error
	// Receive waits for a signal, which has a buffer, gets closed or is nil. It returns false if ctx ends first.
	Receive(ctx context.Context, signal <-chan struct{}) bool
	// Await waits on changed, whose lock the caller holds, until ready or the end of ctx.
	Await(ctx context.Context, changed *sync.Cond, ready func() bool)
	// NewMutex returns one that may be held while waiting for something else.
	NewMutex() sync.Locker
	// Sleep returns the error of a ctx that ends sooner.
	Sleep(ctx context.Context, length time.Duration) error
}

// Runtime leaves it all to Go's own scheduler.
type Runtime struct{}

// Go implements Scheduler.
func (Runtime) Go(work func()) { go work() }

// Each implements Scheduler.
func (Runtime) Each(ctx context.Context, count, limit int, work func(context.Context, int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(limit)
	for piece := range count {
		group.Go(func() error { return work(ctx, piece) })
	}
	return group.Wait()
}

// Receive implements Scheduler.
func (Runtime) Receive(ctx context.Context, signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	case <-ctx.Done():
		return false
	}
}

// Await implements Scheduler.
func (Runtime) Await(ctx context.Context, changed *sync.Cond, ready func() bool) {
	lock := changed.L
	defer context.AfterFunc(ctx, func() {
		lock.Lock()
		defer lock.Unlock()
		changed.Broadcast()
	})()
	for !ready() && ctx.Err() == nil {
		changed.Wait()
	}
}

// NewMutex implements Scheduler.
func (Runtime) NewMutex() sync.Locker { return new(sync.Mutex) }

// Sleep implements Scheduler.
func (Runtime) Sleep(ctx context.Context, length time.Duration) error { return sleep.For(ctx, length) }
