package view

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler"
)

// bottleneckFrom is how busy a stage's hottest task must be for the stage to be called a bottleneck.
const bottleneckFrom = 0.5

// StageStatus is how one stage runs.
type StageStatus struct {
	Name  string   `json:"name"`
	Steps []string `json:"steps"`
	// Kinds has that of each step, such as "filter".
	Kinds []string `json:"kinds"`
	// Inputs are its edges in the graph. A source has none.
	Inputs      []Input `json:"inputs"`
	Parallelism int     `json:"parallelism"`
	// Min and Max bound the sizes that it may be given.
	Min int `json:"min"`
	Max int `json:"max"`
	// Wanted is more than Parallelism while slots are lacking.
	Wanted int `json:"wanted"`
	// Advised is the size that the controller would choose now, while advice or a freeze keeps it from a change.
	Advised int `json:"advised,omitempty"`
	// Floor is the one in force, and Limit what keeps the stage from meeting its demand.
	Floor        int                   `json:"floor,omitempty"`
	Limit        scaler.Limit          `json:"limit,omitempty"`
	Pinned       bool                  `json:"pinned"`
	PinnedUntil  time.Time             `json:"pinned_until,omitzero"`
	Watermark    *pipeline.Watermark   `json:"watermark,omitempty"`
	Partitioning pipeline.Partitioning `json:"partitioning"`
	// Work has the rate of all its tasks together and the mean of their shares. Hottest is the busy share of the busiest.
	Work
	Hottest float64 `json:"hottest"`
	// Bottleneck marks the stage with the busiest task of all, if that is at least half busy.
	Bottleneck bool `json:"bottleneck"`
	// Keys is set for a keyed stage whose engine samples them. It is as last seen if the pipeline no longer runs.
	Keys *Keys `json:"keys,omitempty"`
	// Tasks is empty unless the pipeline holds slots.
	Tasks []TaskStatus `json:"tasks"`
}

// Work is what was done in the last second.
type Work struct {
	// Rate is the input that was finished.
	Rate float64 `json:"rate"`
	// Busy is the share of the time that was spent working, and Blocked that spent waiting for room downstream.
	Busy    float64 `json:"busy"`
	Blocked float64 `json:"blocked"`
}

// Input is what a stage is sent by another, after any combiner.
type Input struct {
	Stage string  `json:"stage"`
	Rate  float64 `json:"rate"`
}

// Keys is how a stage's records spread over its keys and its tasks.
type Keys struct {
	// Hot has the commonest first.
	Hot []HotKey `json:"hot"`
	// Hashed has the share of the records that each task would get under plain hashing, and Actual the share that it gets.
	Hashed []float64 `json:"hashed"`
	Actual []float64 `json:"actual"`
}

// unsplit gives each key one replica. Under hashing, a key that was seen at two tasks has only moved.
func (k Keys) unsplit() *Keys {
	k.Hot = slices.Clone(k.Hot)
	for i := range k.Hot {
		k.Hot[i].Replicas = 1
	}
	return &k
}

// HotKey is a key with a large share of a stage's records.
type HotKey struct {
	// Key is the user's text.
	Key   string  `json:"key"`
	Share float64 `json:"share"`
	// Replicas counts the tasks that take its records.
	Replicas int `json:"replicas"`
}

// TaskStatus is where one task runs, and what it does.
type TaskStatus struct {
	ID string `json:"id"`
	// Worker is empty in a lone run and on Flink.
	Worker string `json:"worker"`
	// StateRows is the number of keys and windows that it holds.
	StateRows int64 `json:"state_rows"`
	Work
}

// TaskID is how users name a task.
func TaskID(stage string, task int) string { return fmt.Sprintf("%s/%d", stage, task) }

// planned reports whether the plan is of the spec's stages, which on Flink are not known from the start.
func (p *Picture) planned() bool { return len(p.Record.Plan.Stages) == len(p.Spec.Stages) }

func (p *Picture) stages() []StageStatus {
	if !p.planned() {
		return []StageStatus{}
	}
	stages, busiest := make([]StageStatus, len(p.Spec.Stages)), 0
	for i := range stages {
		if stages[i] = p.stage(i); stages[i].Hottest > stages[busiest].Hottest {
			busiest = i
		}
	}
	if len(stages) > 0 {
		stages[busiest].Bottleneck = stages[busiest].Hottest >= bottleneckFrom
	}
	return stages
}

func (p *Picture) stage(i int) StageStatus {
	plan, specified := p.Record.Plan.Stages[i], p.Spec.Stages[i]
	reading := p.Readings.Stages[plan.Name]
	if !p.current() {
		reading = StageReading{Keys: reading.Keys}
	}
	stage := outline(specified)
	stage.Name, stage.Partitioning, stage.Parallelism, stage.Wanted = plan.Name, plan.Partitioning, plan.Parallelism, p.Wanted(i)
	stage.Floor, stage.Limit = specified.Floor(p.At, p.At), p.sizing(plan.Name).Limit
	stage.Pinned, stage.PinnedUntil = p.Record.Pins[plan.Name] > 0, p.Record.PinsUntil[plan.Name]
	stage.Watermark, stage.Work, stage.Hottest, stage.Keys = reading.Watermark, reading.Work, reading.Hottest, reading.Keys
	for edge := range stage.Inputs {
		stage.Inputs[edge].Rate = at(reading.Received, edge)
	}
	if stage.Keys != nil && plan.Partitioning != pipeline.TSA {
		stage.Keys = stage.Keys.unsplit()
	}
	if !p.holdsSlots() {
		stage.Parallelism = stage.Wanted
		return stage
	}
	if p.current() {
		stage.Advised = p.Advised[plan.Name]
	}
	for number := range plan.Parallelism {
		task := at(reading.Tasks, number)
		stage.Tasks = append(stage.Tasks, TaskStatus{TaskID(plan.Name, number), at(plan.Workers, number), task.State.Rows, task.Work})
	}
	return stage
}

// outline returns what a pipeline's file says of a stage.
func outline(specified *pipeline.Stage) StageStatus {
	stage := StageStatus{
		Name: specified.Name, Min: specified.Parallelism.Min, Max: specified.Parallelism.Max, Inputs: []Input{}, Tasks: []TaskStatus{},
	}
	for _, step := range specified.Steps {
		stage.Steps, stage.Kinds = append(stage.Steps, step.Name), append(stage.Kinds, step.Operation.Kind())
	}
	for _, from := range specified.From {
		stage.Inputs = append(stage.Inputs, Input{Stage: from.Name})
	}
	return stage
}

// at returns zero past the end, since a plan may be ahead of what has been measured.
func at[T any](values []T, i int) (value T) {
	if i < len(values) {
		return values[i]
	}
	return value
}

// sizing returns what ALPS says of a stage, which is nothing until it has seen it at work.
func (p *Picture) sizing(stage string) scaler.Sizing {
	for _, sizing := range p.standing().Numbers.Stages {
		if sizing.Stage == stage {
			return sizing
		}
	}
	return scaler.Sizing{}
}

// Wanted returns the size that a stage would have if there were the slots.
func (p *Picture) Wanted(stage int) int {
	plan, specified := &p.Record.Plan.Stages[stage], p.Spec.Stages[stage]
	wanted := max(plan.Parallelism, p.Record.Owed[plan.Name], p.Spec.Sizes(specified).Min)
	if !p.handsOff() {
		wanted = max(wanted, p.sizing(plan.Name).Wanted)
	}
	return cmp.Or(p.Record.Pins[plan.Name], wanted)
}
