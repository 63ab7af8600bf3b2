package cluster

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler/placement"
)

// place runs Nirvana: it returns the wanted stages with workers from open, starting from where the record has them.
func (r *reconciler) place(
	spec *pipeline.Spec, record raftstore.Pipeline, wanted []pipeline.StagePlan, open fleet,
) ([]pipeline.StagePlan, error) {
	problem, err := r.problem(spec, record, wanted, open)
	if err != nil {
		return nil, err
	}
	result, err := placement.Place(problem)
	if err != nil {
		return nil, err
	}
	return result.Assign(pipeline.Plan{Stages: wanted}).Stages, nil
}

// problem gathers what Nirvana needs to know.
func (r *reconciler) problem(
	spec *pipeline.Spec, record raftstore.Pipeline, wanted []pipeline.StagePlan, open fleet,
) (placement.Problem, error) {
	costs, err := r.costs()
	if err != nil {
		return placement.Problem{}, err
	}
	busy := r.busyCores(r.id)
	var workers []placement.Worker
	for _, w := range open.workers {
		workers = append(workers, placement.Worker{
			Name: w.Name, Zone: w.Zone, Rack: w.Rack, Slots: w.free(), Taken: w.tasks,
			Cores: w.Cores, Busy: busy[w.Name], Delay: w.delay,
		})
	}
	r.seen.Lock()
	problem := r.seen.measurements.Problem(spec, record.Plan, pipeline.Plan{Stages: wanted}, workers)
	advisor := r.seen.advisor
	r.seen.Unlock()
	if problem.Costs = costs; advisor != nil {
		problem.Outage = advisor.Outage()
	}
	for _, stage := range wanted {
		for task := range stage.Parallelism {
			if worker, pinned := record.Placed[view.TaskID(stage.Name, task)]; pinned {
				problem.Pins = append(problem.Pins, placement.Pin{Stage: stage.Name, Task: task, Worker: worker})
			}
		}
	}
	return problem, nil
}

// arrange cuts the wanted stages to the slots that are open, and places them.
func (r *reconciler) arrange(
	spec *pipeline.Spec, record raftstore.Pipeline, wanted []pipeline.StagePlan, open fleet,
) ([]pipeline.StagePlan, error) {
	if record.Idle && oneTaskEach(wanted) && small(&record) {
		if stages, found := open.placeIdle(wanted); found {
			return stages, nil
		}
	}
	fitted, err := fit(spec, record.Plan.Stages, asChosen(wanted, &record), record.Pins, open.free())
	if err != nil {
		return nil, err
	}
	return r.place(spec, record, fitted, open)
}

// holds reports whether the workers have room for stages just as they are placed.
func (f fleet) holds(stages []pipeline.StagePlan) bool {
	for name, tasks := range tasksByWorker(stages) {
		if worker, found := f.find(name); !found || worker.free() < tasks {
			return false
		}
	}
	return !slices.ContainsFunc(stages, func(stage pipeline.StagePlan) bool { return len(stage.Workers) != stage.Parallelism })
}

// crowding warns if the worker's rack holds more than half of a stage, rounded up, though there is another rack.
func (f fleet) crowding(stage pipeline.StagePlan, worker standing) string {
	together := func(other standing) bool {
		return other.Name == worker.Name || worker.Rack != "" && other.Rack == worker.Rack && other.Zone == worker.Zone
	}
	tasks := 0
	for _, name := range stage.Workers {
		if other, _ := f.find(name); together(other) {
			tasks++
		}
	}
	elsewhere := slices.ContainsFunc(f.workers, func(other standing) bool { return other.usable() && !together(other) })
	if !elsewhere || 2*tasks <= stage.Parallelism+1 {
		return ""
	}
	return fmt.Sprintf("this overrides the spread over racks: the rack of %s now holds %d of the %d tasks of %s",
		worker.Name, tasks, stage.Parallelism, stage.Name)
}

// placing returns the decision to take on stages. Its numbers count the tasks on each worker.
func placing(action, reason string, after []pipeline.StagePlan) raftstore.Decision {
	numbers, _ := json.Marshal(map[string]map[string]int{"tasks": tasksByWorker(after)}) // Such a map always encodes.
	return raftstore.Decision{Action: action, Reason: reason, Numbers: numbers}
}

// moving is placing for a pipeline that runs.
func moving(action, reason string, before, after []pipeline.StagePlan) raftstore.Decision {
	return withMoves(placing(action, reason, after), before, after)
}

// withMoves has a decision tell of the tasks that it moves, and of the workers that it frees.
func withMoves(decision raftstore.Decision, before, after []pipeline.StagePlan) raftstore.Decision {
	decision.Freed = freedWorkers(before, after)
	decision.Reason += describeMoves(before, after) + clause("freeing", decision.Freed)
	return decision
}
