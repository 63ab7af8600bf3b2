package policy

import (
	"time"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler"
)

// leastShed is how many tasks some stage must be able to give up before DS2 shrinks.
const leastShed = 2

// DS2Config is the configuration of DS2.
type DS2Config struct {
	Interval time.Duration
	// WarmUp is how many intervals are ignored after a rescale, and Activation how many in a row must ask for the next.
	WarmUp, Activation int
	// Headroom makes it ask for 1+Headroom times the tasks that it computes.
	Headroom float64
}

// PublishedDS2 returns the sample configuration of DS2's repository.
func PublishedDS2() DS2Config { return DS2Config{Interval: 10 * time.Second, WarmUp: 2, Activation: 1} }

// DS2 is the policy of Kalavri et al. (OSDI 2018). It divides the rate that is
// offered to each stage by the rate at which one task works while it is busy,
// and takes tasks to be equally loaded. The original leaves sources alone; here
// a source's stage holds other steps too, so it is sized like the rest.
type DS2 struct {
	config DS2Config
	meter  meter
	sizes  []int
	// content is the last time at which it wanted no change, or was warming up.
	content time.Duration
}

// NewDS2 returns a policy that has observed nothing.
func NewDS2(graph Graph, config DS2Config) *DS2 {
	return &DS2{config: config, meter: newMeter(graph, config.Interval), sizes: make([]int, len(graph))}
}

// Decide implements controller.Policy.
func (d *DS2) Decide(plan pipeline.Plan, observation *pipeline.Observation) scaler.Decision {
	if !d.meter.turn(plan, observation) {
		return scaler.Decision{}
	}
	wanted := false
	for i, stage := range d.meter.stages {
		tasks := plan.Stages[i].Parallelism
		if d.sizes[i] = tasks; stage.worked() {
			d.sizes[i] = d.meter.graph[i].fit(stage.offered / (stage.done / stage.busy) * (1 + d.config.Headroom))
		}
		wanted = wanted || d.sizes[i] > tasks || d.sizes[i] <= tasks-leastShed
	}
	if !wanted || d.intervals(d.meter.settled()) <= d.config.WarmUp {
		d.content = d.meter.now
	}
	if d.intervals(d.meter.now-d.content) < d.config.Activation {
		return scaler.Decision{}
	}
	d.content, d.meter.changed = d.meter.now, d.meter.now
	return resize(plan, d.sizes, "offered rate over true processing rate")
}

func (d *DS2) intervals(span time.Duration) int {
	return int((span + d.config.Interval/2) / d.config.Interval)
}

// DefaultDS2 is the recipe of PublishedDS2.
func DefaultDS2(day Day) Recipe {
	config := PublishedDS2()
	config.Interval = day.Scale(config.Interval)
	return Recipe{config.Interval, func(graph Graph) controller.Policy { return NewDS2(graph, config) }}
}
