// Package progress words how far a run has come, and what scaling did in it, from
// the observations and decisions that any engine gives rise to. It reads no clock.
package progress

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/plural"
	"github.com/tsalps/tsalps/scaler"
)

const (
	// quietFor is how long a run has to last to show its progress.
	quietFor = time.Second
	// memory is about the time over which the rate is averaged.
	memory   = 3 * time.Second
	barWidth = 10
)

// Run is what has happened to one pipeline. Its zero value has seen nothing.
type Run struct {
	endless bool
	goal    time.Duration
	elapsed time.Duration

	read int64
	// waiting is the input left, if known says that every source can tell.
	waiting int64
	known   bool
	// records were read in seconds. Both fade with age.
	records, seconds float64
	// latency is the 99th percentile of the last whole second with records, and latencies those since timedAt.
	latency, timedAt time.Duration
	latencies        pipeline.Latencies

	firstTasks, mostTasks, tasks, changes int
}

// Observe takes each observation in turn, with the plan that it was made under.
func (c *Run) Observe(spec *pipeline.Spec, plan pipeline.Plan, observation *pipeline.Observation) {
	// The first count may include earlier attempts.
	if c.elapsed > 0 {
		kept := math.Exp(-observation.Interval.Seconds() / memory.Seconds())
		c.records = c.records*kept + float64(max(observation.Records.Read-c.read, 0))
		c.seconds = c.seconds*kept + observation.Interval.Seconds()
	}
	c.endless, c.goal, c.read = spec.Endless(), spec.Goals.Latency, observation.Records.Read
	c.elapsed, c.waiting, c.known = c.elapsed+observation.Interval, 0, true
	for i := range observation.Stages {
		if source := observation.Stages[i].Source; source != nil {
			c.waiting, c.known = c.waiting+source.Backlog, c.known && !source.Unknown
		}
	}
	if c.latencies.Merge(&observation.Latency); c.elapsed-c.timedAt >= time.Second && c.latencies.Count() > 0 {
		c.latency, c.timedAt, c.latencies = c.latencies.Quantile(0.99), c.elapsed, pipeline.Latencies{}
	}
	c.resize(plan.Stages)
}

// Decide takes a decision that is in force.
func (c *Run) Decide(decision scaler.Decision) {
	if decision.Resizes() {
		c.changes++
		c.resize(decision.Stages)
	}
}

func (c *Run) resize(stages []pipeline.StagePlan) {
	if c.tasks = pipeline.CountTasks(stages); c.firstTasks == 0 {
		c.firstTasks = c.tasks
	}
	c.mostTasks = max(c.mostTasks, c.tasks)
}

// Line says how the run is going, with what matters most first. It is empty while the run is young.
func (c *Run) Line() string {
	if c.elapsed < quietFor || c.seconds == 0 {
		return ""
	}
	rate := c.records / c.seconds
	parts := []string{display.PerSecond(rate)}
	switch {
	case c.endless:
		if c.latency > 0 {
			parts = append(parts, fmt.Sprintf("latency %s (goal %s)", display.Span(c.latency.Seconds()), display.Span(c.goal.Seconds())))
		}
	case c.known && c.read > 0:
		// It is rounded down, so that only the end is 100%.
		share := math.Floor(100*float64(c.read)/float64(c.read+c.waiting)) / 100
		parts = []string{display.Bar(share, barWidth) + " " + display.Percent(share), c.timeLeft(rate), parts[0]}
	}
	parts = append(parts, plural.Count(c.tasks, "task"), scaler.FormatCount(float64(c.read))+" read")
	return strings.Join(parts, ", ")
}

func (c *Run) timeLeft(rate float64) string {
	switch {
	case c.waiting == 0:
		return "finishing"
	case rate < 1/memory.Seconds():
		return "waiting"
	default:
		return display.Span(math.Ceil(float64(c.waiting)/rate)) + " left"
	}
}

// Scaling sums up the changes of plan. It is empty for a run that ended before it was observed.
func (c *Run) Scaling() string {
	switch {
	case c.firstTasks == 0:
		return ""
	case c.changes == 0:
		return "no change from " + plural.Count(c.tasks, "task")
	default:
		return fmt.Sprintf("%s; %s at first, %d at most, %d at the end",
			plural.Count(c.changes, "change"), plural.Count(c.firstTasks, "task"), c.mostTasks, c.tasks)
	}
}
