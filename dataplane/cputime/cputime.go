// Package cputime measures the processor time of single pieces of work, by the clock of their thread.
package cputime

import (
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tsalps/tsalps/pipeline"
)

// An observation's probe ends after probeTime of work, or probeMails messages.
const probeTime, probeMails = 2 * time.Millisecond, 4

// Probe measures the processor time of a stage's first messages after each observation.
// The process's own count cannot tell which of its stages compute and which wait.
type Probe struct {
	mails     atomic.Int32
	busy, cpu atomic.Int64
}

// Begin returns the thread's processor time, or 0 if this message is not probed.
// A probed goroutine keeps its thread to itself until End.
func (p *Probe) Begin() time.Duration {
	if p.mails.Load() >= probeMails || p.busy.Load() >= int64(probeTime) {
		return 0
	}
	p.mails.Add(1)
	runtime.LockOSThread()
	return threadTime()
}

// End takes the time that the message waited by design. Time on the clock would also hold the wait for
// a core that another process has, which more tasks cannot overlap.
func (p *Probe) End(began, waited time.Duration) {
	if began != 0 {
		cpu := threadTime() - began
		p.cpu.Add(int64(cpu))
		p.busy.Add(int64(cpu + waited))
		runtime.UnlockOSThread()
	}
}

// Collect returns what was measured, and starts anew.
func (p *Probe) Collect() pipeline.Probe {
	defer p.mails.Store(0)
	return pipeline.Probe{Busy: time.Duration(p.busy.Swap(0)), CPU: time.Duration(p.cpu.Swap(0))}
}

// Of returns how much processor time some work takes, in the goroutine that calls.
func Of(work func()) time.Duration {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	began := threadTime()
	work()
	return threadTime() - began
}

// threadTime is never 0.
func threadTime() time.Duration {
	var used unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &used) // It fails only on bad arguments.
	return time.Duration(used.Nano() + 1)
}
