package rig

import (
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/procfs"
)

// Usage is what a process takes of its machine.
type Usage struct {
	// RSS is its resident memory in bytes, and Peak the most that it has had.
	RSS, Peak int64
	// Processor is the time of all its threads, in the kernel too.
	Processor time.Duration
}

// UsageOf returns that of a process so far.
func UsageOf(pid int) (Usage, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return Usage{}, fmt.Errorf("the process has ended, or this system has no /proc: %w", err)
	}
	memory, memoryErr := process.NewStatus()
	times, timesErr := process.Stat()
	return Usage{
		RSS: int64(memory.VmRSS), Peak: int64(memory.VmHWM), Processor: time.Duration(times.CPUTime() * float64(time.Second)),
	}, errors.Join(memoryErr, timesErr)
}

// Usage returns that of its latest start.
func (p *Process) Usage() (Usage, error) { return UsageOf(p.PID()) }

// Cores returns how many it kept busy while something was done.
func (p *Process) Cores(during func() error) (float64, error) {
	before, beforeErr := p.Usage()
	began, err := time.Now(), during()
	after, afterErr := p.Usage()
	return (after.Processor - before.Processor).Seconds() / time.Since(began).Seconds(), errors.Join(err, beforeErr, afterErr)
}
