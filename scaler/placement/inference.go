package placement

import (
	"cmp"
	"maps"
	"slices"
)

// sortedKeys fixes the order of sums, and so their rounding.
func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// shareProcessor finds which stages wait. Processor time is measured for the whole pipeline
// only. Waiting makes a record slow, so the stages with the quickest records are given it first.
func (m *Measurements) shareProcessor(stages []Stage) {
	if m.cpu == 0 {
		return
	}
	order := make([]*Stage, len(stages))
	for s := range stages {
		order[s] = &stages[s]
	}
	slices.SortStableFunc(order, func(a, b *Stage) int { return cmp.Compare(a.Seconds, b.Seconds) })
	cores := m.cpu / m.seconds
	for _, stage := range order {
		if busy := stage.Rate * stage.Seconds; busy > 0 {
			used := min(busy, cores)
			stage.Waiting, cores = 1-used/busy, cores-used
		}
	}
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
		worker.Speed = cmp.Or(worker.Speed, (expected[worker.Name]+trustSeconds)/(took[worker.Name]+trustSeconds))
	}
}
