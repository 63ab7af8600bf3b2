package search

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/pipeline"
)

const (
	// mostResults are kept, and each level's models learn from the mostModelled that are nearest to its rate.
	mostResults, mostModelled = 96, 40
	// shelfLife is how long a result counts, since a pipeline's input changes.
	shelfLife = 7 * 24 * time.Hour
	// mostBreaches are kept, each for breachLife.
	mostBreaches, breachLife = 16, 24 * time.Hour
)

// evidence is what has been seen, the oldest first.
type evidence struct {
	// Learnt counts the results that there have ever been.
	Learnt         int             `json:"learnt"`
	Results        []result        `json:"results,omitempty"`
	Breaches       []breach        `json:"breaches,omitempty"`
	LatencySamples []latencySample `json:"sightings,omitempty"`
}

// result is a trial with an outcome whose numbers all have logarithms. At is zero for one that never lapses.
type result struct {
	Trial
	Outcome trial.Outcome `json:"outcome"`
	At      time.Time     `json:"at,omitzero"`
}

// breach is a configuration under which the real pipeline broke a goal, at a level of load that it was chosen for.
type breach struct {
	Trial
	At time.Time `json:"at"`
	// OnDisk is the share of the state that was, and Tight says that a stage was at its ceiling.
	OnDisk float64 `json:"on_disk,omitempty"`
	Tight  bool    `json:"tight,omitempty"`
}

// newResult fills in what the trial could not measure, unless that is too much.
func newResult(t Trial, o trial.Outcome, at time.Time) (r result, usable bool) {
	if !positive(t.Rate) || !positive(o.Cores) || o.Memory <= 0 {
		return r, false
	}
	if !positive(o.Throughput) {
		if o.Throughput = t.Rate / 2; o.Recovered {
			o.Throughput = t.Rate * 2
		}
	}
	// A stage that was not measured may be the slowest. How far one is from mattering at all is of no interest.
	const idle = 0.01
	work := make([]float64, len(t.Configuration.Tasks))
	for i := range work {
		if work[i] = 1 / o.Throughput; len(o.Work) == len(work) && (positive(o.Work[i]) || o.Work[i] == 0) {
			work[i] = max(o.Work[i], idle/o.Throughput)
		}
	}
	o.Rate, o.Work, o.State, o.Recovery = t.Rate, work, max(o.State, 0), max(o.Recovery, time.Millisecond)
	t.Configuration.Tasks = slices.Clone(t.Configuration.Tasks)
	return result{t, o, at}, true
}

func positive(x float64) bool { return x > 0 && !math.IsInf(x, 1) }

// use returns the share of its throughput that the rate took.
func (r *result) use() float64 { return r.Rate / r.Outcome.Throughput }

// add makes room at the rate that has most results, where it gives up the oldest but for the cheapest success.
func (e *evidence) add(added result, goals pipeline.Goals) {
	e.Learnt++
	if e.Results = append(e.Results, added); len(e.Results) <= mostResults {
		return
	}
	byRate, fullest := map[float64][]int{}, e.Results[0].Rate
	for i, r := range e.Results {
		if byRate[r.Rate] = append(byRate[r.Rate], i); len(byRate[r.Rate]) > len(byRate[fullest]) {
			fullest = r.Rate
		}
	}
	price := func(i int) float64 {
		if o := e.Results[i].Outcome; o.Meets(goals) {
			return Cost(o.Cores, float64(o.Memory))
		}
		return math.Inf(1)
	}
	crowded := byRate[fullest]
	if len(crowded) > 1 && slices.MinFunc(crowded, func(a, b int) int { return cmp.Compare(price(a), price(b)) }) == crowded[0] {
		crowded = crowded[1:]
	}
	e.Results = slices.Delete(e.Results, crowded[0], crowded[0]+1)
}

func (e *evidence) blame(b breach) {
	e.Breaches = append(e.Breaches[max(len(e.Breaches)+1-mostBreaches, 0):], b)
}

// lapse forgets what is too old, and reports whether anything was.
func (e *evidence) lapse(now time.Time) bool {
	before := len(e.Results) + len(e.Breaches) + len(e.LatencySamples)
	e.Results = slices.DeleteFunc(e.Results, func(r result) bool { return !r.At.IsZero() && now.Sub(r.At) > shelfLife })
	e.Breaches = slices.DeleteFunc(e.Breaches, func(b breach) bool { return now.Sub(b.At) > breachLife })
	e.LatencySamples = slices.DeleteFunc(e.LatencySamples, func(s latencySample) bool { return now.Sub(s.At) > shelfLife })
	return len(e.Results)+len(e.Breaches)+len(e.LatencySamples) < before
}

func (e *evidence) rates() (rates []float64) {
	for _, r := range e.Results {
		rates = append(rates, r.Rate)
	}
	slices.Sort(rates)
	return slices.Compact(rates)
}

// nearest returns the results that a level learns from. Of those that are as near, it prefers the newer.
func (e *evidence) nearest(rate float64) []result {
	results := slices.Clone(e.Results)
	slices.Reverse(results)
	slices.SortStableFunc(results, func(a, b result) int {
		return cmp.Compare(math.Abs(math.Log(a.Rate/rate)), math.Abs(math.Log(b.Rate/rate)))
	})
	return results[:min(len(results), mostModelled)]
}

// verdicts counts the trials that speak for a configuration and against it.
// A success counts for all lower rates too, and a failure for all higher ones.
func (e *evidence) verdicts(t Trial, goals pipeline.Goals) (met, missed int) {
	for i := range e.Results {
		switch r := &e.Results[i]; {
		case !same(r.Configuration, t.Configuration):
		case r.Outcome.Meets(goals):
			if r.Rate >= t.Rate {
				met++
			}
		case r.Rate <= t.Rate:
			missed++
		}
	}
	return met, missed
}

// bars reports whether a breach rules out a configuration that has so much of its state on disk:
// one at this rate or a lower one that was of the same, or had no less of what it ran short of.
func (e *evidence) bars(t Trial, onDisk float64) bool {
	return slices.ContainsFunc(e.Breaches, func(b breach) bool {
		noLarger := slices.EqualFunc(t.Configuration.Tasks, b.Configuration.Tasks, func(has, had int) bool { return has <= had })
		return b.Rate <= t.Rate &&
			(same(t.Configuration, b.Configuration) || (b.Tight || b.OnDisk > 0) && noLarger && onDisk >= b.OnDisk)
	})
}
