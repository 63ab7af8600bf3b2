package profile

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/tsalps/tsalps/experiments/simulator"
	"github.com/tsalps/tsalps/pipeline"
)

// PlainCost is what a record is taken to cost in a stage that has no `cost` and has not been measured.
const PlainCost = time.Microsecond

// Declared returns what the file alone says: its costs, one record out for each one in, and even keys.
func Declared(spec *pipeline.Spec) simulator.World {
	world := simulator.World{Spec: spec}
	for _, stage := range spec.Stages {
		cost := cmp.Or(stage.Steps[0].Cost, PlainCost).Seconds()
		if broadcast, is := stage.Steps[0].Operation.(*pipeline.Broadcast); is {
			cost *= float64(broadcast.Parts)
		}
		world.Stages = append(world.Stages, simulator.Stage{Cost: cost, FanOut: 1})
	}
	return world
}

// tallies has what each stage did in a measured run.
type tallies []tally

type tally struct {
	records  float64
	busy     time.Duration
	received []float64
	// groups counts the sampled keys by key group.
	groups  [pipeline.KeyGroups]float64
	sampled float64
}

func (t tallies) add(observation *pipeline.Observation) {
	for i, observed := range observation.Stages {
		stage := &t[i]
		for _, task := range observed.Tasks {
			stage.records, stage.busy = stage.records+float64(task.Records), stage.busy+task.Busy+task.Upkeep
		}
		if stage.received == nil {
			stage.received = make([]float64, len(observed.Received))
		}
		for input, records := range observed.Received {
			stage.received[input] += float64(records)
		}
		if observed.Keys != nil {
			for _, group := range observed.Keys.Sample {
				stage.groups[group]++
				stage.sampled++
			}
		}
	}
}

func (t tallies) world(spec *pipeline.Spec) simulator.World {
	world := Declared(spec)
	for i := range world.Stages {
		world.Stages[i].FanOut = 0
	}
	t.eachEdge(spec, func(from, _ int, fanOut float64) { world.Stages[from].FanOut = max(world.Stages[from].FanOut, fanOut) })
	// The simulator gives all the edges of a stage its widest fan-out, so a narrower one is made up for in the cost.
	simulated, flows := world.Flows(), world.Flows()
	for i, stage := range spec.Stages {
		if len(stage.From) > 0 {
			flows[i] = 0
		}
	}
	t.eachEdge(spec, func(from, to int, fanOut float64) { flows[to] += flows[from] * fanOut })
	for i := range t {
		if stage := &t[i]; stage.records > 0 && flows[i] > 0 {
			cost := spec.Stages[i].Steps[0].Cost.Seconds() + stage.busy.Seconds()/stage.records
			world.Stages[i].Cost, world.Stages[i].Keys = cost*flows[i]/simulated[i], stage.keys()
		}
	}
	return world
}

// eachEdge visits the edges in the order of the stages that they lead to.
func (t tallies) eachEdge(spec *pipeline.Spec, visit func(from, to int, fanOut float64)) {
	for to, stage := range spec.Stages {
		for input, sender := range stage.From {
			from := slices.Index(spec.Stages, sender)
			visit(from, to, t[to].received[input]/max(t[from].records, 1))
		}
	}
}

// keys takes each key group that stands out by more than chance for one hot key.
func (t *tally) keys() (keys simulator.Keys) {
	const deviations = 5
	even := t.sampled / pipeline.KeyGroups
	for _, count := range &t.groups {
		if count > even+deviations*math.Sqrt(even+1) {
			keys.Hot = append(keys.Hot, count/t.sampled)
		}
	}
	slices.Sort(keys.Hot)
	slices.Reverse(keys.Hot)
	return keys
}
