package policy

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tsalps/tsalps/partitioner"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler"
)

// leastShed is how many tasks some stage must be able to give up before DS2 shrinks.
const leastShed = 2

// DS2 is the policy of Kalavri et al. (OSDI 2018). It divides the rate that is
// offered to each stage by the rate at which one task works while it is busy.
// It takes tasks to be equally loaded, and never scales a source.
type DS2 struct {
	spec     *pipeline.Spec
	interval time.Duration
	headroom float64
	// elapsed and stages sum up the observations since the last evaluation.
	elapsed time.Duration
	stages  []ds2Stage
}

type ds2Stage struct {
	tasks []pipeline.TaskObservation
	// arrived is what a source was offered, and sent what the stage sent along each edge that leaves it.
	arrived, sent float64
	edges         int
}

// NewDS2 returns a policy that evaluates once an interval and asks for
// 1+headroom times the tasks that it computes. It has no warm-up after a
// rescale, since the engine's rescales need none.
func NewDS2(spec *pipeline.Spec, interval time.Duration, headroom float64) *DS2 {
	return &DS2{spec: spec, interval: interval, headroom: headroom, stages: make([]ds2Stage, len(spec.Stages))}
}

// Decide implements controller.Policy.
func (d *DS2) Decide(plan pipeline.Plan, observation *pipeline.Observation) scaler.Decision {
	d.add(observation)
	if d.elapsed < d.interval {
		return scaler.Decision{}
	}
	sizes := d.sizes(plan)
	d.elapsed = 0
	clear(d.stages)

	decision := scaler.Decision{Stages: slices.Clone(plan.Stages)}
	var changes []string
	for i, stage := range plan.Stages {
		switch {
		case sizes[i] == stage.Parallelism:
			continue
		case sizes[i] > stage.Parallelism:
			decision.Action = scaler.Grow
		case sizes[i] <= stage.Parallelism-leastShed && decision.Action != scaler.Grow:
			decision.Action = scaler.Shrink
		}
		if decision.Stages[i].Parallelism = sizes[i]; stage.Partitioning != pipeline.None {
			decision.Stages[i].Owners = partitioner.OwnersOf(stage).Resize(sizes[i])
		}
		changes = append(changes, fmt.Sprintf("%s %d → %d", stage.Name, stage.Parallelism, sizes[i]))
	}
	if decision.Action == scaler.Keep {
		return scaler.Decision{}
	}
	decision.Reason = strings.Join(changes, ", ") + ": offered rate over true processing rate"
	return decision
}

func (d *DS2) add(observation *pipeline.Observation) {
	d.elapsed += observation.Interval
	for i := range d.stages {
		d.stages[i].edges = 0
	}
	for i, observed := range observation.Stages {
		stage := &d.stages[i]
		if len(stage.tasks) != len(observed.Tasks) {
			stage.tasks = make([]pipeline.TaskObservation, len(observed.Tasks))
		}
		for t, task := range observed.Tasks {
			stage.tasks[t].Records += task.Records
			stage.tasks[t].Busy += task.Busy + task.Upkeep
		}
		if observed.Source != nil {
			stage.arrived += float64(observed.Source.Arrived)
		}
		for input, from := range d.spec.Stages[i].From {
			sender := &d.stages[slices.Index(d.spec.Stages, from)]
			sender.sent += float64(observed.Received[input])
			sender.edges++
		}
	}
}

// sizes makes DS2's one pass over the stages. A stage that did no work keeps its size.
func (d *DS2) sizes(plan pipeline.Plan) []int {
	sizes, output := make([]int, len(d.stages)), make([]float64, len(d.stages))
	for i, specified := range d.spec.Stages {
		stage := d.stages[i]
		input := stage.arrived / d.elapsed.Seconds()
		for _, from := range specified.From {
			input += output[slices.Index(d.spec.Stages, from)]
		}
		sizes[i] = plan.Stages[i].Parallelism
		records, trueRate := stage.work()
		if records == 0 {
			output[i] = input
			continue
		}
		output[i] = input * stage.sent / float64(max(stage.edges, 1)) / records
		if len(specified.From) > 0 {
			needed := math.Ceil(input / trueRate * (1 + d.headroom))
			sizes[i] = specified.Parallelism.Clamp(int(min(needed, pipeline.MaxParallelism)))
		}
	}
	return sizes
}

// work returns the records that the tasks finished, and the mean of their true processing rates.
func (s ds2Stage) work() (records, trueRate float64) {
	working := 0.0
	for _, task := range s.tasks {
		if task.Records > 0 && task.Busy > 0 {
			records += float64(task.Records)
			trueRate += float64(task.Records) / task.Busy.Seconds()
			working++
		}
	}
	return records, trueRate / max(working, 1)
}
