// Package fleet has a cluster's workers as they stand at one moment, and counts the slots that pipelines hold on them.
// It reads no clock and does no I/O.
package fleet

import (
	"slices"
	"strings"
	"time"

	"github.com/tsalps/tsalps/controller/cluster/health"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/transport"
)

// Fleet is the workers at one moment, in order of name. It is shared: never change it.
type Fleet struct {
	Workers []Worker
	// Joins counts the times that a worker has come, or come back.
	Joins uint64
	// Drained names the workers that OpenTo left out only because they are drained.
	Drained []string
}

// Worker is a worker at one moment.
type Worker struct {
	transport.Worker
	health.State
	// Draining and Spare are as in the log.
	Draining, Spare bool
	// Tasks take a slot each, and Idle ones do not.
	Tasks, Idle int
	// Needed says that its loss would interrupt a job.
	Needed bool
	// Delay is that of the network between it and the leader.
	Delay time.Duration
}

// Usable reports whether the worker can be given tasks.
func (w Worker) Usable() bool { return w.Answering() && !w.Draining }

// Free counts the slots that no task takes.
func (w Worker) Free() int { return max(w.Slots-w.Tasks, 0) }

// Find returns the worker of a name.
func (f Fleet) Find(name string) (Worker, bool) {
	i, found := slices.BinarySearchFunc(f.Workers, name, func(w Worker, name string) int { return strings.Compare(w.Name, name) })
	if !found {
		return Worker{}, false
	}
	return f.Workers[i], true
}

// LookUp finds the worker that a user names.
func (f Fleet) LookUp(name string) (Worker, error) {
	worker, found := f.Find(name)
	if !found {
		return worker, view.NotFound("there is no worker %q: tsalps cluster members shows those that there are", name)
	}
	return worker, nil
}

// OpenTo returns the workers that a pipeline may use, with the tasks of the other pipelines.
func (f Fleet) OpenTo(record raftstore.Pipeline) Fleet {
	held := Holdings(record)
	open := Fleet{Joins: f.Joins}
	for _, worker := range f.Workers {
		if worker.Usable() {
			if record.Idle {
				worker.Idle -= held[worker.Name]
			} else {
				worker.Tasks -= held[worker.Name]
			}
			open.Workers = append(open.Workers, worker)
		} else if worker.Answering() {
			open.Drained = append(open.Drained, worker.Name)
		}
	}
	return open
}

// Without returns the fleet less some workers.
func (f Fleet) Without(names ...string) Fleet {
	f.Workers = slices.DeleteFunc(slices.Clone(f.Workers), func(w Worker) bool { return slices.Contains(names, w.Name) })
	return f
}

// Free counts the slots that no task takes.
func (f Fleet) Free() (slots int) {
	for _, worker := range f.Workers {
		slots += worker.Free()
	}
	return slots
}

// Spare counts the free slots of the workers that take tasks, but for some.
func (f Fleet) Spare(avoided []string) (slots int) {
	for i := range f.Workers {
		if worker := &f.Workers[i]; worker.Usable() && !slices.Contains(avoided, worker.Name) {
			slots += worker.Free()
		}
	}
	return slots
}

// Cores counts those of all workers.
func (f Fleet) Cores() (cores int) {
	for _, worker := range f.Workers {
		cores += worker.Cores
	}
	return cores
}

// Missing returns a worker of the crew whose process is lost, if there is one.
func (f Fleet) Missing(crew map[string]uint64) (first string) {
	for name, incarnation := range crew {
		worker, found := f.Find(name)
		if (!found || worker.Lost || worker.Incarnation != incarnation) && (first == "" || name < first) {
			first = name
		}
	}
	return first
}

// Answering reports whether all of the crew answered their last heartbeat.
func (f Fleet) Answering(crew map[string]uint64) bool {
	for name, incarnation := range crew {
		if worker, _ := f.Find(name); !worker.Answering() || worker.Incarnation != incarnation {
			return false
		}
	}
	return true
}

// Draining returns a worker that holds tasks of the pipeline and should not, if there is one.
func (f Fleet) Draining(record raftstore.Pipeline) string {
	for _, worker := range f.Workers {
		if worker.Draining && Holdings(record)[worker.Name] > 0 {
			return worker.Name
		}
	}
	return ""
}

// Addresses returns those of a crew, by name.
func (f Fleet) Addresses(crew map[string]uint64) map[string]string {
	addresses := make(map[string]string, len(crew))
	for name := range crew {
		worker, _ := f.Find(name)
		addresses[name] = worker.Address
	}
	return addresses
}

// CrewOf returns the processes that run a plan.
func (f Fleet) CrewOf(stages []pipeline.StagePlan) map[string]uint64 {
	crew := map[string]uint64{}
	for name := range TasksByWorker(stages) {
		worker, _ := f.Find(name)
		crew[name] = worker.Incarnation
	}
	return crew
}

// Holdings counts the tasks that a pipeline has on each worker.
func Holdings(record raftstore.Pipeline) map[string]int {
	if !record.Live() {
		return nil
	}
	return TasksByWorker(record.Plan.Stages)
}

// TasksByWorker counts the tasks that stages have on each worker.
func TasksByWorker(stages []pipeline.StagePlan) map[string]int {
	tasks := map[string]int{}
	for _, stage := range stages {
		for _, worker := range stage.Workers {
			tasks[worker]++
		}
	}
	return tasks
}

// MostSlots returns those of the largest worker.
func (f Fleet) MostSlots() (slots int) {
	for _, worker := range f.Workers {
		slots = max(slots, worker.Slots)
	}
	return slots
}
