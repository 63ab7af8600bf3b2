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
	Name         string                `json:"name"`
	Steps        []string              `json:"steps"`
	Kinds        []string              `json:"kinds" doc:"That of each step, such as filter"`
	Inputs       []Input               `json:"inputs" doc:"Its edges in the graph; a source has none"`
	Parallelism  int                   `json:"parallelism"`
	Min          int                   `json:"min" doc:"The fewest tasks that it may be given"`
	Max          int                   `json:"max" doc:"The most tasks that it may be given"`
	Wanted       int                   `json:"wanted" doc:"More than its parallelism while slots are lacking"`
	Advised      int                   `json:"advised,omitempty" doc:"The size that advice or a freeze holds back"`
	Floor        int                   `json:"floor,omitempty" doc:"The floor on its tasks that is in force"`
	Limit        scaler.Limit          `json:"limit,omitempty" doc:"What keeps it from meeting its demand"`
	Pinned       bool                  `json:"pinned"`
	PinnedUntil  time.Time             `json:"pinned_until,omitzero"`
	Watermark    *pipeline.Watermark   `json:"watermark,omitempty"`
	Partitioning pipeline.Partitioning `json:"partitioning"`
	// Work has the rate of all its tasks together and the mean of their shares.
	Work
	Hottest    float64      `json:"hottest" doc:"The busy share of its busiest task"`
	Bottleneck bool         `json:"bottleneck" doc:"It has the busiest task of all, which is at least half busy"`
	Keys       *Keys        `json:"keys,omitempty" doc:"Set where they are sampled; as last seen if it has stopped"`
	Tasks      []TaskStatus `json:"tasks" doc:"Empty unless the pipeline holds slots"`
}

// Work is what was done in the last second.
type Work struct {
	Rate    float64 `json:"rate" doc:"The records of input that were finished per second"`
	Busy    float64 `json:"busy" doc:"The share of the time that was spent working"`
	Blocked float64 `json:"blocked" doc:"The share that was spent waiting for room downstream"`
}

// Input is what a stage is sent by another, after any combiner.
type Input struct {
	Stage string  `json:"stage"`
	Rate  float64 `json:"rate" doc:"Records per second"`
}

// Keys is how a stage's records spread over its keys and its tasks.
type Keys struct {
	Hot    []HotKey  `json:"hot" doc:"The commonest first"`
	Hashed []float64 `json:"hashed" doc:"The share of the records that each task would get under plain hashing"`
	Actual []float64 `json:"actual" doc:"The share that each task gets"`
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
	Key      string  `json:"key" doc:"The user's text"`
	Share    float64 `json:"share" doc:"Its part of the records, from 0 to 1"`
	Replicas int     `json:"replicas" doc:"How many tasks take its records"`
}

// TaskStatus is where one task runs, and what it does.
type TaskStatus struct {
	ID        string `json:"id"`
	Worker    string `json:"worker" doc:"Empty in a lone run and on Flink"`
	StateRows int64  `json:"state_rows" doc:"How many keys and windows it holds"`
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
