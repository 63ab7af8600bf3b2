package placement

import (
	"strconv"
	"time"

	"github.com/tsalps/tsalps/scaler/placement"
)

// Method is a way to place tasks.
type Method string

// The methods. Ares is Nirvana as it was published, and Nirvana the one in this product.
const (
	RoundRobin Method = "round-robin"
	CoLocation Method = "co-location"
	Ares       Method = "ares"
	Nirvana    Method = "nirvana"
)

// Methods lists them all.
func Methods() []Method { return []Method{RoundRobin, CoLocation, Ares, Nirvana} }

// place lays out the pipeline, which ran as before until now if that is not nil.
func (m Method) place(w *world, before layout) (layout, error) {
	var slots, tasks int
	for _, machine := range w.machines {
		slots += machine.slots
	}
	for _, stage := range w.stages {
		tasks += stage.tasks
	}
	switch {
	case tasks > slots:
		return nil, &placement.CapacityError{Tasks: tasks, Slots: slots}
	case m == RoundRobin:
		return roundRobin(w), nil
	case m == CoLocation:
		return coLocate(w), nil
	case m == Ares:
		return publishedNirvana(w), nil
	default:
		return nirvana(w, before)
	}
}

func nirvana(w *world, before layout) (layout, error) {
	result, err := placement.Place(w.problem(before))
	if err != nil {
		return nil, err
	}
	numbers := make(map[string]int, len(w.machines))
	for i, m := range w.machines {
		numbers[m.name] = i
	}
	l := w.emptyLayout()
	for s, names := range result.Workers {
		for task, name := range names {
			l[s][task] = numbers[name]
		}
	}
	return l, nil
}

// problem is what a controller would have measured of the world.
func (w *world) problem(before layout) (problem placement.Problem) {
	const recordsInMessage = 100
	problem.Outage.Start = restartSeconds
	for _, m := range w.machines {
		problem.Workers = append(problem.Workers, placement.Worker{
			Name: m.name, Zone: strconv.Itoa(m.zone), Rack: strconv.Itoa(m.rack), Slots: m.slots, Taken: m.taken,
			Cores: m.cores + m.taken, Busy: float64(m.taken), Speed: m.believed, Delay: time.Duration(m.latency * float64(time.Second)),
		})
	}
	for s, stage := range w.stages {
		seconds := stage.computing + stage.waiting
		measured := placement.Stage{
			Name: strconv.Itoa(s), Tasks: stage.tasks, StateRows: stage.rows() * float64(stage.tasks),
			Rate: w.rate * stage.flow * recordsInMessage, Seconds: seconds / recordsInMessage, Waiting: stage.waiting / seconds,
			Reads: s == 0, Writes: len(stage.to) == 0, LeadBytes: w.rate * stage.flow * stage.bytes,
		}
		if measured.Reads {
			measured.LeadBytes = w.rate * sourceBytes
		}
		for _, from := range stage.from {
			bytes := w.rate * w.stages[from].flow * w.stages[from].bytes
			measured.Inputs = append(measured.Inputs, placement.Edge{From: from, Bytes: bytes})
		}
		if before != nil {
			for _, m := range before[s] {
				measured.Current = append(measured.Current, w.machines[m].name)
			}
		}
		problem.Stages = append(problem.Stages, measured)
	}
	return problem
}
