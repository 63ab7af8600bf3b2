package policy

import (
	"math"
	"slices"
	"time"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler"
)

// FlinkConfig is the configuration of Flink's autoscaler.
type FlinkConfig struct {
	// Target is the utilisation that a stage is sized for. Within Boundary of it there is no rescale.
	Target, Boundary float64
	// After a rescale, metrics are ignored for Stabilization and then gathered for a Window. Period is that of the loop.
	Period, Stabilization, Window time.Duration
	// A shrink waits for DownInterval, and takes at most the share DownFactor of the tasks.
	DownInterval time.Duration
	DownFactor   float64
	// CatchUp is the time in which to work off the lag, and what arrives during a Restart.
	CatchUp, Restart time.Duration
	// LagThreshold is the lag, in time, above which a rescale needs a stage that cannot catch up.
	LagThreshold time.Duration
	// KeyGroups is what the size of a keyed stage is aligned to, or 0.
	KeyGroups int
}

// PublishedFlink returns the defaults of the Flink Kubernetes operator, with the engine's key groups.
func PublishedFlink() FlinkConfig {
	return FlinkConfig{
		Target: 0.7, Boundary: 0.3, Period: 10 * time.Second, Stabilization: 5 * time.Minute, Window: 15 * time.Minute,
		DownInterval: time.Hour, DownFactor: 0.6, CatchUp: 30 * time.Minute, Restart: 5 * time.Minute,
		LagThreshold: 5 * time.Minute, KeyGroups: pipeline.KeyGroups,
	}
}

// Scaled returns the configuration with each of its times put through scale.
func (c FlinkConfig) Scaled(scale func(time.Duration) time.Duration) FlinkConfig {
	for _, span := range []*time.Duration{
		&c.Period, &c.Stabilization, &c.Window, &c.DownInterval, &c.CatchUp, &c.Restart, &c.LagThreshold,
	} {
		*span = scale(*span)
	}
	return c
}

// Flink is the autoscaler of the Flink Kubernetes operator. It is DS2 with a
// target utilisation, room to catch up, and the busiest task as the measure of a stage.
type Flink struct {
	config FlinkConfig
	meter  meter
	stages []flinkStage
	sizes  []int
}

type flinkStage struct {
	// window holds running totals, of which the one at start is the last before the window.
	window []flinkTotals
	start  int
	// shrinking is since when it has been asked to shrink without a break, or 0.
	shrinking time.Duration
	asked     recent
}

type flinkTotals struct{ seconds, offered, done, hottest float64 }

// NewFlink returns a policy that has observed nothing.
func NewFlink(graph Graph, config FlinkConfig) *Flink {
	return &Flink{
		config: config, meter: newMeter(graph, config.Period),
		stages: make([]flinkStage, len(graph)), sizes: make([]int, len(graph)),
	}
}

// Decide implements controller.Policy.
func (f *Flink) Decide(plan pipeline.Plan, observation *pipeline.Observation) scaler.Decision {
	if !f.meter.turn(plan, observation) || f.meter.settled() <= f.config.Stabilization {
		return scaler.Decision{}
	}
	lagging := false
	for i, latest := range f.meter.stages {
		f.stages[i].add(latest, f.config.Window.Seconds())
		lagging = lagging || latest.lag > latest.offered*f.config.LagThreshold.Seconds()
	}
	if f.meter.settled() < f.config.Stabilization+f.config.Window {
		return scaler.Decision{}
	}
	low, high := f.config.Target-f.config.Boundary, f.config.Target+f.config.Boundary
	if lagging {
		low, high = 0, 1
	}
	wanted := false
	for i, planned := range plan.Stages {
		offered, trueRate := f.stages[i].means()
		lag := f.meter.stages[i].lag
		factor := max(f.capacity(offered, lag, f.config.Target, f.config.Restart)/trueRate, 1-f.config.DownFactor)
		asked := f.align(f.meter.graph[i].fit(factor*float64(planned.Parallelism)), planned, f.meter.graph[i].Max)
		f.sizes[i] = f.stages[i].delayShrink(asked, planned.Parallelism, f.meter.now, f.config.DownInterval)
		outside := trueRate < f.capacity(offered, lag, high, 0) || trueRate > f.capacity(offered, lag, low, f.config.Restart)
		wanted = wanted || outside && f.sizes[i] != planned.Parallelism
	}
	if !wanted {
		return scaler.Decision{}
	}
	f.meter.changed = f.meter.now
	for i := range f.stages {
		f.stages[i] = flinkStage{window: f.stages[i].window[:0]}
	}
	return resize(plan, f.sizes, "utilisation is outside its band")
}

// capacity returns the rate that takes the load at a utilisation, and also catches up after a restart.
func (f *Flink) capacity(offered, lag, utilisation float64, restart time.Duration) float64 {
	if utilisation <= 0 {
		return math.Inf(1)
	}
	return math.Round(offered/min(utilisation, 1) + (lag+offered*restart.Seconds())/f.config.CatchUp.Seconds())
}

// align moves a size up to the next that deals the key groups evenly, or gives a task fewer of them.
func (f *Flink) align(asked int, planned pipeline.StagePlan, most int) int {
	groups := f.config.KeyGroups
	if groups == 0 || planned.Partitioning == pipeline.None {
		return asked
	}
	if asked <= planned.Parallelism {
		most = planned.Parallelism
	}
	for tasks := asked; tasks <= min(most, groups); tasks++ {
		if groups%tasks == 0 || groups/tasks < groups/asked {
			return tasks
		}
	}
	return asked
}

func (s *flinkStage) add(r reading, window float64) {
	if len(s.window) == 0 {
		s.window = append(s.window, flinkTotals{})
	}
	last := s.window[len(s.window)-1]
	last = flinkTotals{
		last.seconds + r.seconds, last.offered + r.offered*r.seconds, last.done + r.done*r.seconds, last.hottest + r.hottest*r.seconds,
	}
	for s.window = append(s.window, last); last.seconds-s.window[s.start+1].seconds >= window; {
		s.start++
	}
	if 2*s.start > len(s.window) {
		s.window, s.start = slices.Delete(s.window, 0, s.start), 0
	}
}

// means returns the rate offered in the window, and the rate at which the busiest task would be full.
func (s *flinkStage) means() (offered, trueRate float64) {
	first, last := s.window[s.start], s.window[len(s.window)-1]
	offered = (last.offered - first.offered) / (last.seconds - first.seconds)
	if last.done == first.done {
		return offered, math.Inf(1)
	}
	return offered, (last.done - first.done) / (last.hottest - first.hottest)
}

// delayShrink holds a shrink back until it has been asked for all through an interval, and then takes the mildest.
func (s *flinkStage) delayShrink(asked, tasks int, now, interval time.Duration) int {
	if asked >= tasks {
		s.shrinking, s.asked.peaks = 0, s.asked.peaks[:0]
		return asked
	}
	if s.shrinking == 0 {
		s.shrinking = now
	}
	if mildest := s.asked.largest(asked, now, interval); now-s.shrinking >= interval {
		return mildest
	}
	return tasks
}

// DefaultFlink is the recipe of PublishedFlink.
func DefaultFlink(day Day) Recipe {
	config := PublishedFlink().Scaled(day.Scale)
	return Recipe{config.Period, func(graph Graph) controller.Policy { return NewFlink(graph, config) }}
}
