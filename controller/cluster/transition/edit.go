package transition

import (
	"cmp"
	"slices"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/partitioner"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
)

// Carried returns a pipeline whose plan and pins are for an edited spec. Each stage keeps what it had, within its new bounds.
// One that runs is only owed a higher minimum, so that it goes on if there are not the slots for that.
func Carried(record raftstore.Pipeline, spec *pipeline.Spec, changes []pipeline.StepChange, cores int) raftstore.Pipeline {
	earlierName := map[string]string{}
	for _, change := range changes {
		if change.Change != pipeline.Added && change.Change != pipeline.Removed {
			earlierName[change.Name] = cmp.Or(change.Was, change.Name)
		}
	}
	stages, before := scaler.FirstStages(spec, cores), record
	record.Plan.Settings = spec.Settings
	record.Pins, record.PinsUntil, record.Owed, record.Placed = nil, nil, nil, nil
	for i, specified := range spec.Stages {
		earlier, found := earlierStage(record.Plan.Stages, specified, earlierName)
		if !found {
			continue
		}
		sizes := spec.Sizes(specified)
		kept := partitioner.Resized(earlier, min(earlier.Parallelism, sizes.Max))
		if kept.Name = specified.Name; !record.Live() {
			kept = partitioner.Resized(kept, sizes.Clamp(kept.Parallelism))
		}
		record.Owed = raftstore.With(record.Owed, kept.Name, sizes.Clamp(max(kept.Parallelism, before.Owed[earlier.Name])))
		if specified.Partitioning != pipeline.Auto || kept.Partitioning == pipeline.None {
			kept.Partitioning = stages[i].Partitioning
		}
		if kept.Partitioning == pipeline.None {
			kept.Owners = nil
		}
		stages[i] = kept
		if tasks, pinned := before.Pins[earlier.Name]; pinned {
			record.Pins = raftstore.With(record.Pins, kept.Name, specified.Parallelism.Clamp(tasks))
			record.PinsUntil = raftstore.With(record.PinsUntil, kept.Name, before.PinsUntil[earlier.Name])
		}
		for task := range kept.Parallelism {
			if worker, pinned := before.Placed[view.TaskID(earlier.Name, task)]; pinned {
				record.Placed = raftstore.With(record.Placed, view.TaskID(kept.Name, task), worker)
			}
		}
	}
	return planned(record, stages)
}

// earlierStage finds the stage that one of this one's steps used to start.
func earlierStage(
	stages []pipeline.StagePlan, specified *pipeline.Stage, earlierName map[string]string,
) (pipeline.StagePlan, bool) {
	for _, step := range specified.Steps {
		if i := slices.IndexFunc(stages, func(s pipeline.StagePlan) bool { return s.Name == earlierName[step.Name] }); i >= 0 {
			return stages[i], true
		}
	}
	return pipeline.StagePlan{}, false
}
