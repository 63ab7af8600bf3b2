// Package placement is Nirvana: it decides which worker runs each task of one pipeline.
//
// Each task is a player that takes the worker where it adds least to a common
// cost of processing, transfer, recovery and moving state. That cost is thereby an
// exact potential: every move lowers it, so the game ends, and then no single move helps.
//
// A controller keeps one Measurements for each pipeline, feeds it every Observation, and calls
//
//	problem := measurements.Problem(spec, current, wanted, workers)
//	result, err := placement.Place(problem)
//	plan := result.Assign(wanted)
//
// The package reads no clock, does no I/O and gives the same result for the same problem.
package placement

import (
	"fmt"
	"slices"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler/recovery"
)

// Problem is one pipeline to place. Any measurement may be left at zero, which means unknown.
type Problem struct {
	// Workers are those that are alive.
	Workers []Worker
	// Stages are ordered so that each comes after those that it reads. The first task of the first is the lead.
	Stages []Stage
	Pins   []Pin
	// Spread deals each stage evenly over the workers, and frees none.
	Spread bool
	// Slots, unless 0, is the most tasks that share a worker. It gives way to pins, and where the workers are too few.
	Slots int
	// Costs overrides the measurements.
	Costs Costs
	// Outage is what Chiron has learnt of how long a failure stops the pipeline.
	Outage recovery.Pace
}

// Worker is a worker as one pipeline finds it.
type Worker struct {
	// A worker with no Rack is a rack of its own. All that have no Zone share one.
	Name, Zone, Rack string
	// Slots is how many this pipeline may use, with those that it holds. Taken is how many other pipelines hold.
	Slots, Taken int
	// Busy is how many of its Cores other pipelines keep busy.
	Cores int
	Busy  float64
	// Speed is 2 for a worker that computes twice as fast as the usual one.
	Speed float64
	// Delay is what its own link adds to each message, one way.
	Delay time.Duration
	// Draining workers are left empty.
	Draining bool
}

// Stage is what a stage needs.
type Stage struct {
	Name string
	// Steps names its steps, for Costs.
	Steps []string
	Tasks int
	// Current names the worker that each task has now. It may be of any length, and name workers that are gone.
	Current []string
	// Rate is in records a second, over all its tasks.
	Rate float64
	// Seconds is what a record takes at a Speed of 1, and Waiting the fraction of that which needs no processor.
	Seconds, Waiting float64
	StateRows        float64
	Inputs           []Edge
	// Reads and Writes say that it exchanges LeadBytes a second with the lead, which has the sources and sinks.
	Reads, Writes bool
	LeadBytes     float64
}

// Edge is the flow into a stage from the one at position From, in Bytes a second.
type Edge struct {
	From  int
	Bytes float64
}

// Pin holds a task on a worker, whatever that costs. It has no effect if the task
// does not exist, or the worker is gone, draining or full of pins.
type Pin struct {
	Stage  string `json:"stage"`
	Task   int    `json:"task"`
	Worker string `json:"worker"`
}

// Result is a placement.
type Result struct {
	// Workers names the worker of each task of each stage.
	Workers [][]string
}

// Assign returns a copy of plan with the workers of r.
func (r Result) Assign(plan pipeline.Plan) pipeline.Plan {
	plan.Stages = slices.Clone(plan.Stages)
	for i := range plan.Stages {
		plan.Stages[i].Workers = r.Workers[i]
	}
	return plan
}

// Level is the size of a failure domain.
type Level string

// The levels.
const (
	WorkerLevel Level = "worker"
	RackLevel   Level = "rack"
	ZoneLevel   Level = "zone"
)

// Domain is a worker, rack or zone: what can fail as one. Zone tells racks of the same name apart.
type Domain struct {
	Level      Level
	Zone, Name string
}

// CapacityError says that there are more tasks than slots.
type CapacityError struct{ Tasks, Slots int }

func (e *CapacityError) Error() string {
	return fmt.Sprintf("the pipeline needs %d slots and the workers have %d for it; add a worker or ask for fewer tasks",
		e.Tasks, e.Slots)
}
