package speed

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// outputName is the file that holds the rows of the job that ran last.
const outputName = "rows.jsonl"

// timing is the median time and the highest peak of memory over a job's runs.
type timing struct {
	seconds   float64
	peakBytes int64
	messages  string
}

// time runs the jobs in turn, Runs times over, so that a noisy moment hits them all alike.
func (b *bench) time(ctx context.Context, jobs ...job) ([]timing, error) {
	timings, seconds := make([]timing, len(jobs)), make([][]float64, len(jobs))
	for range b.Runs {
		for i, job := range jobs {
			once, err := b.runOnce(ctx, job)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", job.name, err)
			}
			seconds[i] = append(seconds[i], once.seconds)
			timings[i] = timing{median(seconds[i]), max(timings[i].peakBytes, once.peakBytes), timings[i].messages + once.messages}
		}
	}
	return timings, nil
}

func (b *bench) runOnce(ctx context.Context, job job) (timing, error) {
	if err := os.WriteFile(b.path("speed.yaml"), job.file("", outputName), 0o600); err != nil {
		return timing{}, err
	}
	if err := errors.Join(os.RemoveAll(b.path(outputName)), os.RemoveAll(b.path("data"))); err != nil {
		return timing{}, err
	}
	process := exec.CommandContext(ctx, b.Program, "run", "speed.yaml")
	if process.Dir = b.dir; job.checkpoints {
		process.Args = append(process.Args, "--data", "data")
	}
	began := time.Now()
	messages, err := process.CombinedOutput()
	if err != nil {
		return timing{}, fmt.Errorf("%w: %s", err, messages)
	}
	measured := timing{time.Since(began).Seconds(), process.ProcessState.SysUsage().(*syscall.Rusage).Maxrss, string(messages)}
	if runtime.GOOS != "darwin" {
		measured.peakBytes *= 1024
	}
	return measured, nil
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
