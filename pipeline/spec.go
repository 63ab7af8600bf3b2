// Package pipeline holds the words that every other package shares: the Spec
// that a pipeline file describes, the Plan that the controller makes for it,
// and the Observation that an engine reports back. It also turns a file into a Spec.
//
// Its files come in families. A step_ or connector_ file has one kind's type, parser and state key together.
// The parse_ files check the graph, bulk_ parses many like pipelines at the cost of one, member has
// what lets them share a group, and trial makes the harmless copy that tuning runs.
package pipeline

import (
	"slices"
	"time"

	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/floor"
	"github.com/tsalps/tsalps/pipeline/label"
	"github.com/tsalps/tsalps/pipeline/record"
)

// MaxParallelism is the most tasks that a stage can have.
const MaxParallelism = 256

// Spec is a checked pipeline. It is never changed after Parse returns it.
type Spec struct {
	Name   string
	Labels label.Set
	Goals  Goals
	// Alone says why the pipeline cannot be in a group, and is empty if it can.
	Alone string
	// Group is set for the Spec of a group of pipelines, whose steps are its read and a *Grouped.
	Group bool
	// Advise has the controller record its decisions without applying them.
	Advise bool
	// Settings holds those that the file fixes. The controller chooses the others.
	Settings Settings
	// Tunes lets the controller run trials beside the pipeline, to find a cheaper configuration.
	Tunes bool
	// Spread has a cluster deal each stage over all its workers, where by default it would save workers.
	Spread bool
	// Rejection says what is done with them, and has that URL's settings.
	Rejection Rejection
	// Flink is nil for a pipeline that runs on the built-in dataplane.
	Flink *Flink
	// Code is nil unless the pipeline calls users' code. The job that runs it links those calls.
	Code *code.Scope
	// Trial is nil unless this is a harmless copy.
	Trial *Trial
	// Steps and Stages are ordered so that each comes after all that it reads.
	Steps  []*Step
	Stages []*Stage

	// written is set by OnVertices.
	written *Spec
}

// Reads returns the pipeline's reads, those of lookups too, in the order of its steps.
func (s *Spec) Reads() (reads []*Read) {
	for _, step := range s.Steps {
		switch operation := step.Operation.(type) {
		case *Read:
			reads = append(reads, operation)
		case *Lookup:
			reads = append(reads, operation.Table)
		}
	}
	return reads
}

// Goals are what the user asks of the controller.
type Goals struct {
	// Latency bounds the 99th percentile from arrival at the source to the sink.
	Latency time.Duration
	// Recovery bounds the time to catch up again.
	Recovery time.Duration
}

// Step is one node of a pipeline.
type Step struct {
	// Name is unique in the pipeline. A step that the user did not name is named after its kind.
	Name string
	// From is empty for a source, and has several steps for a union or a join. To is its inverse.
	From, To  []*Step
	Operation Operation
	// Cost is the emulated service time of one record. Only engines read it.
	Cost time.Duration
	// Input is the schema of From[0]; the other inputs of a union have the same
	// fields, perhaps in another order. Output is empty for a Write.
	Input, Output record.Schema
	// Endless reports whether an endless source feeds this step, or is this step.
	Endless bool
	Stage   *Stage

	stateKey string
	// lag is the longest "for" of the silence steps before it.
	lag time.Duration
	// These are set in a Shape.
	signature          string
	firstSlot, endSlot int
	// floors describes those that the step sets for its stage, to tell an edit of them.
	floors string
}

// Stage is a tree of steps with no exchange between them. A stage starts at a
// source, a union, an aggregate, a join, and a step that sets parallelism or cost.
type Stage struct {
	// Name is that of its first step, the only one that reads other stages.
	Name  string
	Steps []*Step
	// From lists the stages that feed this one, each once.
	From        []*Stage
	Parallelism Bounds
	// Partitioning is what the user asked for: None unless the first step is keyed.
	Partitioning Partitioning

	floors []floor.Floor
}

// Floor returns the highest floor that is in force at any moment of a span, both ends included, or 0.
func (s *Stage) Floor(from, until time.Time) (tasks int) {
	for i := range s.floors {
		if f := &s.floors[i]; f.Tasks > tasks && f.Holds(from, until) {
			tasks = f.Tasks
		}
	}
	return tasks
}

// Bounds is the range in which the controller may size a stage; both ends are included.
type Bounds struct{ Min, Max int }

// Clamp returns the size within b that is nearest to tasks.
func (b Bounds) Clamp(tasks int) int { return min(max(tasks, b.Min), b.Max) }

// Partitioning says how records are dealt to the tasks of a stage.
type Partitioning string

// The partitionings. Auto appears in a Spec, never in a Plan.
const (
	None Partitioning = "none"
	Auto Partitioning = "auto"
	Hash Partitioning = "hash"
	TSA  Partitioning = "tsa"
)

// Endless reports whether any of the pipeline's sources is, so that it has a load to follow.
func (s *Spec) Endless() bool {
	return s.Adopts() || slices.ContainsFunc(s.Written().Steps, func(step *Step) bool { return step.Endless })
}

// Sizes returns the sizes that a stage may run at. Under advice the controller changes
// none, so a stage keeps one that new bounds leave out, unless the file fixes its size.
func (s *Spec) Sizes(stage *Stage) Bounds {
	if s.Advise && stage.Parallelism.Min < stage.Parallelism.Max {
		return Bounds{Min: 1, Max: max(MaxParallelism, stage.Parallelism.Max)}
	}
	return stage.Parallelism
}

// Sources returns the steps that are reads.
func (s *Spec) Sources() []*Step {
	return slices.DeleteFunc(slices.Clone(s.Steps), func(step *Step) bool {
		_, reads := step.Operation.(*Read)
		return !reads
	})
}
