package placement

import (
	"math"
	"slices"
)

const (
	// restartSeconds is the time to notice a failure and start tasks elsewhere.
	restartSeconds = 0.2
	// checkpointAge is the mean for a checkpoint every second.
	checkpointAge = 0.5
	// A row of state has rowBytes, and a core of a usual machine rebuilds it in rowSeconds.
	rowBytes, rowSeconds = 32, 250e-9
)

// caughtUp is when something at a given load has worked off its backlog, if it starts so long after the failure.
func caughtUp(start, load float64) float64 {
	if load >= 1 {
		return math.Inf(1)
	}
	return start + (start+checkpointAge)*load/(1-load)
}

// restart is the recovery of this engine. Every worker reads the whole checkpoint and rebuilds its
// tasks on as many cores as it has; when the last is done, the job replays at the pace of its bottleneck.
func (w *world) restart(l layout) float64 {
	var bytes, slowest float64
	cores := make([][]float64, len(w.machines))
	for s, stage := range w.stages {
		for _, m := range l[s] {
			if cores[m] == nil {
				cores[m] = make([]float64, w.machines[m].cores)
			}
			first := &cores[m][slices.Index(cores[m], slices.Min(cores[m]))]
			*first += stage.rows() * rowSeconds / w.machines[m].speed
			bytes, slowest = bytes+stage.rows()*rowBytes, max(slowest, *first)
		}
	}
	return caughtUp(restartSeconds+bytes/portBytes+slowest, w.loads(l).highest())
}

// cascade is the recovery that Ares assumes. Only lost tasks start again, and
// each replays its input once the lost tasks that feed it have caught up.
func (w *world) cascade(before, after layout) (last float64) {
	busy := w.loads(after)
	done := make([]float64, len(w.stages))
	for s, stage := range w.stages {
		fed := 0.0
		for _, from := range stage.from {
			fed = max(fed, done[from])
		}
		for task, m := range after[s] {
			if w.machines[before[s][task]].slots == 0 {
				restored := restartSeconds + stage.rows()*(rowBytes/portBytes+rowSeconds/w.machines[m].speed)
				done[s] = max(done[s], caughtUp(max(fed, restored), max(busy.tasks[s][task], busy.cores[m])))
			}
		}
		last = max(last, done[s])
	}
	return last
}
