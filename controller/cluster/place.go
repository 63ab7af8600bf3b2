package cluster

import (
	"fmt"
	"strings"

	"github.com/tsalps/tsalps/controller/cluster/fleet"
	"github.com/tsalps/tsalps/controller/cluster/transition"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler/placement"
)

// place runs Nirvana: it returns the wanted stages with workers from open, starting from where the record has them.
func (r *reconciler) place(
	spec *pipeline.Spec, record raftstore.Pipeline, wanted []pipeline.StagePlan, open fleet.Fleet,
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
	spec *pipeline.Spec, record raftstore.Pipeline, wanted []pipeline.StagePlan, open fleet.Fleet,
) (placement.Problem, error) {
	costs, err := r.costs()
	if err != nil {
		return placement.Problem{}, err
	}
	busy := r.busyCores(r.id)
	var workers []placement.Worker
	for _, w := range open.Workers {
		workers = append(workers, placement.Worker{
			Name: w.Name, Zone: w.Zone, Rack: w.Rack, Slots: w.Free(), Taken: w.Tasks,
			Cores: w.Cores, Busy: busy[w.Name], Delay: w.Delay,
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
	spec *pipeline.Spec, record raftstore.Pipeline, wanted []pipeline.StagePlan, open fleet.Fleet,
) ([]pipeline.StagePlan, error) {
	if record.Idle && pipeline.CountTasks(wanted) == len(wanted) && record.Small() {
		if stages, found := open.PlaceIdle(wanted); found {
			return stages, nil
		}
	}
	fitted, err := transition.Fit(spec, record.Plan.Stages, transition.AsChosen(wanted, &record), record.Pins, open.Free())
	if err != nil && len(open.Drained) > 0 {
		return nil, fmt.Errorf("%w, or restart the drained %s", err, strings.Join(open.Drained, ", "))
	} else if err != nil {
		return nil, err
	}
	return r.place(spec, record, fitted, open)
}
