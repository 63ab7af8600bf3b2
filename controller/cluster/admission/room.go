package admission

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/tsalps/tsalps/controller/cluster/health"
	"github.com/tsalps/tsalps/pipeline/plural"
	"github.com/tsalps/tsalps/transport"
)

// coreMargin is what pipelines keep of a worker's cores for each one that they use, so that a rise finds room.
const coreMargin = 1.25

// Worker is what the pipelines leave of one worker.
type Worker struct {
	transport.Worker
	health.State
	Draining bool
	// Tasks take a slot each, and Idle ones do not.
	Tasks, Idle int
	// Busy is the cores that they use on its machine, and Strained names one that misses its latency goal there.
	Busy     float64
	Strained string
	// trialTasks counts those of the trials that have been given room.
	trialTasks int
}

// room returns how many more tasks of trials the worker can take. Each needs a whole
// core, unless the trial has the worker to itself, on a machine that is mostly idle.
func (w *Worker) room() int {
	switch {
	case !w.Answering() || w.Draining || w.Strained != "":
		return 0
	case w.Tasks+w.Idle+w.trialTasks == 0 && 2*w.Busy < float64(w.Cores):
		return w.Slots
	}
	cores := w.Cores
	if w.Tasks+w.Idle > 0 || w.Busy > 0 {
		cores -= max(int(math.Ceil(coreMargin*w.Busy)), 1)
	}
	return max(min(w.Slots-w.Tasks, cores)-w.trialTasks, 0)
}

// Workers is all of them, in order of name.
type Workers []Worker

// Room returns how many more tasks of trials they can take.
func (ws Workers) Room() (tasks int) {
	for i := range ws {
		tasks += ws[i].room()
	}
	return tasks
}

// Seat is a trial's share of one process of a worker.
type Seat struct {
	incarnation uint64
	Tasks       int
}

// offer returns seats by worker for so many tasks, on the fewest workers, or nil. Unless it is 0, together bounds each seat.
func (ws Workers) offer(tasks, together int) map[string]Seat {
	roomiest := slices.SortedStableFunc(slices.Values(ws), func(a, b Worker) int {
		return cmp.Or(cmp.Compare(b.room(), a.room()), cmp.Compare(a.Tasks, b.Tasks))
	})
	seats := map[string]Seat{}
	for _, w := range roomiest {
		if taken := min(w.room(), tasks, cmp.Or(together, tasks)); taken > 0 {
			seats[w.Name], tasks = Seat{w.Incarnation, taken}, tasks-taken
		}
	}
	if tasks > 0 {
		return nil
	}
	return seats
}

// objection says why a trial cannot keep its seats, or is empty.
func (ws Workers) objection(seats map[string]Seat) string {
	for _, name := range slices.Sorted(maps.Keys(seats)) {
		switch w := ws.find(name); {
		case w == nil || w.Lost || w.Incarnation != seats[name].incarnation:
			return "worker " + name + " is lost"
		case w.Draining:
			return "worker " + name + " is draining"
		case w.Strained != "":
			return w.strain()
		case w.Answering() && w.room() < seats[name].Tasks:
			return "a pipeline needs worker " + name
		}
	}
	return ""
}

func (ws Workers) find(name string) *Worker {
	if i := slices.IndexFunc(ws, func(w Worker) bool { return w.Name == name }); i >= 0 {
		return &ws[i]
	}
	return nil
}

func (ws Workers) take(seats map[string]Seat) {
	for name, seat := range seats {
		ws.find(name).trialTasks += seat.Tasks
	}
}

func (w *Worker) strain() string {
	return fmt.Sprintf("%s misses its latency goal on the machine of worker %s", w.Strained, w.Name)
}

// shortage says why there is no offer, and whether more workers would mend that.
func (ws Workers) shortage(tasks, together int) (reason string, lacksWorkers bool) {
	calm := slices.Clone(ws)
	for i := range calm {
		if calm[i].Strained != "" {
			reason, calm[i].Strained = calm[i].strain(), ""
		}
	}
	if calm.offer(tasks, together) != nil {
		return reason, false
	}
	apart := ""
	if together > 0 && together < tasks {
		apart = fmt.Sprintf(", at most %d on a worker", together)
	}
	return fmt.Sprintf("it needs room for %s%s, and the workers can spare %d: start a worker",
		plural.Count(tasks, "task"), apart, calm.Room()), true
}
