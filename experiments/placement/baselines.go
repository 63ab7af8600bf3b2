package placement

import (
	"cmp"
	"slices"
)

// roundRobin deals the tasks to the machines that have room, one each in turn, as Storm does.
func roundRobin(w *world) layout {
	l, used, next := w.emptyLayout(), make([]int, len(w.machines)), 0
	for s := range l {
		for task := range l[s] {
			for used[next] == w.machines[next].slots {
				next = (next + 1) % len(used)
			}
			l[s][task] = next
			used[next]++
			next = (next + 1) % len(used)
		}
	}
	return l
}

// coLocate is a traffic-aware scheduler in the manner of T-Storm and R-Storm. Each task goes where it
// has most traffic: on the machine, else in the rack, else in the zone, and among equals where most
// processor is free. It overloads no machine, and takes the stages in step so that neighbours meet.
func coLocate(w *world) layout {
	l := w.emptyLayout()
	c := colocator{world: w, used: make([]int, len(w.machines)), busy: make([]float64, len(w.machines))}
	for range w.stages {
		c.near = append(c.near, [3][]float64{make([]float64, len(w.machines)), make([]float64, w.racks), make([]float64, zones)})
	}
	type turn struct{ stage, task int }
	var turns []turn
	for s := range l {
		for task := range l[s] {
			turns = append(turns, turn{s, task})
		}
	}
	slices.SortStableFunc(turns, func(a, b turn) int { return cmp.Compare(a.task*len(l[b.stage]), b.task*len(l[a.stage])) })
	for _, t := range turns {
		l[t.stage][t.task] = c.place(t.stage)
	}
	return l
}

type colocator struct {
	*world
	used []int
	busy []float64
	// near is the traffic that a task of each stage would have within each machine, rack and zone.
	near [][3][]float64
}

func (c *colocator) place(s int) int {
	const mostBusy = 0.8
	stage, near := &c.stages[s], &c.near[s]
	needed := c.rate * stage.flow * stage.computing / float64(stage.tasks)
	choice, best := 0, [5]float64{-1}
	for i, m := range c.machines {
		power := float64(m.cores) * m.believed
		score := [5]float64{0, near[0][i], near[1][m.rack], near[2][m.zone], power - c.busy[i]}
		if c.busy[i]+needed <= mostBusy*power {
			score[0] = 1
		}
		if c.used[i] < m.slots && slices.Compare(score[:], best[:]) > 0 {
			choice, best = i, score
		}
	}
	c.used[choice]++
	c.busy[choice] += needed
	for _, other := range slices.Concat(stage.from, stage.to) {
		sender := &c.stages[min(s, other)]
		for level, domain := range [3]int{choice, c.machines[choice].rack, c.machines[choice].zone} {
			c.near[other][level][domain] += sender.flow * sender.bytes / float64(stage.tasks*c.stages[other].tasks)
		}
	}
	return choice
}
