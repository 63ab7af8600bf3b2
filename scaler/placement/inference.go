package placement

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// sortedKeys fixes the order of sums, and so their rounding.
func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// waiting gives the part of each stage's time that needs no processor. Processor time is measured for the whole
// pipeline only. Waiting makes a record slow, so the stages with the quickest records are given it first.
func (m *Measurements) waiting() map[string]float64 {
	if m.cpu == 0 {
		return nil
	}
	totals := make(map[string]effort, len(m.stages))
	for name, sums := range m.stages {
		if total := sums.total(); total.records > 0 && total.busy > 0 {
			totals[name] = total
		}
	}
	order := sortedKeys(totals)
	slices.SortStableFunc(order, func(a, b string) int {
		return cmp.Compare(totals[a].busy/totals[a].records, totals[b].busy/totals[b].records)
	})
	waiting, cores := make(map[string]float64, len(order)), m.cpu/m.seconds
	for _, name := range order {
		busy := totals[name].busy / m.stages[name].seconds
		used := min(busy, cores)
		waiting[name], cores = 1-used/busy, cores-used
	}
	return waiting
}

// separateSpeeds tells slow workers from dear stages, by comparing workers that compute for the same stage.
func (m *Measurements) separateSpeeds(problem *Problem) {
	expected, took := make(map[string]float64), make(map[string]float64)
	for _, stage := range problem.Stages {
		sums := m.stages[stage.Name]
		if sums == nil || len(sums.on) < 2 {
			continue
		}
		for name, done := range sums.on {
			expected[name] += (1 - stage.Waiting) * done.records * stage.Seconds
			took[name] += (1 - stage.Waiting) * done.busy
		}
	}
	for w := range problem.Workers {
		worker := &problem.Workers[w]
		speed := (expected[worker.Name] + trustSeconds) / (took[worker.Name] + trustSeconds)
		if math.Abs(speed-1) < doubt {
			speed = 1
		}
		worker.Speed = cmp.Or(worker.Speed, speed)
	}
}
