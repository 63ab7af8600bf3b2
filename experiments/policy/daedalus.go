package policy

import (
	"math"
	"slices"
	"time"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler"
)

// DaedalusConfig is the configuration of Daedalus.
type DaedalusConfig struct {
	// Period is that of the loop, and Horizon how many periods ahead the load is forecast.
	Period  time.Duration
	Horizon int
	// After a rescale, capacity is not measured for WarmUp, nothing changes
	// for Rest, and for Patience nothing changes while the capacity is enough.
	WarmUp, Rest, Patience time.Duration
	// Recovery bounds the time to catch up after a rescale, which stops the job
	// for GrowDowntime or ShrinkDowntime and repeats the input of one Checkpoint interval.
	Recovery, GrowDowntime, ShrinkDowntime, Checkpoint time.Duration
}

// PublishedDaedalus returns the settings of Daedalus's repository.
func PublishedDaedalus() DaedalusConfig {
	return DaedalusConfig{
		Period: time.Minute, Horizon: 15, WarmUp: 2 * time.Minute, Rest: 3 * time.Minute, Patience: 10 * time.Minute,
		Recovery: 10 * time.Minute, GrowDowntime: 30 * time.Second, ShrinkDowntime: 15 * time.Second, Checkpoint: 10 * time.Second,
	}
}

// Daedalus is the policy of Pfister et al. (ICPE 2024). It takes the smallest size
// that carries the forecast load and would recover in time from the rescale. The
// original gives a whole job one size; here each stage has its own.
type Daedalus struct {
	config DaedalusConfig
	meter  meter
	stages []daedalusStage
	sizes  []int
}

type daedalusStage struct {
	load arima
	// ahead is the forecast for each of the next periods.
	ahead []float64
	// seen is the capacity of each size that has been measured, and perTask stands in for the others.
	seen    [pipeline.MaxParallelism + 1]float64
	perTask float64
}

// NewDaedalus returns a policy that has observed nothing.
func NewDaedalus(graph Graph, config DaedalusConfig) *Daedalus {
	d := &Daedalus{
		config: config, meter: newMeter(graph, config.Period),
		stages: make([]daedalusStage, len(graph)), sizes: make([]int, len(graph)),
	}
	for i := range d.stages {
		d.stages[i].ahead = make([]float64, config.Horizon)
	}
	return d
}

// Decide implements controller.Policy.
func (d *Daedalus) Decide(plan pipeline.Plan, observation *pipeline.Observation) scaler.Decision {
	if !d.meter.turn(plan, observation) {
		return scaler.Decision{}
	}
	for i, latest := range d.meter.stages {
		stage, tasks := &d.stages[i], plan.Stages[i].Parallelism
		stage.load.add(latest.offered)
		if latest.worked() && d.meter.settled() > d.config.WarmUp {
			stage.measure(latest, tasks)
		}
		if d.sizes[i] = tasks; stage.perTask > 0 && d.meter.settled() >= d.config.Rest {
			d.sizes[i] = d.size(i, tasks)
		}
	}
	decision := resize(plan, d.sizes, "the smallest size that carries the forecast and recovers in time")
	if decision.Action != scaler.Keep {
		d.meter.changed = d.meter.now
	}
	return decision
}

func (d *Daedalus) size(index, current int) int {
	stage, latest, bounds := &d.stages[index], d.meter.stages[index], d.meter.graph[index]
	stage.load.forecast(stage.ahead)
	if d.meter.settled() < d.config.Patience && stage.capacity(current) > max(latest.offered, stage.ahead[0]) {
		return current
	}
	peak := slices.Max(stage.ahead)
	for tasks := bounds.Min; tasks < bounds.Max; tasks++ {
		capacity, downtime := stage.capacity(tasks), d.config.GrowDowntime
		if tasks < current {
			downtime = d.config.ShrinkDowntime
		}
		tooSmall := capacity <= latest.offered || tasks != current && capacity <= peak
		if tooSmall || tasks < current && latest.lag > stage.capacity(current) {
			continue
		}
		backlog := latest.offered*d.config.Checkpoint.Seconds() + latest.lag
		if recoveryTime(capacity, backlog, downtime.Seconds(), stage.ahead, d.config.Period.Seconds()) <= d.config.Recovery.Seconds() {
			return tasks
		}
	}
	return bounds.Max
}

// measure reads off what each task would do if all gained the load that fills the busiest. The original
// fits a line to throughput and processor use; with busy time in its place, that line goes through zero.
func (s *daedalusStage) measure(r reading, tasks int) {
	capacity := r.done / r.busy * (r.busy + float64(tasks)*max(1-r.hottest, 0))
	if s.perTask = capacity / float64(tasks); s.seen[tasks] > 0 {
		capacity = (capacity + s.seen[tasks]) / 2
	}
	s.seen[tasks] = capacity
}

func (s *daedalusStage) capacity(tasks int) float64 {
	if s.seen[tasks] > 0 {
		return s.seen[tasks]
	}
	return s.perTask * float64(tasks)
}

// recoveryTime returns the seconds until a backlog, and what arrives during a downtime, have been worked
// off. The last of the rates ahead holds for ever. If the load passes the capacity first, there is no recovery.
func recoveryTime(capacity, backlog, downtime float64, ahead []float64, period float64) float64 {
	for i, rate := range ahead {
		from, to := float64(i)*period, float64(i+1)*period
		if i == len(ahead)-1 {
			to = math.Inf(1)
		}
		resumed := min(max(downtime, from), to)
		backlog += rate * (resumed - from)
		if rate >= capacity {
			break
		}
		if end := resumed + backlog/(capacity-rate); resumed < to && end <= to {
			return end
		}
		backlog -= (capacity - rate) * (to - resumed)
	}
	return math.Inf(1)
}

// DefaultDaedalus is the recipe of PublishedDaedalus.
func DefaultDaedalus(day Day) Recipe {
	config := PublishedDaedalus()
	config.Period = day.Scale(config.Period)
	// These are compared with one another, so they keep their proportions however short they get.
	for _, span := range []*time.Duration{
		&config.WarmUp, &config.Rest, &config.Patience,
		&config.Recovery, &config.GrowDowntime, &config.ShrinkDowntime, &config.Checkpoint,
	} {
		*span = day.exactly(*span)
	}
	return Recipe{config.Period, func(graph Graph) controller.Policy { return NewDaedalus(graph, config) }}
}
