package study

import (
	"cmp"
	"slices"

	"github.com/tsalps/tsalps/controller/tuning/search"
	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/pipeline"
)

// Result is what the trials of one configuration have shown.
type Result struct {
	Configuration trial.Configuration
	Outcomes      []trial.Outcome
	// Met counts the trials that met both goals, and Recovered those that caught up after their failure.
	Met, Recovered int
	// Latency and Recovery are in seconds, Throughput in records a second and Memory in bytes.
	Latency, Throughput, Recovery, Memory Estimate
	Cores                                 float64
	// Strain is the largest share of a goal that a trial took.
	Strain float64

	// running counts its trials under way.
	running int
}

// Meets reports whether every trial met both goals.
func (r *Result) Meets() bool { return r.Met > 0 && r.Met == len(r.Outcomes) }

func (r *Result) cost() float64 { return search.Cost(r.Cores, r.Memory.Mean) }

// oddities counts the settings that the engine would not have chosen.
func (r *Result) oddities() int {
	s := r.Configuration.Settings
	return min(s.Batch, 1) + int(min(s.Memory, 1)) + min(s.Slots, 1)
}

func (r *Result) add(outcome trial.Outcome, goals pipeline.Goals) {
	if r.Outcomes = append(r.Outcomes, outcome); outcome.Meets(goals) {
		r.Met++
	}
	if outcome.Recovered {
		r.Recovered++
	}
	r.Cores = max(r.Cores, outcome.Cores)
	r.Strain = max(r.Strain, outcome.Latency.Seconds()/goals.Latency.Seconds(), outcome.Recovery.Seconds()/goals.Recovery.Seconds())
}

func estimateAll(results []*Result) {
	// Latencies are counted in buckets up to 6% wide, and this is the deviation within one.
	const latencyGrain = 0.017
	of := func(grain float64, figure func(trial.Outcome) (value float64, measured bool)) []Estimate {
		samples := make([][]float64, len(results))
		for i, result := range results {
			for _, outcome := range result.Outcomes {
				if value, measured := figure(outcome); measured {
					samples[i] = append(samples[i], value)
				}
			}
		}
		return estimateEach(samples, grain)
	}
	latency := of(latencyGrain, func(o trial.Outcome) (float64, bool) { return o.Latency.Seconds(), true })
	throughput := of(0, func(o trial.Outcome) (float64, bool) { return o.Throughput, true })
	// Trials that never caught up all have the same figure, which would narrow the intervals of the others.
	recovery := of(0, func(o trial.Outcome) (float64, bool) { return o.Recovery.Seconds(), o.Recovered })
	memory := of(0, func(o trial.Outcome) (float64, bool) { return float64(o.Memory), true })
	for i, r := range results {
		r.Latency, r.Throughput, r.Recovery, r.Memory = latency[i], throughput[i], recovery[i], memory[i]
	}
}

// rank returns those that have had a trial, the best first: those that meet the goals by their cost, and then the others
// by how near they came. Where costs differ by no more than chance, the plainer comes first, and then the better tried.
func rank(results []*Result) []*Result {
	const sameCost = 1.03
	var meeting, missing []*Result
	estimateAll(results)
	for _, r := range results {
		if r.Meets() {
			meeting = append(meeting, r)
		} else if len(r.Outcomes) > 0 {
			missing = append(missing, r)
		}
	}
	slices.SortStableFunc(meeting, func(a, b *Result) int { return cmp.Compare(a.cost(), b.cost()) })
	for rest := meeting; len(rest) > 0; {
		alike := 1
		for alike < len(rest) && rest[alike].cost() <= sameCost*rest[0].cost() {
			alike++
		}
		slices.SortStableFunc(rest[:alike], func(a, b *Result) int {
			return cmp.Or(a.oddities()-b.oddities(), len(b.Outcomes)-len(a.Outcomes), cmp.Compare(a.Strain, b.Strain))
		})
		rest = rest[alike:]
	}
	slices.SortStableFunc(missing, func(a, b *Result) int {
		return cmp.Or(min(b.Recovered, 1)-min(a.Recovered, 1), cmp.Compare(a.Strain, b.Strain))
	})
	return append(meeting, missing...)
}
