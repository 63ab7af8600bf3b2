package transition

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tsalps/tsalps/controller/cluster/fleet"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/plural"
	"github.com/tsalps/tsalps/raftstore"
)

// Migrated returns a pipeline's stages with one task on another worker, and a warning if that crowds its rack.
func Migrated(record raftstore.Pipeline, workers fleet.Fleet, task, worker string) ([]pipeline.StagePlan, string, error) {
	name, stages := record.Definition.Name, slices.Clone(record.Plan.Stages)
	target, err := workers.LookUp(worker)
	from, exists := WorkersByTask(stages)[task]
	switch {
	case err != nil:
		return nil, "", err
	case !record.Live():
		return nil, "", view.Conflict("%q is %s, so it has no tasks to move", name, record.Phase)
	case !exists:
		return nil, "", view.NotFound("%q has no task %q: tsalps status shows those that it has", name, task)
	case !target.Usable():
		return nil, "", view.Conflict("%s takes no tasks: it is draining, or does not answer", worker)
	case from != worker && target.Free() == 0:
		return nil, "", view.Conflict("%s has no free slot: all %d are in use", worker, target.Slots)
	}
	cut := strings.LastIndex(task, "/")
	number, _ := strconv.Atoi(task[cut+1:]) // The id is one that view.TaskID made.
	stage := &stages[slices.IndexFunc(stages, func(stage pipeline.StagePlan) bool { return stage.Name == task[:cut] })]
	stage.Workers = slices.Clone(stage.Workers)
	stage.Workers[number] = worker
	// An idle pipeline takes no slots until now, and then one for each task.
	if tasks := fleet.TasksByWorker(stages)[worker]; record.Idle && tasks > target.Free() {
		return nil, "", view.Conflict("%s has %d free of the %s that %q would take there", worker, target.Free(),
			plural.Count(tasks, "slot"), name)
	}
	return stages, workers.Crowding(*stage, target), nil
}

// WorkersByTask returns the worker of each task, by its id.
func WorkersByTask(stages []pipeline.StagePlan) map[string]string {
	workers := map[string]string{}
	for _, stage := range stages {
		for task, worker := range stage.Workers {
			workers[view.TaskID(stage.Name, task)] = worker
		}
	}
	return workers
}

// LeadTask returns the id of the task whose worker is the lead.
func LeadTask(record *raftstore.Pipeline) string { return view.TaskID(record.Plan.Stages[0].Name, 0) }
