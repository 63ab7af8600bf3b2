package controller

import (
	"sync/atomic"

	"github.com/tsalps/tsalps/pipeline/threads"
)

// Sleeper is a Watcher that need not be looked at while it has no input, since it tells when some comes.
type Sleeper interface {
	Watcher
	// Set returns a channel that is ready once there has been input since the call before.
	Set() <-chan struct{}
}

// Alarm makes a Watcher a Sleeper. It is safe for concurrent use.
type Alarm struct {
	rung  atomic.Bool
	rings chan struct{}
}

// NewAlarm returns one that is set.
func NewAlarm() *Alarm { return &Alarm{rings: make(chan struct{}, 1)} }

// Ring is told of input. It costs one atomic load, unless it is the first since Set.
func (a *Alarm) Ring() {
	if !a.rung.Load() && !a.rung.Swap(true) {
		threads.Wake(a.rings)
	}
}

// Set implements Sleeper.
func (a *Alarm) Set() <-chan struct{} {
	a.rung.Store(false)
	return a.rings
}
