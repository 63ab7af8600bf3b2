package recovery

import (
	"iter"
	"math"
	"slices"
	"time"

	"github.com/tsalps/tsalps/pipeline"
)

const (
	// DefaultInterval is the time between two checkpoints where nothing better is known.
	DefaultInterval = time.Second
	// The longest interval is the recovery goal, but within these. Beyond them there is hardly any work left to save.
	leastCap, mostCap = time.Minute, 4 * time.Minute
	// briefShare of the goal is too little to be worth shortening.
	briefShare = 1.0 / 30
	// An interval is lengthened only by worthLengthening, and once that has been possible for the goal, or leastPatience.
	worthLengthening, leastPatience = 1.3, 5.0
	// Each one that is taken back within twice that wait, or within soon, doubles it and adds regretted to that factor.
	soon, regretted, mostRegrets = 300.0, 0.15, 4.0
)

// Choice is the question of how often to take a checkpoint.
type Choice struct {
	// Goal is the time that a recovery may take, and Latency the goal for records.
	Goal, Latency float64
	// Expected and Feared are the terms of a recovery.
	Expected, Feared Terms
	Tariff           Tariff
	// Cores is how many share the work of checkpoints.
	Cores float64

	// borne keeps the answer of bearable.
	borne []time.Duration
}

// intervals yields the round ones to choose from, the shortest first.
func (c *Choice) intervals() iter.Seq[time.Duration] {
	longest := min(max(c.Goal, leastCap.Seconds()), mostCap.Seconds())
	return func(yield func(time.Duration) bool) {
		for _, times := range [...]time.Duration{1, 2, 3, 5, 7} {
			if !yield(times * pipeline.ShortestCheckpoint) {
				return
			}
		}
		for decade := time.Second; ; decade *= 10 {
			for _, tenths := range [...]time.Duration{10, 12, 15, 17, 20, 25, 30, 35, 40, 45, 50, 60, 70, 80} {
				if interval := decade * tenths / 10; interval.Seconds() > longest || !yield(interval) {
					return
				}
			}
		}
	}
}

// Worst returns the recovery from a failure at the worst moment.
func (c *Choice) Worst(terms Terms, interval time.Duration) float64 {
	return terms.Seconds(terms.Rate * c.Tariff.Oldest(interval.Seconds()))
}

// bearable returns the intervals whose checkpoints leave the capacity and the latency goal alone, or failing that the capacity.
// If there are none, their cost is no ground for a choice, other than against taking more than by default.
func (c *Choice) bearable() []time.Duration {
	if c.borne != nil {
		return c.borne
	}
	all := slices.Collect(c.intervals())
	for _, latency := range []float64{c.Latency, math.Inf(1)} {
		c.borne = slices.DeleteFunc(slices.Clone(all), func(interval time.Duration) bool {
			return !c.Tariff.bearable(interval.Seconds(), c.Cores, latency)
		})
		if len(c.borne) > 0 {
			return c.borne
		}
	}
	c.borne = all[slices.Index(all, DefaultInterval):]
	return c.borne
}

// longestWith returns the longest bearable interval of which something holds, or 0.
func (c *Choice) longestWith(holds func(time.Duration) bool) time.Duration {
	for _, interval := range slices.Backward(c.bearable()) {
		if holds(interval) {
			return interval
		}
	}
	return 0
}

// Shortest returns the shortest interval whose checkpoints can be borne.
func (c *Choice) Shortest() time.Duration { return c.bearable()[0] }

// Longest returns the longest interval that keeps both goals safe, or 0 if there is none.
func (c *Choice) Longest() time.Duration {
	return c.longestWith(func(interval time.Duration) bool { return c.Worst(c.Feared, interval) <= c.Goal })
}

// Brief returns an interval that is so small a part of a recovery that a shorter one would gain next to nothing.
func (c *Choice) Brief() time.Duration {
	enough := max(c.Goal*briefShare, min(c.Expected.Outage(), DefaultInterval.Seconds())) * (1 + leastDoubt)
	return max(c.Shortest(), c.longestWith(func(interval time.Duration) bool { return interval.Seconds() <= enough }))
}

// Best returns the interval to have: a safe one, but shorter than Brief only if the goal is expected to need that.
// If the goal is out of reach, more checkpoints would be wasted, and it is 0 for the engine's own if that can be borne.
func (c *Choice) Best() time.Duration {
	brief := c.Brief()
	best := max(c.Longest(), c.longestWith(func(interval time.Duration) bool {
		return interval <= brief && c.Worst(c.Expected, interval)*(1+leastDoubt) <= c.Goal
	}))
	if best == 0 && c.Shortest() > DefaultInterval {
		return c.Shortest()
	}
	return best
}

// Headroom returns the least multiple of the load that meets the goal at an interval. It is infinite if none does.
// Tasks that stand ready cost far more than checkpoints, so it allows only for the least doubt.
func (c *Choice) Headroom(interval time.Duration) float64 {
	terms := c.Expected
	terms.Rate = 1
	return terms.CapacityFor(c.Tariff.Oldest(interval.Seconds()), c.Goal/(1+leastDoubt))
}

// Follower has an interval follow the best one: down at once, and up only when that has lasted. Its zero value is ready.
type Follower struct {
	// least is the shortest that has been best since a longer one first was, at since. It is 0 while none is.
	least time.Duration
	since float64
	// lengthenedAt is 0 once that has been taken back, which has happened regrets times of late.
	lengthenedAt, regrets float64
}

// Next returns the interval to have at the time now, under a goal.
func (f *Follower) Next(present, best time.Duration, now, goal float64) time.Duration {
	patience := max(goal, leastPatience) * math.Exp2(f.regrets)
	if f.lengthenedAt > 0 && now-f.lengthenedAt > max(2*patience, soon) {
		f.lengthenedAt, f.regrets = 0, max(f.regrets-1, 0)
	}
	if best < present && f.lengthenedAt > 0 {
		f.lengthenedAt, f.regrets = 0, min(f.regrets+1, mostRegrets)
	}
	if best.Seconds() < (worthLengthening+regretted*f.regrets)*present.Seconds() {
		f.least = 0
		return min(present, best)
	}
	if f.least == 0 {
		f.least, f.since = best, now
	}
	if f.least = min(f.least, best); now-f.since < patience {
		return present
	}
	best, f.least, f.lengthenedAt = f.least, 0, now
	return best
}
