package cluster

import (
	"slices"
	"strings"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
)

// fleet is the workers at one moment, in order of name. It is shared: never change it.
type fleet struct {
	workers []standing
	joins   uint64
}

func (f fleet) find(name string) (standing, bool) {
	i, found := slices.BinarySearchFunc(f.workers, name, func(s standing, name string) int { return strings.Compare(s.Name, name) })
	if !found {
		return standing{}, false
	}
	return f.workers[i], true
}

// lookUp finds the worker that a user names.
func (f fleet) lookUp(name string) (standing, error) {
	worker, found := f.find(name)
	if !found {
		return worker, view.NotFound("there is no worker %q: tsalps cluster members shows those that there are", name)
	}
	return worker, nil
}

// openTo returns the workers that a pipeline may use, with the tasks of the other pipelines.
func (f fleet) openTo(record raftstore.Pipeline) fleet {
	held := holdings(record)
	open := fleet{joins: f.joins}
	for _, worker := range f.workers {
		if worker.usable() {
			if record.Idle {
				worker.idle -= held[worker.Name]
			} else {
				worker.tasks -= held[worker.Name]
			}
			open.workers = append(open.workers, worker)
		}
	}
	return open
}

func (f fleet) without(names ...string) fleet {
	f.workers = slices.DeleteFunc(slices.Clone(f.workers), func(s standing) bool { return slices.Contains(names, s.Name) })
	return f
}

func (s standing) free() int { return max(s.Slots-s.tasks, 0) }

func (f fleet) free() (slots int) {
	for _, worker := range f.workers {
		slots += worker.free()
	}
	return slots
}

// spare counts the free slots of the workers that take tasks, but for some.
func (f fleet) spare(avoided []string) (slots int) {
	for i := range f.workers {
		if worker := &f.workers[i]; worker.usable() && !slices.Contains(avoided, worker.Name) {
			slots += worker.free()
		}
	}
	return slots
}

func (f fleet) cores() (cores int) {
	for _, worker := range f.workers {
		cores += worker.Cores
	}
	return cores
}

// missing returns a worker of the crew whose process is lost, if there is one.
func (f fleet) missing(crew map[string]uint64) (first string) {
	for name, incarnation := range crew {
		worker, found := f.find(name)
		if (!found || worker.Lost || worker.Incarnation != incarnation) && (first == "" || name < first) {
			first = name
		}
	}
	return first
}

// answering reports whether all of the crew answered their last heartbeat.
func (f fleet) answering(crew map[string]uint64) bool {
	for name, incarnation := range crew {
		if worker, _ := f.find(name); !worker.Answering() || worker.Incarnation != incarnation {
			return false
		}
	}
	return true
}

// draining returns a worker that holds tasks of the pipeline and should not, if there is one.
func (f fleet) draining(record raftstore.Pipeline) string {
	for _, worker := range f.workers {
		if worker.draining && holdings(record)[worker.Name] > 0 {
			return worker.Name
		}
	}
	return ""
}

func (f fleet) addresses(crew map[string]uint64) map[string]string {
	addresses := make(map[string]string, len(crew))
	for name := range crew {
		worker, _ := f.find(name)
		addresses[name] = worker.Address
	}
	return addresses
}

// crewOf returns the processes that run a plan.
func (f fleet) crewOf(stages []pipeline.StagePlan) map[string]uint64 {
	crew := map[string]uint64{}
	for name := range tasksByWorker(stages) {
		worker, _ := f.find(name)
		crew[name] = worker.Incarnation
	}
	return crew
}

// holdings counts the tasks that a pipeline has on each worker.
func holdings(record raftstore.Pipeline) map[string]int {
	if !record.Live() {
		return nil
	}
	return tasksByWorker(record.Plan.Stages)
}

func tasksByWorker(stages []pipeline.StagePlan) map[string]int {
	tasks := map[string]int{}
	for _, stage := range stages {
		for _, worker := range stage.Workers {
			tasks[worker]++
		}
	}
	return tasks
}
