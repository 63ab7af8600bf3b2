package placement

import (
	"cmp"
	"math"
	"slices"
)

// The weights of latency and recovery in Ares. Its costs have no unit; it is given milliseconds here.
const (
	aresLatency, aresRecovery = 0.1, 0.9
	aresUnit                  = 1e3
)

// ares is Nirvana as published, with its test for a shared rack applied to upstream tasks too. Like the
// original it knows no limit of slots or cores. Unlike it, it plays again after a failure, where the original draws lots.
type ares struct {
	*world
	layout layout
	layer  []int
	// up and down count the paths from the sources to a task and from it to the sinks.
	up, down []float64
	paths    float64
	// guests and work are the number of tasks on each machine and the sum of their costs.
	guests, work []float64
}

func publishedNirvana(w *world) layout {
	a := newAres(w)
	order := make([]int, len(w.stages))
	for s := range order {
		order[s] = s
	}
	slices.SortStableFunc(order, func(s, t int) int {
		return cmp.Or(cmp.Compare(a.layer[s], a.layer[t]), cmp.Compare(w.stages[t].tasks, w.stages[s].tasks))
	})
	next := 0
	for _, s := range order {
		for task := range a.layout[s] {
			for w.machines[next].slots == 0 {
				next = (next + 1) % len(w.machines)
			}
			a.layout[s][task] = next
			a.add(s, next, 1)
			next = (next + 1) % len(w.machines)
		}
	}
	for moved := true; moved; {
		moved = false
		for _, s := range order {
			moved = a.sweep(s) || moved
		}
	}
	return a.layout
}

func newAres(w *world) *ares {
	stages := len(w.stages)
	a := &ares{
		world: w, layout: w.emptyLayout(), layer: make([]int, stages), up: make([]float64, stages), down: make([]float64, stages),
		guests: make([]float64, len(w.machines)), work: make([]float64, len(w.machines)),
	}
	paths := func(counts []float64, neighbours []int) (sum float64) {
		for _, other := range neighbours {
			sum += float64(w.stages[other].tasks) * counts[other]
		}
		return max(sum, 1)
	}
	for s, stage := range w.stages {
		a.up[s], a.layer[s] = paths(a.up, stage.from), 1
		if len(stage.from) > 0 {
			a.layer[s] += a.layer[slices.MinFunc(stage.from, func(p, q int) int { return cmp.Compare(a.layer[p], a.layer[q]) })]
		}
	}
	for s, stage := range slices.Backward(w.stages) {
		a.down[s] = paths(a.down, stage.to)
	}
	a.paths = float64(w.stages[0].tasks) * a.down[0]
	return a
}

// own is the weighted cost of a task alone on a machine.
func (a *ares) own(s, m int) float64 {
	stage := &a.stages[s]
	return aresLatency * a.up[s] * a.down[s] / a.paths * aresUnit * (stage.computing/a.machines[m].believed + stage.waiting)
}

func (a *ares) add(s, m int, tasks float64) {
	a.guests[m] += tasks
	a.work[m] += tasks * a.own(s, m)
}

// withNeighbours is the cost of transfer and recovery for a task of a stage on each machine.
func (a *ares) withNeighbours(s int) []float64 {
	costs := make([]float64, len(a.machines))
	for _, other := range slices.Concat(a.stages[s].from, a.stages[s].to) {
		from, to := min(s, other), max(s, other)
		var parents float64
		for _, parent := range a.stages[to].from {
			parents += float64(a.stages[parent].tasks)
		}
		transfer := aresLatency * a.up[from] * a.down[to] / a.paths * aresUnit
		recovery := aresRecovery / float64(a.racks) * parents * float64(a.layer[to])
		for _, there := range a.layout[other] {
			for m := range costs {
				costs[m] += transfer * a.latency(m, there) / 2
				if a.machines[m].rack == a.machines[there].rack {
					costs[m] += recovery / 2
				}
			}
		}
	}
	return costs
}

// sweep moves each task of a stage to its cheapest machine.
func (a *ares) sweep(s int) (moved bool) {
	const leastGain = 1e-9
	neighbours := a.withNeighbours(s)
	cost := func(m int) float64 { return a.work[m] + (a.guests[m]+1)*a.own(s, m) + neighbours[m] }
	for task, from := range a.layout[s] {
		a.add(s, from, -1)
		to, least := from, math.Inf(1)
		for m := range a.machines {
			if a.machines[m].slots > 0 && cost(m) < least {
				to, least = m, cost(m)
			}
		}
		if least > cost(from)-leastGain {
			to = from
		}
		a.layout[s][task] = to
		a.add(s, to, 1)
		moved = moved || to != from
	}
	return moved
}
