package audit

import (
	"cmp"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/tsalps/tsalps/controller/flink/rest"
)

// Health is how a job's checkpoints are doing.
type Health string

// The healths. Awaited is that of a young job that has had no checkpoint yet.
const (
	Healthy Health = "healthy"
	Awaited Health = "awaited"
	Slow    Health = "slow"
	Overdue Health = "overdue"
	Failing Health = "failing"
	Off     Health = "off"
)

// A checkpoint is overdue after overduePeriods of the time that one should take to come, and overdueSlack for Flink's caches.
const overduePeriods, overdueSlack = 3, 10 * time.Second

// Checkpoints is the audit of a job's checkpoints.
type Checkpoints struct {
	Health Health `json:"health"`
	// Detail is a phrase for a person.
	Detail    string  `json:"detail"`
	Interval  float64 `json:"interval_seconds"`
	Completed int     `json:"completed"`
	Failed    int     `json:"failed"`
	// Last is nil if none has completed.
	Last *Checkpoint `json:"last"`
}

// Checkpoint is one that has completed.
type Checkpoint struct {
	Age   float64 `json:"age_seconds"`
	Took  float64 `json:"seconds"`
	Bytes int64   `json:"bytes"`
}

func checkpointsOf(facts rest.Facts) *Checkpoints {
	config, record, last := facts.CheckpointConfig, facts.Checkpoints, facts.Checkpoints.Latest
	config.Interval = facts.LongestInterval()
	c := &Checkpoints{Interval: config.Interval.Seconds(), Completed: record.Completed, Failed: record.Failed}
	age := max(facts.Job.Now.Sub(cmp.Or(last.Ended, facts.Job.Started.Time)), 0)
	if last.ID > 0 {
		c.Last = &Checkpoint{age.Seconds(), last.Took.Seconds(), last.Bytes}
	}
	usual := fmt.Sprintf("one every %v; the last took %v for %s", config.Interval, last.Took, humanize.IBytes(uint64(last.Bytes)))
	switch {
	case config.Interval == 0:
		c.Health, c.Detail = Off, "a restart loses the job's state"
	case record.Failing != "":
		c.Health, c.Detail = Failing, fmt.Sprintf("%d of %d failed, the last among them", record.Failed, record.Failed+record.Completed)
	case age > overduePeriods*(config.Interval+last.Took)+overdueSlack:
		c.Health = Overdue
		c.Detail = fmt.Sprintf("none has completed for %v, though one is due every %v", age.Round(time.Second), config.Interval)
	case c.Last == nil:
		c.Health, c.Detail = Awaited, fmt.Sprintf("one every %v; the first is yet to complete", config.Interval)
	case last.Took > config.Interval:
		c.Health, c.Detail = Slow, usual
	default:
		c.Health, c.Detail = Healthy, usual
	}
	if (c.Health == Slow || c.Health == Overdue) && !config.Unaligned {
		c.Detail += "; under backpressure, unaligned checkpoints are quicker"
	}
	return c
}
