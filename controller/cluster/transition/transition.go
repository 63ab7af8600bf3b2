// Package transition works out a pipeline's next record, and the decision to commit with it.
// Nothing here changes its arguments, reads a clock or does I/O.
package transition

import (
	"maps"

	"github.com/tsalps/tsalps/controller/cluster/fleet"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
)

// Launched returns a pipeline with a new attempt on stages.
func Launched(record raftstore.Pipeline, stages []pipeline.StagePlan, f fleet.Fleet) raftstore.Pipeline {
	record = planned(record, stages)
	record.Attempt, record.Began = record.Attempt+1, record.Revision
	record.Lead, record.Crew = record.Plan.Lead(), f.CrewOf(stages)
	return record
}

// Replanned returns a pipeline whose live attempt is to take on stages, or to make way for one that can.
func Replanned(record raftstore.Pipeline, stages []pipeline.StagePlan, f fleet.Fleet) raftstore.Pipeline {
	record = planned(record, stages)
	if record.Retiring = record.Plan.Lead() != record.Lead; !record.Retiring {
		crew := f.CrewOf(stages)
		maps.Copy(crew, record.Crew)
		record.Crew = crew
	}
	return record
}

// planned gives a pipeline its next plan. A task that could not stay where the user put it is free again.
func planned(record raftstore.Pipeline, stages []pipeline.StagePlan) raftstore.Pipeline {
	record.Plan = pipeline.Plan{Epoch: record.Plan.Epoch + 1, Stages: stages, Settings: record.Plan.Settings}
	workers := WorkersByTask(stages)
	record.Placed = maps.Clone(record.Placed)
	maps.DeleteFunc(record.Placed, func(task, worker string) bool { return workers[task] != worker })
	for _, stage := range stages {
		if owed := record.Owed[stage.Name]; owed > 0 && stage.Parallelism >= owed {
			record.Owed = raftstore.With(record.Owed, stage.Name, 0)
		}
	}
	return record
}

// Owing returns a pipeline that is to get back the tasks that stages lack of its plan.
func Owing(record raftstore.Pipeline, stages []pipeline.StagePlan) raftstore.Pipeline {
	for i, had := range record.Plan.Stages {
		if _, pinned := record.Pins[had.Name]; !pinned && stages[i].Parallelism < had.Parallelism {
			record.Owed = raftstore.With(record.Owed, had.Name, max(had.Parallelism, record.Owed[had.Name]))
		}
	}
	return record
}

// Settled returns a pipeline that runs wholly under its plan, and needs no other workers.
func Settled(record raftstore.Pipeline) raftstore.Pipeline {
	held := fleet.Holdings(record)
	record.Crew = maps.Clone(record.Crew)
	maps.DeleteFunc(record.Crew, func(worker string, _ uint64) bool { return held[worker] == 0 })
	record.Settled, record.Phase, record.Problem = record.Plan.Epoch, raftstore.Running, ""
	return record
}

// Steered returns a job, with no decisions, as it is once something else is wanted of it. It reports whether that is a change.
func Steered(record raftstore.Pipeline, wanted raftstore.Wanted) (raftstore.Pipeline, bool) {
	changed := record.Wanted != wanted
	switch record.Decisions = nil; wanted {
	case raftstore.WantStopped:
		return record.Stopping(), changed
	case raftstore.WantDeleted:
		return record.Deleting(), changed
	default:
		if record.Wanted = wanted; record.Phase == raftstore.Stopped || record.Phase == raftstore.Failed {
			return record.Ended(raftstore.Pending, ""), true
		}
		return record, changed
	}
}
