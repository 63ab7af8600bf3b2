package placement

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/tsalps/tsalps/scaler/recovery"
)

// usualAge is that of the last checkpoint. Checkpoints are further apart only where a recovery has time to spare.
const usualAge = recovery.DefaultInterval / 2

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
		load := saturated
		if left*saturated > needed {
			load = needed / left
		}
		recoveries[d] = m.recoveryAt(m.restore, load).Seconds(load * usualAge.Seconds())
	}
	return recoveries
}

// recoveryAt returns the terms of one whose bottleneck has some load.
func (m *model) recoveryAt(restore, load float64) recovery.Terms {
	return recovery.Terms{Start: m.pace.Start, Restore: restore, Rate: load, Capacity: 1}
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
	var predicted Recovery
	for _, stage := range problem.Stages {
		for _, name := range stage.Current {
			if gone[name] {
				predicted.Tasks++
			}
		}
	}
	if predicted.Tasks == 0 {
		return predicted, nil
	}
	after, err := Place(problem)
	if err != nil {
		return predicted, err
	}
	m := newModel(problem)
	terms := m.recoveryAt(m.bottlenecks(after.Workers))
	predicted.Outage, predicted.Restore, predicted.Overloaded = duration(terms.Outage()), duration(terms.Restore), terms.Rate >= 1
	if !predicted.Overloaded {
		predicted.CatchUp = duration(terms.CatchUp(terms.Rate * usualAge.Seconds()))
	}
	return predicted, nil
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
		predicted, err := PredictRecovery(problem, Domain{Level: WorkerLevel, Name: name})
		if err != nil {
			return 0, err
		}
		worst = max(worst, predicted.Outage)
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
