package fleet

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/plural"
	"github.com/tsalps/tsalps/raftstore"
)

// Holds reports whether the workers have room for stages just as they are placed.
func (f Fleet) Holds(stages []pipeline.StagePlan) bool {
	for name, tasks := range TasksByWorker(stages) {
		if worker, found := f.Find(name); !found || worker.Free() < tasks {
			return false
		}
	}
	return !slices.ContainsFunc(stages, func(stage pipeline.StagePlan) bool { return len(stage.Workers) != stage.Parallelism })
}

// Crowding warns if the worker's rack holds more than half of a stage, rounded up, though there is another rack.
func (f Fleet) Crowding(stage pipeline.StagePlan, worker Worker) string {
	together := func(other Worker) bool {
		return other.Name == worker.Name || worker.Rack != "" && other.Rack == worker.Rack && other.Zone == worker.Zone
	}
	tasks := 0
	for _, name := range stage.Workers {
		if other, _ := f.Find(name); together(other) {
			tasks++
		}
	}
	elsewhere := slices.ContainsFunc(f.Workers, func(other Worker) bool { return other.Usable() && !together(other) })
	if !elsewhere || 2*tasks <= stage.Parallelism+1 {
		return ""
	}
	return fmt.Sprintf("this overrides the spread over racks: the rack of %s now holds %d of the %d tasks of %s",
		worker.Name, tasks, stage.Parallelism, stage.Name)
}

// PlaceIdle puts all tasks of an idle pipeline on the worker that has the fewest, among those that could let it work.
func (f Fleet) PlaceIdle(stages []pipeline.StagePlan) ([]pipeline.StagePlan, bool) {
	roomy := slices.DeleteFunc(slices.Clone(f.Workers), func(worker Worker) bool { return worker.Free() < len(stages) })
	if len(roomy) == 0 {
		return nil, false
	}
	host := slices.MinFunc(roomy, func(a, b Worker) int {
		return cmp.Compare((a.Tasks+a.Idle)*b.Slots, (b.Tasks+b.Idle)*a.Slots)
	})
	// The lead stays if it can, since senders know a socket by that.
	led := func(worker Worker) bool { return slices.Contains(stages[0].Workers, worker.Name) }
	if at := slices.IndexFunc(roomy, led); at >= 0 {
		host = roomy[at]
	}
	stages = slices.Clone(stages)
	for i := range stages {
		stages[i].Workers = []string{host.Name}
	}
	return stages, true
}

// Overbooked returns a worker on which a pipeline has woken to find no slots, if there is one. A pin wakes it too.
func (f Fleet) Overbooked(record *raftstore.Pipeline) string {
	if pipeline.CountTasks(record.Plan.Stages) > len(record.Plan.Stages) {
		return ""
	}
	for _, worker := range f.Workers {
		if _, there := record.Crew[worker.Name]; there && worker.Tasks > worker.Slots {
			return worker.Name
		}
	}
	return ""
}

// CheckDrain refuses to drain a worker whose tasks the others could not take.
func (f Fleet) CheckDrain(name string) error {
	tasks, slots := 0, 0
	for _, worker := range f.Workers {
		if tasks += worker.Tasks; worker.Usable() && worker.Name != name {
			slots += worker.Slots
		}
	}
	switch {
	case slots == 0:
		return view.Conflict("%s is the last worker that takes tasks: start another first", name)
	case slots < tasks:
		return view.Conflict("the other workers have %s for %s: start a worker, or shrink or stop a pipeline",
			plural.Count(slots, "slot"), plural.Count(tasks, "task"))
	default:
		return nil
	}
}
