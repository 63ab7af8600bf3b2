package placement

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// What a failure costs this engine, in seconds.
const (
	// detectSeconds is the time to notice a worker that has died, and startSeconds to commit and start a new attempt.
	detectSeconds = 0.1
	startSeconds  = 0.1
	// replaySeconds is the usual age of the last checkpoint.
	replaySeconds = 0.5
	// unknownRestore is the time to restore a row, until it is measured.
	unknownRestore = 300e-9
)

// The latency that is as bad as one more second of recovery: from any failure, and from that of each kind of domain.
const (
	workerHazard = 1e-4
	rackHazard   = 3e-4
	zoneHazard   = 1e-4
	hazard       = workerHazard + rackHazard + zoneHazard
)

// roughRecoveries estimates the recovery from the loss of each domain of a level,
// from the processor that would be left to catch up with, whatever the placement.
func (m *model) roughRecoveries(level int) []float64 {
	var needed, power float64
	for w := range m.hosts {
		power += m.hosts[w].power()
		for _, stage := range m.stages {
			needed += float64(stage.Tasks) * stage.on[w].cores * m.hosts[w].Speed / float64(len(m.hosts))
		}
	}
	recoveries := make([]float64, len(m.domains[level]))
	for d, lost := range m.domains[level] {
		left := power
		for _, w := range lost.hosts {
			left -= m.hosts[w].power()
		}
		load := 1.0
		if left > needed {
			load = needed / left
		}
		recoveries[d] = m.outage + (m.outage+replaySeconds)*catchUp(load)
	}
	return recoveries
}

// Recovery is what is expected to follow the loss of a domain.
type Recovery struct {
	// Tasks is how many were lost. If none were, the pipeline goes on and the rest is zero.
	Tasks int
	// Outage lasts until output flows again; Restore is the part of it that rebuilds state.
	Outage, Restore time.Duration
	// CatchUp then lasts until the backlog is gone. It is zero if the pipeline is Overloaded, and so never catches up.
	CatchUp    time.Duration
	Overloaded bool
}

// PredictRecovery says what happens to the current placement if the processes of a domain are
// killed: the whole job starts again from its checkpoint, where Place puts it among the workers
// that are left. If those have too few slots, the error is a *CapacityError.
func PredictRecovery(problem Problem, lost Domain) (Recovery, error) {
	gone := make(map[string]bool)
	problem.Workers = slices.DeleteFunc(slices.Clone(problem.Workers), func(worker Worker) bool {
		domains := worker.domains()
		gone[worker.Name] = slices.Contains(domains[:], lost)
		return gone[worker.Name]
	})
	var recovery Recovery
	for _, stage := range problem.Stages {
		for _, name := range stage.Current {
			if gone[name] {
				recovery.Tasks++
			}
		}
	}
	if recovery.Tasks == 0 {
		return recovery, nil
	}
	after, err := Place(problem)
	if err != nil {
		return recovery, err
	}
	restore, load := newModel(problem).bottlenecks(after.Workers)
	outage := detectSeconds + startSeconds + restore
	recovery.Outage, recovery.Restore, recovery.Overloaded = duration(outage), duration(restore), load >= 1
	if !recovery.Overloaded {
		recovery.CatchUp = duration((outage + replaySeconds) * load / (1 - load))
	}
	return recovery, nil
}

// WorstOutage returns the longest outage that follows the kill of one worker. Each
// prediction is a whole placement, so only the few workers with most state are tried.
func WorstOutage(problem Problem) (worst time.Duration, err error) {
	const tried = 8
	rows := make(map[string]float64)
	for _, stage := range problem.Stages {
		for _, name := range stage.Current {
			rows[name] += stage.StateRows / float64(len(stage.Current))
		}
	}
	names := slices.SortedFunc(maps.Keys(rows), func(a, b string) int {
		return cmp.Or(cmp.Compare(rows[b], rows[a]), cmp.Compare(a, b))
	})
	for _, name := range names[:min(len(names), tried)] {
		recovery, err := PredictRecovery(problem, Domain{Level: WorkerLevel, Name: name})
		if err != nil {
			return 0, err
		}
		worst = max(worst, recovery.Outage)
	}
	return worst, nil
}

// bottlenecks returns the longest restore and the highest load of any task or worker.
func (m *model) bottlenecks(workers [][]string) (restore, load float64) {
	sums := make([]demand, len(m.hosts))
	for s, names := range workers {
		for _, name := range names {
			w := m.find(name)
			h, d := &m.hosts[w], &m.stages[s].on[w]
			sums[w].add(d, 1)
			spare := max(h.cores-h.Busy, h.cores*(1-saturated))
			restore = max(restore, d.restore, sums[w].restore/spare)
			load = max(load, d.load, sums[w].cores/spare)
		}
	}
	return restore, load
}

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }
