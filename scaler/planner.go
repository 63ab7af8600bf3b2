package scaler

import (
	"math"
	"slices"
)

const (
	// holdDown is the steps after a change in which no stage shrinks, but to give back what drained a backlog.
	holdDown = 6
	// A size that is taken under a backlog, and meant for at most drainSteps, is only for that.
	drainSteps = 2
	// Until a day has been seen, the load may rise by unseenRise at any time.
	unseenRise = 0.4
	// A load is leaping while it is so many times what it has been of late.
	leaping = 1.25
	// Arrivals are an overload from this share of the capacity, since so little to spare drains nothing.
	nearlyFull = 0.95
)

// planner sizes a pipeline whose every change is a restart. It takes the loads ahead, with
// their risks, and finds the series of sizes that costs least in slots and late records.
// It plans again at each step, and as soon as records fall far behind or the recovery goal lacks its headroom.
type planner struct {
	engine    *engine
	stages    []*stage
	lookahead lookahead
	budget    budget
	rollback  rollback
	// headroom is the least multiple of the load that a size must take for the recovery goal, or 0.
	headroom float64

	// recent holds the arrivals of about the time that a change takes, and overload those since records began to pile up.
	recent, overload average
	// plannedAt is 0 before the first plan.
	plannedAt float64
	// draining says that the size was chosen to work off a backlog, and borrowed that it was for nothing else.
	draining, borrowed bool
	outlook            Outlook
}

// observe takes each interval's arrivals, also during a change.
func (p *planner) observe(total load, arrived, seconds float64) {
	e := p.engine
	if p.lookahead.usual.known() {
		// Short steps must not make one late minute weigh like a bad day.
		days := arrived / p.lookahead.recordsADay() * min(p.lookahead.step()/longStep, 1)
		p.budget.observe(days, total.backlog > total.arrivals*e.goal)
	}
	kept := fading(seconds, max(e.lead()/2, p.patience()))
	p.recent.add(arrived, seconds, kept)
	if p.overload.add(arrived, seconds, kept); total.backlog <= total.arrivals*min(e.goal, tolerated*p.patience()) {
		p.overload = average{}
	}
}

// patience returns the seconds of work that may pile up before a restart is the lesser evil.
func (p *planner) patience() float64 { return max(p.engine.pause, p.engine.goal-p.engine.lead()) / 2 }

// decide sets the move of each stage, and reports whether it has weighed the size anew.
func (p *planner) decide(total load, moves []move) (weighed bool) {
	compelled, suspect := false, false
	for i, s := range p.stages {
		var forced bool
		if moves[i], forced = s.compelled(total.behind); !forced {
			moves[i] = s.stay(total.behind)
		}
		compelled, suspect = compelled || forced, suspect || s.trial.suspect
	}
	learning := !slices.ContainsFunc(p.stages, func(s *stage) bool { return s.cost.known() })
	if compelled || suspect || learning || p.rollback.regrets(p.stages, total) && p.rollback.undo(p.stages, moves) {
		return true
	}
	findSharers(p.stages)
	p.lookahead.fitSteps()
	present := presentSize(p.stages)
	if !p.due(total, present.capacity) {
		return false
	}
	next, weighed := p.plan(total, present)
	changes := false
	for i, chosen := range next.layouts {
		if s := p.stages[i]; chosen.tasks != s.current.tasks || chosen.share*worthwhile < s.current.share {
			moves[i], changes = s.moveTo(chosen), true
			moves[i].planned = &p.outlook
		}
	}
	if changes {
		p.draining = next.capacity > present.capacity && (p.overload.known() || present.capacity < total.arrivals)
		p.borrowed = p.outlook.Seconds <= drainSteps*p.lookahead.step()
		p.rollback.watch(p.stages, moves, total)
	}
	return weighed
}

// due reports whether to plan now, when the present size takes capacity.
func (p *planner) due(total load, capacity float64) bool {
	e := p.engine
	switch {
	case e.now-e.changedAt+e.interval < patientMemory:
		return false // One short reading is no ground for another restart.
	case e.warming() && p.plannedAt == 0 && p.lookahead.cheap():
		return p.overloaded(total, capacity) // What a record costs may be overstated.
	case e.warming() && total.behind && total.arrivals < capacity*nearlyFull:
		return false // How fast the new size drains does not show yet.
	case p.lookahead.stale() || p.plannedAt == 0:
		return true
	case e.now-p.plannedAt < e.pause/2:
		return false
	case p.overload.known():
		slowToDrain := total.backlog > max(capacity-total.arrivals, capacity/2)*e.lead()
		return slowToDrain || p.overloaded(total, capacity)
	default:
		return p.draining && !total.behind || p.lacksHeadroom(total, capacity)
	}
}

// lacksHeadroom reports whether arrivals have been too high, for longer than a burst, to catch up with after a failure.
func (p *planner) lacksHeadroom(total load, capacity float64) bool {
	return p.headroom*min(total.arrivals, p.recent.value()) > capacity*sizeStep
}

// overloaded reports whether arrivals have been beyond capacity for so long that a restart is the lesser evil.
func (p *planner) overloaded(total load, capacity float64) bool {
	return min(p.overload.value(), total.arrivals) > capacity*nearlyFull && total.backlog > capacity*p.patience()
}

// plan returns the size to have from now on, and false if it is too soon to tell.
func (p *planner) plan(total load, present size) (size, bool) {
	e, wasDraining := p.engine, p.draining
	resting := !p.draining && e.now-e.changedAt < holdDown*p.lookahead.step()
	problem := p.pose(total, present.capacity)
	leaps := total.arrivals > leaping*problem.need
	keep := total.behind || resting || leaps || p.rollback.barsShrinking(total.arrivals)
	problem.drained = p.draining && p.borrowed && !keep
	p.plannedAt, p.draining = e.now, p.draining && total.behind
	if leaps && total.arrivals > present.capacity {
		return present, false // Either this passes, or it is soon an overload of known size.
	}
	chosen, lasts := problem.solve(present, candidateSizes(p.stages, keep, problem))
	if p.lookahead.unseen() && chosen.layouts != nil {
		// A growth allows for a rise that has not been seen yet, and a shrink is made only if it would be due even then.
		risen := problem.risen(unseenRise)
		wary, waryLasts := risen.solve(present, candidateSizes(p.stages, keep, risen))
		if shrinks := chosen.slots < present.slots; shrinks && wary.slots >= present.slots {
			chosen = present
		} else if (!shrinks || wasDraining) && wary.slots > chosen.slots {
			chosen, lasts = wary, waryLasts
		}
	}
	unproven := chosen.slots > present.slots && !p.provesGrowth(total, problem, present.capacity)
	if unproven || total.recovering && !problem.drainsSooner(chosen, present) {
		chosen, lasts = present, holdDown
	}
	_, peak := loadRange(problem.ahead[:lasts])
	p.outlook = Outlook{
		Arrivals: total.arrivals, Backlog: total.backlog, Capacity: min(chosen.capacity, math.MaxFloat32),
		Seconds: float64(lasts) * problem.step, Peak: max(peak, problem.need, problem.peak), Pause: e.pause, Startup: e.startup,
	}
	return chosen, true
}

// provesGrowth reports whether the need for more than capacity is sure enough. A stall makes records look dear for
// a moment, so where the goal leaves time, that takes a backlog that can be seen, or a rising load.
func (p *planner) provesGrowth(total load, problem *schedule, capacity float64) bool {
	rising := max(problem.ahead[0].load, problem.peak) > total.arrivals*notableChange
	return p.engine.severity() > 0 || total.inferred || rising || p.overload.known() || capacity < problem.reserved()
}

// pose returns the problem as it stands, when the present size takes capacity.
func (p *planner) pose(total load, capacity float64) *schedule {
	e, ahead := p.engine, &p.lookahead
	need, lasting := p.measure(total, capacity)
	return &schedule{
		engine: e, risk: &ahead.risk, ahead: ahead.update(need, lasting), step: ahead.step(),
		price: p.budget.price(e.severity()) * workOf(p.stages), need: need, backlog: total.backlog,
		peak: ahead.unexplained(total.arrivals), widest: ahead.widestSurprise(), cheap: ahead.cheap(), headroom: p.headroom,
	}
}

// measure returns the load that no size may be below, and one that has been seen for long enough to overrule the forecast.
// A burst is no need, so it takes both the last moment and the time before, unless a goal suffers for it.
func (p *planner) measure(total load, capacity float64) (need, lasting float64) {
	if p.overloaded(total, capacity) {
		need = max(total.arrivals, p.overload.value())
		return need, need
	}
	if p.lacksHeadroom(total, capacity) {
		return total.arrivals, total.arrivals
	}
	if need = min(total.arrivals, p.recent.value()); p.draining {
		return need, need
	}
	return need, p.lookahead.last()
}
