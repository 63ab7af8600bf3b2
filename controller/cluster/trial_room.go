package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"net"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/tsalps/tsalps/raftstore"
)

// coreMargin is what pipelines keep of a worker's cores for each one that they use, so that a rise finds room.
const coreMargin = 1.25

// vacancy is what the pipelines leave of one worker.
type vacancy struct {
	standing
	// busy is the cores that they use on its machine, and strained names one that misses its latency goal there.
	busy     float64
	strained string
	// trialTasks counts those of the trials that have been given room.
	trialTasks int
}

// room returns how many more tasks of trials the worker can take. Each needs a whole
// core, unless the trial has the worker to itself, on a machine that is mostly idle.
func (v *vacancy) room() int {
	switch {
	case !v.usable() || v.strained != "":
		return 0
	case v.tasks+v.idle+v.trialTasks == 0 && 2*v.busy < float64(v.Cores):
		return v.Slots
	}
	cores := v.Cores
	if v.tasks+v.idle > 0 || v.busy > 0 {
		cores -= max(int(math.Ceil(coreMargin*v.busy)), 1)
	}
	return max(min(v.free(), cores)-v.trialTasks, 0)
}

// vacancies is those of all workers, in order of name.
type vacancies []vacancy

// vacancies returns the room that there would be with no trial.
func (l *leader) vacancies() vacancies {
	workers, busy, strained := l.roster.fleet(), map[string]float64{}, map[string]string{}
	for name, cores := range l.busyCores("") {
		worker, _ := workers.find(name)
		busy[hostOf(worker.Address)] += cores
	}
	l.eachActive(func(record raftstore.Pipeline) {
		if picture, _, err := l.sketch(record); err == nil && picture.Strained() {
			for _, address := range workers.addresses(record.Crew) {
				strained[hostOf(address)] = record.Definition.Name
			}
		}
	})
	all := make(vacancies, len(workers.workers))
	for i, worker := range workers.workers {
		host := hostOf(worker.Address)
		all[i] = vacancy{standing: worker, busy: busy[host], strained: strained[host]}
	}
	return all
}

// hostOf tells which workers share a machine, and so its cores.
func hostOf(address string) string {
	host, _, _ := net.SplitHostPort(address) // Workers that have none are taken for one machine.
	return host
}

func (vs vacancies) room() (tasks int) {
	for i := range vs {
		tasks += vs[i].room()
	}
	return tasks
}

// seat is a trial's share of one process of a worker.
type seat struct {
	incarnation uint64
	tasks       int
}

// offer returns seats by worker for so many tasks, on the fewest workers, or nil. Unless it is 0, together bounds each seat.
func (vs vacancies) offer(tasks, together int) map[string]seat {
	roomiest := slices.SortedStableFunc(slices.Values(vs), func(a, b vacancy) int {
		return cmp.Or(cmp.Compare(b.room(), a.room()), cmp.Compare(a.tasks, b.tasks))
	})
	seats := map[string]seat{}
	for _, v := range roomiest {
		if taken := min(v.room(), tasks, cmp.Or(together, tasks)); taken > 0 {
			seats[v.Name], tasks = seat{v.Incarnation, taken}, tasks-taken
		}
	}
	if tasks > 0 {
		return nil
	}
	return seats
}

// objection says why a trial cannot keep its seats, or is empty.
func (vs vacancies) objection(seats map[string]seat) string {
	for _, name := range slices.Sorted(maps.Keys(seats)) {
		switch v := vs.find(name); {
		case v == nil || v.lost || v.Incarnation != seats[name].incarnation:
			return "worker " + name + " is lost"
		case v.draining:
			return "worker " + name + " is draining"
		case v.strained != "":
			return v.strain()
		case v.answering() && v.room() < seats[name].tasks:
			return "a pipeline needs worker " + name
		}
	}
	return ""
}

func (vs vacancies) find(name string) *vacancy {
	if i := slices.IndexFunc(vs, func(v vacancy) bool { return v.Name == name }); i >= 0 {
		return &vs[i]
	}
	return nil
}

func (vs vacancies) take(seats map[string]seat) {
	for name, seat := range seats {
		vs.find(name).trialTasks += seat.tasks
	}
}

func (v *vacancy) strain() string {
	return fmt.Sprintf("%s misses its latency goal on the machine of worker %s", v.strained, v.Name)
}

// shortage says why there is no offer, and whether more workers would mend that.
func (vs vacancies) shortage(tasks, together int) (reason string, lacksWorkers bool) {
	calm := slices.Clone(vs)
	for i := range calm {
		if calm[i].strained != "" {
			reason, calm[i].strained = calm[i].strain(), ""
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
		english.Plural(tasks, "task", ""), apart, calm.room()), true
}
