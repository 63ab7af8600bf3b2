package scaler

import (
	"math"
	"slices"
)

const (
	// spill is how many records are late for each that arrives during an overload, since its backlog has to drain too.
	spill = 1.5
	// reluctance multiplies the cost of a pause, since the forecast that calls for it may yet change.
	reluctance = 2
	// A growth can wait while the present size would make fewer records late in a hold-down than this part of a pause does.
	pressingRisk = 0.3
	// Where restarts are cheap, a slow wave would be followed in countless small ones, and the backlog of each would
	// come on top of the last. So a new size there differs by the factor notableChange, and has leastSpare to drain with.
	notableChange, leastSpare = 1.25, 0.15
)

// schedule is the problem of choosing a size for each of the steps ahead. Costs are in slot-seconds.
type schedule struct {
	engine *engine
	risk   *risk
	// ahead has an entry for each step, of so many seconds.
	ahead []expectation
	step  float64
	// price is that of a record which a restart or an overload holds up.
	price float64
	// need is the load that has been measured, which no forecast may talk down, and backlog what waits now.
	need, backlog float64
	// peak is a load that any new size must take, and widest the logarithm of the largest surprise to allow for.
	peak, widest float64
	// headroom is the planner's.
	headroom float64
	// cheap says that restarts are, and drained that the present size was taken only for a backlog which is now gone.
	cheap, drained bool
}

// reserved returns the capacity that the recovery goal calls for now.
func (s *schedule) reserved() float64 { return s.headroom * s.need }

// risen returns the same problem for loads that rise by that part within the hold-down.
func (s *schedule) risen(rise float64) *schedule {
	risen := *s
	risen.ahead = slices.Clone(s.ahead)
	for i := range risen.ahead {
		risen.ahead[i].load *= 1 + rise*min(float64(i)/holdDown, 1)
	}
	return &risen
}

// course is the cheapest way to go on with a size from some step.
type course struct {
	*size
	logCapacity float64
	cost        float64
	// ends is the step at which it gives way to another size.
	ends int
}

// solve returns the size to have now, and for how many steps it is meant to last.
//
// It works back from the last step. At each, a size costs its slots and its risk
// of overload, and then the less of staying on and of restarting into the best size.
func (s *schedule) solve(present size, candidates []size) (chosen size, lasts int) {
	start := func(z *size) course { return course{size: z, logCapacity: math.Log(z.capacity), ends: len(s.ahead)} }
	staying, courses := start(&present), make([]course, len(candidates))
	for i := range candidates {
		courses[i] = start(&candidates[i])
	}
	leave, largest := 0.0, candidates[len(candidates)-1].capacity
	for step, expected := range slices.Backward(s.ahead) {
		atOne, best, enough := expected.surprise(0), math.Inf(1), min(s.enoughFor(expected.load), largest)
		extend := func(c *course) {
			// A shrink must be worth keeping for the hold-down, in which the planner would not make the next.
			if held := c.slots < present.slots && step+1 < holdDown; leave < c.cost && !held {
				c.cost, c.ends = leave, step+1
			}
			c.cost += s.step * (c.slots + s.price*s.lateRate(expected, atOne+c.logCapacity/expected.scale))
		}
		extend(&staying)
		for i := range courses {
			c := &courses[i]
			if extend(c); c.cost < best && c.capacity >= enough {
				best = min(best, c.cost+s.restart(c.size, expected.load, 0))
			}
		}
		leave = best
	}
	best := s.choose(staying, courses, 0)
	switch {
	case best.slots > present.slots && s.canWait(staying):
		return present, holdDown
	case !s.cheap, best.size == &present, best.slots*notableChange <= present.slots:
	case best.capacity > present.capacity && (present.capacity < s.reserved() ||
		present.capacity*nearlyFull < max(s.need+s.backlog/(holdDown*s.step), s.ahead[0].load)):
		best = s.choose(staying, courses, present.capacity*notableChange)
	default:
		best = staying
	}
	return *best.size, best.ends
}

// enoughFor returns the least capacity of a size that is restarted into under a load. Dear restarts need only the headroom.
func (s *schedule) enoughFor(load float64) float64 {
	if !s.cheap {
		return load * s.headroom
	}
	return max(load, s.peak) * max(1+leastSpare, s.headroom*sizeStep)
}

// lateRate returns the records a second that are late in a step, at a size that it takes such a surprise to overload.
func (s *schedule) lateRate(expected expectation, surprise float64) float64 {
	return expected.load * spill * s.risk.above(surprise)
}

// canWait reports whether the present size is safe for now. A restart is cheapest while the load is low, so the best
// course grows hours early. But the forecast for then will change, and each change would bring another restart.
func (s *schedule) canWait(staying course) bool {
	late := 0.0
	for _, expected := range s.ahead[:holdDown] {
		late += s.step * s.lateRate(expected, expected.surprise(staying.logCapacity))
	}
	return s.backlog < s.need && staying.capacity > max(s.need, s.reserved()) && late < pressingRisk*s.ahead[0].load*s.engine.pause
}

// choose returns the course that costs least from now on, backlog and all.
// Unless atLeast is 0, it is a change to that capacity or more.
func (s *schedule) choose(staying course, courses []course, atLeast float64) course {
	load, largest := max(s.ahead[0].load, s.need), courses[len(courses)-1].capacity
	best, least, enough := staying, math.Inf(1), min(max(s.need, atLeast, s.enoughFor(load)), largest)
	// The backlog grows until the change is in force.
	backlog := s.backlog + max(s.need-staying.capacity, 0)*s.engine.startup
	for _, c := range courses {
		if cost := c.cost + s.restart(c.size, load, backlog); cost < least && c.capacity >= enough {
			best, least = c, cost
		}
	}
	tooSmall := staying.capacity < max(s.need, atLeast, s.reserved()) && largest > staying.capacity*sizeStep
	tooLarge := s.drained && best.slots*notableChange < staying.slots
	if tooSmall || tooLarge || least < staying.cost+s.price*s.lateWhileDraining(staying.size, load, s.backlog) {
		return best
	}
	return staying
}

// drainsSooner reports whether a restart into another size would be rid of the backlog before the present one is.
func (s *schedule) drainsSooner(other, present size) bool {
	e, gain := s.engine, present.capacity-s.need
	left := s.backlog - gain*e.startup + s.need*e.pause
	return gain <= 0 || other.capacity > s.need && e.lead()+left/(other.capacity-s.need) < s.backlog/gain
}

// restart returns the cost of restarting into a size under a load.
func (s *schedule) restart(z *size, load, backlog float64) float64 {
	pause := s.engine.pause
	return z.slots*s.engine.lead() + s.price*(reluctance*load*pause+s.lateWhileDraining(z, load, backlog+load*pause))
}

// lateWhileDraining returns how many records arrive until a backlog is back within the goal.
func (s *schedule) lateWhileDraining(z *size, load, backlog float64) float64 {
	// Where the goal forgives a restart, it leaves little for the readings' age and the tasks' warming, so half is kept for those.
	excess := backlog - z.capacity*s.engine.goal*(1+s.engine.severity())/2
	if excess <= 0 {
		return 0
	}
	return load * excess / max(z.capacity-load, margin*load)
}
