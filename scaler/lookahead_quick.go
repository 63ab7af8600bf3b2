package scaler

import (
	"math"
	"time"
)

// This file holds what a lookahead does where a restart is quick enough to be planned in steps of seconds.

const (
	// A step lasts one lead, or leadsAStep where restarts make records late. If that is
	// less than longStep seconds, it is made of shortSteps, and otherwise it is a HistoryStep.
	leadsAStep, longStep, shortStep = 2.5, 50.0, 2 * time.Second
	// Short steps are not forecast until leastShortSteps have been seen.
	// Their peak is remembered for at least peakMemory steps of the plan.
	leastShortSteps, peakMemory = 32, 48
	// A season explains a load whose forecasts have at most tellingError of the error of repeating the last.
	tellingError = 0.8
)

// fitSteps follows the cost of a change, which the engine may only have guessed at first.
func (p *lookahead) fitSteps() {
	e := p.engine
	step := max(e.lead()*(1+(leadsAStep-1)*e.severity()), tolerated*e.goal)
	if p.quick, p.stride = step < longStep, 1; !p.quick {
		return
	}
	if p.stride = int(math.Ceil(step / shortStep.Seconds())); p.short == nil {
		p.short = new(newHistory(shortStep))
	}
}

// cheap reports whether restarts cost so little that their price alone would not keep them rare.
func (p *lookahead) cheap() bool { return p.quick || p.engine.severity() < 1 }

// unexplained returns a load that a new size must take while no season explains the short steps:
// one that they have had of late, or that the present rate is climbing to.
func (p *lookahead) unexplained(rate float64) float64 {
	if !p.quick || p.foresees() {
		return 0
	}
	// A steep ramp shows in a few readings, and noise hides a gentle one for some steps.
	climb := max(p.ramp.slope(p.engine.now, rate, shortStep.Seconds()), p.ramp.slope(p.engine.now, rate, p.step()))
	return max(p.short.peak(p.stride, peakMemory), rate+min(climb*holdDown*p.step(), rate))
}

// foresees reports whether a season lets the short steps be forecast far better than by the last load.
func (p *lookahead) foresees() bool {
	accuracy := p.short.forecaster.Accuracy(holdDown * p.stride)
	return p.repeats && accuracy.Error < tellingError*accuracy.Naive
}

// findSeasons notes whether the short steps repeat. A new season is learnt from the cycles that showed it, if all are kept.
func (p *lookahead) findSeasons() {
	before := p.repeats
	p.repeats = p.short != nil && p.engine.forecasts && len(p.short.forecaster.Seasons()) > 0
	if p.repeats && !before && p.short.closed == len(p.short.Values) {
		p.short.relearn()
		p.risk, p.width = newRisk(), average{}
	}
}

// addSeasons raises the loads of short steps where the long history is sure of a rise.
func (p *lookahead) addSeasons() {
	start := p.engine.ahead(p.engine.lead()).Sub(p.history.end())
	stepOf := func(i int) int { return min(int(max(start+duration(float64(i+1)*p.step()), 0)/HistoryStep), horizon) }
	path := p.estimates[:stepOf(horizon-1)+1]
	if !p.history.forecaster.Predict(path) {
		return
	}
	for i := range p.ahead {
		if later := path[stepOf(i)]; later.Low > path[0].High {
			p.ahead[i].load = max(p.ahead[i].load, later.Value)
		}
	}
}

// widestSurprise returns the logarithm of the largest that is worth allowing for.
// A quick restart answers a jump beyond it for less than spare tasks cost, unless such jumps keep making records late.
func (p *lookahead) widestSurprise() float64 {
	if p.quick {
		return math.Ln2 * max(p.budget.debt/sensitivity, 1)
	}
	return math.Inf(1)
}
