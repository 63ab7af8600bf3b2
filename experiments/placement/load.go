package placement

import "slices"

// loads is the part of the time for which each task, each machine's cores and each wire is busy at the world's rate.
type loads struct {
	tasks        [][]float64
	cores, wires []float64
}

// loads adds up the steady flows between all tasks.
func (w *world) loads(l layout) loads {
	sum := loads{cores: make([]float64, len(w.machines)), wires: make([]float64, w.wires())}
	// carry sends so many bytes a second, and returns the processor that it takes to receive them.
	carry := func(from, to int, bytes float64) (computing float64) {
		for step := 0; ; step++ {
			wire, capacity, ok := w.wire(from, to, step)
			if !ok {
				return computing
			}
			sum.wires[wire] += bytes / capacity
			computing = bytes * secondsPerReceivedByte
		}
	}
	for s, stage := range w.stages {
		tasks := make([]float64, stage.tasks)
		rate := w.rate * stage.flow / float64(stage.tasks)
		for task, m := range l[s] {
			computing := rate * stage.computing
			if s == 0 {
				computing += carry(l.lead(), m, rate*sourceBytes)
			}
			for _, from := range stage.from {
				sender := &w.stages[from]
				for _, other := range l[from] {
					computing += carry(other, m, w.rate*sender.flow*sender.bytes/float64(sender.tasks*stage.tasks))
				}
			}
			if len(stage.to) == 0 {
				carry(m, l.lead(), rate*stage.bytes)
			}
			computing /= w.machines[m].speed
			tasks[task] = computing + rate*stage.waiting
			sum.cores[m] += computing / float64(w.machines[m].cores)
		}
		sum.tasks = append(sum.tasks, tasks)
	}
	return sum
}

// highest is the load of the bottleneck. Backpressure holds the whole job to its pace.
func (l loads) highest() float64 {
	return slices.Max(slices.Concat(slices.Concat(l.tasks...), l.cores, l.wires))
}
