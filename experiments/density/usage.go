package density

import (
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/procfs"
)

// usage is what a process takes of its machine.
type usage struct {
	// RSS is its resident memory in bytes, and Peak the most that it has had.
	RSS, Peak int64
	// Processor is the time of all its threads, in the kernel too.
	Processor time.Duration
}

func usageOf(pid int) (usage, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return usage{}, fmt.Errorf("the process has ended, or this system has no /proc: %w", err)
	}
	memory, memoryErr := process.NewStatus()
	times, timesErr := process.Stat()
	return usage{
		RSS: int64(memory.VmRSS), Peak: int64(memory.VmHWM), Processor: time.Duration(times.CPUTime() * float64(time.Second)),
	}, errors.Join(memoryErr, timesErr)
}

func mebibytes(bytes int64) float64 { return float64(bytes) / (1 << 20) }
