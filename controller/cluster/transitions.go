package cluster

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
)

// launched returns a pipeline with a new attempt on stages.
func launched(record raftstore.Pipeline, stages []pipeline.StagePlan, f fleet) raftstore.Pipeline {
	record = planned(record, stages)
	record.Attempt, record.Began = record.Attempt+1, record.Revision
	record.Lead, record.Crew = record.Plan.Lead(), f.crewOf(stages)
	return record
}

// replanned returns a pipeline whose live attempt is to take on stages, or to make way for one that can.
func replanned(record raftstore.Pipeline, stages []pipeline.StagePlan, f fleet) raftstore.Pipeline {
	record = planned(record, stages)
	if record.Retiring = record.Plan.Lead() != record.Lead; !record.Retiring {
		crew := f.crewOf(stages)
		maps.Copy(crew, record.Crew)
		record.Crew = crew
	}
	return record
}

// planned gives a pipeline its next plan. A task that could not stay where the user put it is free again.
func planned(record raftstore.Pipeline, stages []pipeline.StagePlan) raftstore.Pipeline {
	record.Plan = pipeline.Plan{Epoch: record.Plan.Epoch + 1, Stages: stages, Settings: record.Plan.Settings}
	workers := workersByTask(stages)
	record.Placed = maps.Clone(record.Placed)
	maps.DeleteFunc(record.Placed, func(task, worker string) bool { return workers[task] != worker })
	for _, stage := range stages {
		if owed := record.Owed[stage.Name]; owed > 0 && stage.Parallelism >= owed {
			record.Owed = raftstore.With(record.Owed, stage.Name, 0)
		}
	}
	return record
}

// owing returns a pipeline that is to get back the tasks that stages lack of its plan.
func owing(record raftstore.Pipeline, stages []pipeline.StagePlan) raftstore.Pipeline {
	for i, had := range record.Plan.Stages {
		if _, pinned := record.Pins[had.Name]; !pinned && stages[i].Parallelism < had.Parallelism {
			record.Owed = raftstore.With(record.Owed, had.Name, max(had.Parallelism, record.Owed[had.Name]))
		}
	}
	return record
}

// settled returns a pipeline that runs wholly under its plan, and needs no other workers.
func settled(record raftstore.Pipeline) raftstore.Pipeline {
	held := holdings(record)
	record.Crew = maps.Clone(record.Crew)
	maps.DeleteFunc(record.Crew, func(worker string, _ uint64) bool { return held[worker] == 0 })
	record.Settled, record.Phase, record.Problem = record.Plan.Epoch, raftstore.Running, ""
	return record
}

// steady reports whether a pipeline runs, and is not about to be suspended.
func steady(record raftstore.Pipeline) bool {
	return record.Live() && record.Phase == raftstore.Running && !record.Retiring
}

// atRest reports whether a pipeline is not between two states: it is steady and settled, or has no attempt to make.
func atRest(record raftstore.Pipeline) bool {
	if record.Live() {
		return steady(record) && record.Settled == record.Plan.Epoch
	}
	return record.Phase != raftstore.Recovering && (record.Phase != raftstore.Pending || record.Problem != "")
}

func workersByTask(stages []pipeline.StagePlan) map[string]string {
	workers := map[string]string{}
	for _, stage := range stages {
		for task, worker := range stage.Workers {
			workers[view.TaskID(stage.Name, task)] = worker
		}
	}
	return workers
}

// freedWorkers returns those that have tasks before a change and none after it.
func freedWorkers(before, after []pipeline.StagePlan) []string {
	left, kept := tasksByWorker(before), tasksByWorker(after)
	maps.DeleteFunc(left, func(worker string, _ int) bool { return kept[worker] > 0 })
	return slices.Sorted(maps.Keys(left))
}

// describeMoves returns the end of a reason: the tasks that are on another worker after a change.
func describeMoves(before, after []pipeline.StagePlan) string {
	var moves []string
	was := workersByTask(before)
	for _, stage := range after {
		for task, worker := range stage.Workers {
			if id := view.TaskID(stage.Name, task); was[id] != "" && was[id] != worker {
				moves = append(moves, fmt.Sprintf("%s %s → %s", id, was[id], worker))
			}
		}
	}
	return clause("moving", moves)
}

// clause names the first few objects of a verb, or is empty if there are none.
func clause(verb string, objects []string) string {
	const named = 4
	switch {
	case len(objects) == 0:
		return ""
	case len(objects) > named:
		return fmt.Sprintf("; %s %s and %d more", verb, strings.Join(objects[:named], ", "), len(objects)-named)
	default:
		return fmt.Sprintf("; %s %s", verb, strings.Join(objects, ", "))
	}
}
