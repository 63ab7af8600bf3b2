package pipeline

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/tsalps/tsalps/pipeline/digest"
)

// Vertex is a chain of operators in a Flink job. It is to the controller what a stage is.
type Vertex struct {
	// ID is Flink's.
	ID string `json:"id"`
	// Name can be typed, and From holds those of earlier vertices, each once.
	Name string   `json:"name"`
	From []string `json:"from,omitempty"`
	// Stages names those of the pipeline that it runs, if the job was submitted from steps.
	Stages []string `json:"stages,omitempty"`
	// Most is its maximum parallelism.
	Most int `json:"most"`
	// Partitioning is Hash for a keyed vertex, or Auto if its keys can be split, and otherwise None.
	Partitioning Partitioning `json:"partitioning"`
	// SlotGroup names the vertices whose tasks share slots.
	SlotGroup string `json:"slot_group"`
}

// OnVertices returns a pipeline on Flink as the controller sees it: with a stage of one step for each vertex of its job.
func (s *Spec) OnVertices(vertices []Vertex) *Spec {
	derived := *s.Written()
	derived.written, derived.Steps, derived.Stages = s.Written(), nil, nil
	steps := map[string]*Step{}
	for _, vertex := range vertices {
		stage := s.Written().stageFor(vertex)
		step := &Step{Name: vertex.Name, Operation: &Chain{}, Endless: s.Endless(), Stage: stage}
		for _, name := range vertex.From {
			if from := steps[name]; from != nil {
				step.From, from.To, stage.From = append(step.From, from), append(from.To, step), append(stage.From, from.Stage)
			}
		}
		stage.Steps, steps[vertex.Name] = []*Step{step}, step
		derived.Steps, derived.Stages = append(derived.Steps, step), append(derived.Stages, stage)
	}
	for _, step := range derived.Steps {
		if len(step.From) > 0 && len(step.To) == 0 {
			step.Operation = &Write{}
		}
	}
	return &derived
}

// stageFor bounds a vertex by the stages that it runs, or as "vertices" says, and always by what Flink allows.
func (s *Spec) stageFor(vertex Vertex) *Stage {
	bounds, stage := Bounds{Min: 1, Max: vertex.Most}, &Stage{Name: vertex.Name, Partitioning: vertex.Partitioning}
	sources := slices.DeleteFunc(slices.Clone(s.Stages), func(own *Stage) bool { return !slices.Contains(vertex.Stages, own.Name) })
	if asked := s.Flink.vertices[vertex.Name]; asked != nil {
		sources = []*Stage{asked}
	}
	for _, source := range sources {
		bounds = Bounds{Min: max(bounds.Min, source.Parallelism.Min), Max: min(bounds.Max, source.Parallelism.Max)}
		stage.floors = append(stage.floors, source.floors...)
	}
	stage.Parallelism = Bounds{Min: min(bounds.Min, bounds.Max), Max: bounds.Max}
	return stage
}

// Written returns the pipeline as its file has it, which is s unless OnVertices made that.
func (s *Spec) Written() *Spec { return cmp.Or(s.written, s) }

// Chain is the operators of a vertex, of which nothing more is known.
type Chain struct{}

// Kind implements Operation.
func (*Chain) Kind() string { return "vertex" }

// Query digests what a pipeline's steps compute. It tells whether a job that is still running is that of the file.
func (s *Spec) Query() string {
	var parts []string
	for _, step := range s.Written().Steps {
		parts = append(parts, step.settings())
		for _, from := range step.From {
			parts = append(parts, strconv.Itoa(slices.Index(s.Written().Steps, from)))
		}
	}
	return digest.Of(parts...)
}
