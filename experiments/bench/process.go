package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"
	"time"
)

// Output is the file that jobs write their rows to. It holds those of the job that ran last.
const Output = "rows.jsonl"

const jobFile = "job.yaml"

// Job is a pipeline to time.
type Job struct {
	Name string
	File []byte
	// Checkpoints has it run with --data.
	Checkpoints bool
}

// Timing is what a run took.
type Timing struct {
	Seconds, ProcessorSeconds float64
	PeakBytes                 int64
	Messages                  string
}

// Typical returns the run of median length, with the highest peak of memory and the messages of all.
func Typical(runs []Timing) Timing {
	var seconds []float64
	var all Timing
	for _, run := range runs {
		seconds = append(seconds, run.Seconds)
		all.PeakBytes, all.Messages = max(all.PeakBytes, run.PeakBytes), all.Messages+run.Messages
	}
	all.Seconds = Median(seconds)
	all.ProcessorSeconds = runs[slices.Index(seconds, all.Seconds)].ProcessorSeconds
	return all
}

// Median returns the middle value, or the greater of the two in the middle.
func Median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// Time returns the typical run of each job. They take turns, so that a noisy moment hits them all alike.
func (b *Bench) Time(ctx context.Context, jobs ...Job) ([]Timing, error) {
	timings, runs := make([]Timing, len(jobs)), make([][]Timing, len(jobs))
	for range b.Runs {
		for i, job := range jobs {
			once, err := b.Once(ctx, job)
			if err != nil {
				return nil, err
			}
			runs[i] = append(runs[i], once)
			timings[i] = Typical(runs[i])
		}
	}
	return timings, nil
}

// Once runs a job, and times it from the start of its process to the exit.
func (b *Bench) Once(ctx context.Context, job Job) (Timing, error) {
	const data = "data"
	err := errors.Join(os.WriteFile(b.Path(jobFile), job.File, 0o600), os.RemoveAll(b.Path(Output)), os.RemoveAll(b.Path(data)))
	if err != nil {
		return Timing{}, err
	}
	process := exec.CommandContext(ctx, b.Program, "run", jobFile)
	if process.Dir = b.Dir; job.Checkpoints {
		process.Args = append(process.Args, "--data", data)
	}
	// Linux starts a child's peak of memory at its parent's, so ours is lowered to what we hold now.
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
	began := time.Now()
	messages, err := process.CombinedOutput()
	if err != nil {
		return Timing{}, fmt.Errorf("%s: %w: %s", job.Name, err, messages)
	}
	ended := process.ProcessState
	measured := Timing{
		Seconds: time.Since(began).Seconds(), ProcessorSeconds: (ended.UserTime() + ended.SystemTime()).Seconds(),
		PeakBytes: ended.SysUsage().(*syscall.Rusage).Maxrss, Messages: string(messages),
	}
	if runtime.GOOS != "darwin" {
		measured.PeakBytes *= 1024
	}
	return measured, nil
}
