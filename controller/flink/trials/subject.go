package trials

import (
	"cmp"
	"slices"

	"github.com/tsalps/tsalps/controller/tuning"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler"
)

// OnStages returns a subject whose Advisor and Pictures go by the file's stages, as trials do, and not by the job's vertices.
func OnStages(subject tuning.Subject) tuning.Subject {
	between := &stageTranslator{Advisor: subject.Advisor, pictures: subject.Pictures, spec: subject.Spec}
	subject.Advisor, subject.Pictures = between, between
	return subject
}

// stageTranslator is for the goroutine of one tuner.
type stageTranslator struct {
	tuning.Advisor
	pictures tuning.Pictures
	spec     *pipeline.Spec
	// vertices are those of the last picture.
	vertices []pipeline.Vertex
}

func (in *stageTranslator) Picture(name string) (*view.Picture, error) {
	seen, err := in.pictures.Picture(name)
	if err != nil {
		return nil, err
	}
	picture, planned := *seen, seen.Record.Plan.Stages
	in.vertices, picture.Record.Plan.Stages = seen.Record.Flink.Vertices, make([]pipeline.StagePlan, len(in.spec.Stages))
	for i, stage := range in.spec.Stages {
		tasks := 1
		for v, vertex := range in.vertices[:min(len(in.vertices), len(planned))] {
			if slices.Contains(vertex.Stages, stage.Name) {
				tasks = max(tasks, planned[v].Parallelism)
			}
		}
		picture.Record.Plan.Stages[i] = pipeline.StagePlan{Name: stage.Name, Parallelism: tasks}
	}
	return &picture, nil
}

func (in *stageTranslator) Tune(chosen scaler.Tuning) {
	if tasks := slices.Clone(chosen.Ceilings); len(tasks) > 0 {
		for i, stage := range in.spec.Stages { // One with no ceiling had its most on trial, and so had its vertex.
			tasks[i] = cmp.Or(tasks[i], in.spec.Sizes(stage).Max)
		}
		chosen.Ceilings = nil
		for _, vertex := range in.vertices {
			chosen.Ceilings = append(chosen.Ceilings, widest(in.spec.Stages, tasks, vertex.Stages))
		}
	}
	in.Advisor.Tune(chosen)
}

// widest returns the tasks of a vertex that runs the named stages. One that runs none may use all of the job's slots.
func widest(stages []*pipeline.Stage, tasks []int, names []string) (most int) {
	for i, stage := range stages {
		if len(names) == 0 || slices.Contains(names, stage.Name) {
			most = max(most, tasks[i])
		}
	}
	return most
}
