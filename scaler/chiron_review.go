package scaler

import (
	"cmp"

	"github.com/tsalps/tsalps/scaler/recovery"
)

const (
	// The interval is reviewed every reviewEvery seconds, and as soon as the load has risen by notableChange.
	reviewEvery = 1.0
	// No goal is worth standing ready for more than mostReserved times the load.
	mostReserved = 4
	// trendHorizon is the most seconds for which a promise follows the trend of the load.
	trendHorizon = 5.0
)

// choice poses the question of the interval, for a pipeline that keeps up. One that does not takes checkpoints often anyway.
func (c *chiron) choice() *recovery.Choice {
	rate := max(c.ahead, c.rate)
	failure := c.failure(c.fastestCatchUp(), rate)
	choice := &recovery.Choice{
		Goal: c.goal(), Latency: c.engine.goal, Expected: c.model.Expect(failure), Feared: c.model.Fear(failure),
		Tariff: c.costs.At(rate), Cores: float64(cmp.Or(c.engine.cores, c.catchUpAt(0).tasks())),
	}
	present := c.model.Fear(c.failure(c.catchUpAt(0), rate)).Capacity
	choice.Feared.Capacity = min(choice.Feared.Capacity, max(present, c.model.Trusted(rate)))
	return choice
}

// follow takes the measured arrivals.
func (c *chiron) follow(arrivals float64) {
	seconds := c.engine.interval
	kept := fading(seconds, patientMemory)
	if max(arrivals/c.rate, c.rate/arrivals) > worthwhile {
		kept = 0
	}
	c.level.add(arrivals*seconds, seconds, kept)
	c.rate = c.level.value()
}

// reviewRecovery chooses the interval anew, and the headroom where that has to stand ready, if that is due.
func (a *ALPS) reviewRecovery(total load) {
	c, now := &a.chiron, a.engine.now
	c.follow(total.arrivals)
	due := now-c.reviewedAt >= reviewEvery || total.arrivals > notableChange*c.reviewedFor
	if !due || c.recovering != nil || !c.knows() {
		return
	}
	goal := c.spec.Goals.Recovery
	// The load half way through a recovery stands for all of it. A trend counts the more, the surer it is.
	trend, _ := a.Expect(min(goal/2, duration(trendHorizon)))
	c.reviewedAt, c.reviewedFor, c.ahead = now, total.arrivals, max((trend.Value+trend.Low)/2, a.seasonalPeak(goal))
	choice := c.choice()
	a.planner.headroom = c.headroom(choice)
	if c.spec.Settings.Checkpoint > 0 || c.spec.Advise || c.spec.Group {
		return
	}
	present, best := c.effective(c.interval), c.effective(choice.Best())
	if !c.costs.Known() { // A new leader must not wait for that under a long interval.
		best = min(max(best, c.effective(0)), present)
	}
	// A job with no input takes no checkpoints, and has none to save.
	if c.frozen || total.arrivals*present.Seconds() < 1 {
		best = min(best, present)
	}
	if next := c.follower.Next(present, best, now, goal.Seconds()); next != present {
		c.interval = next
	}
}

// headroom returns the least multiple of the load that the tasks must be estimated to take, or 0 if none would meet the goal.
func (c *chiron) headroom(choice *recovery.Choice) float64 {
	interval := c.effective(c.spec.Settings.Checkpoint)
	if c.spec.Settings.Checkpoint == 0 {
		interval = min(interval, choice.Brief())
	}
	times, rate := choice.Headroom(interval), choice.Expected.Rate
	if times > mostReserved || rate == 0 {
		return 0
	}
	return c.model.EstimateFor(times*rate) / rate
}
