package scaler

import (
	"math"
	"slices"

	"github.com/tsalps/tsalps/forecast"
)

const (
	// horizon is how many steps the planner looks ahead. stepsADay is a real day where a step is a HistoryStep.
	horizon, stepsADay = 72, 288
	// Surprises grow with this power of the length of a step.
	wildWithTime = 0.25
	// surgeMemory is the half-life, in steps, of a load that the forecast did not expect.
	surgeMemory = 6
	// usualMemory is the half-life, in steps, of what counts as usual. An outage of a day or two must not change that.
	usualMemory = 4 * stepsADay
	// quietShare of the usual load is the least that a forecast is taken to be.
	quietShare = 0.05
	// Surprises shrink with this power of the load, as small numbers are the noisier.
	calmWithLoad = 0.2
	// They grow with this power of the width of the forecast's interval, for a half-life of uneaseMemory steps.
	unease, uneaseMemory = 0.4, 24
)

// lookahead turns the forecast into the loads to plan for, and learns how far they are exceeded.
type lookahead struct {
	engine  *engine
	history *history
	budget  *budget
	// quick says that a restart is too quick for the steps of history. short has shorter ones, from the first time that it was.
	quick bool
	short *history
	// stride is how many steps of the history that is planned by make one of the plan.
	stride int
	// repeats says that short shows a season.
	repeats bool
	ramp    ramp
	risk    risk
	// usual is the mean rate, and width that of the forecast's interval.
	usual, width average

	// expected is what surprises are measured against. It becomes next at nextAt, when a change made for that could be in force.
	expected, next expectation
	nextAt         float64
	// closed is the count of steps at the last update.
	closed    int
	estimates []forecast.Estimate
	ahead     []expectation
}

// expectation is the load to plan for in one step. A surprise there is scale times its usual size.
type expectation struct{ load, scale float64 }

// surprise returns how far the rate whose logarithm is given lies above the load, in the terms of risk.
func (e expectation) surprise(logRate float64) float64 { return (logRate - math.Log(e.load)) / e.scale }

func loadRange(ahead []expectation) (least, most float64) {
	least = math.Inf(1)
	for _, e := range ahead {
		least, most = min(least, e.load), max(most, e.load)
	}
	return least, most
}

// steps returns the history that is planned by.
func (p *lookahead) steps() *history {
	if p.quick {
		return p.short
	}
	return p.history
}

func (p *lookahead) step() float64 { return p.steps().Step.Seconds() * float64(max(p.stride, 1)) }

// unseen reports whether the load may have a daily rise that has not been seen yet, and that a restart would be late for.
func (p *lookahead) unseen() bool { return !p.quick && len(p.history.Values) < stepsADay }

// last returns the load of the last step, or NaN if that is not known.
func (p *lookahead) last() float64 { return p.steps().mean(p.stride, 0) }

func (p *lookahead) recordsADay() float64 { return max(p.usual.value()*p.step()*stepsADay, 1) }

// stale reports whether a step has ended since the last update.
func (p *lookahead) stale() bool {
	ended := p.steps().closed - p.closed
	return ended >= p.stride || ended < 0
}

// observe takes the present rate, and the arrivals since the last call.
func (p *lookahead) observe(rate float64, arrivals average) {
	e, arrived, seconds := p.engine, arrivals.amount, arrivals.weight
	if p.fitSteps(); p.short != nil {
		p.short.observe(e.at, arrivals)
		p.ramp.observe(e.now, rate, e.interval)
	}
	if p.usual.add(arrived, seconds, fading(seconds, usualMemory*p.step())); e.now >= p.nextAt {
		p.expected = p.next
	}
	if p.expected.load > 0 && arrived > 0 && math.Log(rate/p.expected.load) < p.widestSurprise() {
		p.risk.observe(p.expected.surprise(math.Log(rate)), arrived/p.recordsADay()*stepsADay)
	}
}

// update returns what to expect in each step from when a change made now would be in force.
// need is the measured load, and lasting one that has been seen for long enough to overrule the forecast.
func (p *lookahead) update(need, lasting float64) []expectation {
	stepped := p.stale()
	if stepped {
		p.closed = p.steps().closed
	}
	p.findSeasons()
	p.predict(need)
	next, quiet := p.estimates[0], max(quietShare*p.usual.value(), 1/p.step())
	width := widthOf(next, quiet)
	if stepped || !p.width.known() {
		p.width.add(width, 1, fading(1, usualMemory))
		p.risk.age()
	}
	p.risk.tally()

	surge, uneasy := 0.0, unease*math.Log(width/p.width.value())
	if sure := min(lasting, need); sure > next.High {
		surge = sure
	}
	p.ahead = p.ahead[:0]
	brevity := wildWithTime * math.Log(p.step()/HistoryStep.Seconds())
	for i := range horizon {
		// Each planned step lies across two of the forecast's.
		load := max(p.estimates[i].Value, p.estimates[i+1].Value, surge, quiet)
		calm := calmWithLoad * math.Log(load/max(p.usual.value(), quiet))
		p.ahead = append(p.ahead, expectation{load, math.Exp(brevity + uneasy - calm)})
		surge, uneasy = surge*fading(1, surgeMemory), uneasy*fading(1, uneaseMemory)
	}
	if p.quick && p.engine.forecasts {
		p.addSeasons()
	}
	if stepped || p.ahead[0].load > p.next.load {
		p.expected, p.next, p.nextAt = p.next, p.ahead[0], p.engine.now+p.engine.lead()
	}
	return p.ahead
}

// widthOf returns the logarithm of an estimate's upper bound over its value, both taken to be at least quiet.
func widthOf(estimate forecast.Estimate, quiet float64) float64 {
	const narrowest = 0.02
	return max(math.Log(max(estimate.High, quiet)/max(estimate.Value, quiet)), narrowest)
}

// predict fills estimates. With no forecast, the load stays as it is.
func (p *lookahead) predict(need float64) {
	p.estimates = slices.Grow(p.estimates[:0], (horizon+1)*p.stride)[:(horizon+1)*p.stride]
	known := p.engine.forecasts && (!p.quick || len(p.short.Values) >= leastShortSteps) && p.steps().forecaster.Predict(p.estimates)
	for i := range horizon + 1 {
		mean := forecast.Estimate{Value: need, Low: need, High: need}
		if known {
			mean = meanOf(p.estimates[i*p.stride:][:p.stride])
		}
		p.estimates[i] = mean
	}
}

func meanOf(estimates []forecast.Estimate) (mean forecast.Estimate) {
	count := float64(len(estimates))
	for _, e := range estimates {
		mean = forecast.Estimate{Value: mean.Value + e.Value/count, Low: mean.Low + e.Low/count, High: mean.High + e.High/count}
	}
	return mean
}
