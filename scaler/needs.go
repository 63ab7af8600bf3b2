package scaler

import (
	"math"
	"time"

	"github.com/tsalps/tsalps/forecast"
	"github.com/tsalps/tsalps/pipeline"
)

// Need is what a stage would take if machines were no limit.
type Need struct {
	// Tasks is never less than it has.
	Tasks int
	// Cores allows for the share that ALPS leaves unused. It is 0 where the demand cannot be seen.
	Cores float64
}

// Needs returns the most that each stage will need within the horizon, or nil before the first observation.
func (a *ALPS) Needs(horizon time.Duration) []Need {
	if !a.engine.known {
		return nil
	}
	// The slots to catch up in after a failure have to be there before it.
	arrivals := max(a.arrivalsWithin(horizon), a.Peak(horizon)*a.planner.headroom*highestCeiling)
	// What one stage can never take, the others need no machines for.
	for _, s := range a.stages {
		if s.foreseeable() {
			arrivals = min(arrivals, s.utmost()/s.flow)
		}
	}
	needs := make([]Need, len(a.stages))
	for i, s := range a.stages {
		floor := min(s.Floor(a.engine.at, a.engine.at.Add(horizon)), s.bounds.Max)
		if needs[i].Tasks = max(s.plan.Parallelism, floor); s.foreseeable() {
			rate := arrivals * s.flow
			needs[i].Tasks = max(needs[i].Tasks, s.sizeFor(rate, pipeline.Bounds{Min: s.sizes.Min, Max: s.useful}).tasks)
			needs[i].Cores = s.work(rate) * min(s.processor.share.value(), 1) / usableCores
		} else if s.cost.known() {
			needs[i].Tasks = max(needs[i].Tasks, s.wanted())
		}
	}
	return needs
}

// arrivalsWithin returns the highest rate to be ready for. A backlog is given as long
// to drain as machines take to come, or one that grew meanwhile would call for ever more of them.
func (a *ALPS) arrivalsWithin(horizon time.Duration) float64 {
	var draining float64
	for _, s := range a.sources {
		if s.pressed {
			draining += s.source.excess() / max(s.source.drain, horizon.Seconds())
		}
	}
	return a.Peak(horizon) + draining
}

// Peak returns the highest arrivals at all sources together that their trends and seasons point to within the horizon.
func (a *ALPS) Peak(horizon time.Duration) float64 {
	var expected float64
	for _, s := range a.sources {
		d := s.source
		next, _ := d.trend.Predict(1)
		last, _ := d.trend.Predict(1 + int(horizon.Seconds()/trendStep))
		expected += d.rate(false) + max(last.Value-next.Value, 0)
	}
	return max(expected, a.seasonalPeak(horizon))
}

// seasonalPeak returns 0 for a load that does not repeat, whose forecast would only echo the last minutes.
func (a *ALPS) seasonalPeak(horizon time.Duration) (peak float64) {
	h := &a.history
	if !a.engine.forecasts || len(h.forecaster.Seasons()) == 0 {
		return 0
	}
	path := make([]forecast.Estimate, 1+min(max(int(a.engine.at.Add(horizon).Sub(h.end())/h.Step), 0), stepsADay))
	h.forecaster.Predict(path)
	for _, estimate := range path {
		peak = max(peak, estimate.Value)
	}
	return peak
}

// foreseeable reports whether the stage's work follows from arrivals that can be seen.
func (s *stage) foreseeable() bool { return s.cost.known() && !s.open && s.flow > 0 }

// utmost returns the most input a second that the stage could take on any number of machines.
func (s *stage) utmost() float64 {
	if s.limit == LimitSink {
		return s.capacity
	}
	most := s.useful
	if s.servedByCores() < float64(most+1) {
		most = s.bounds.Max
	}
	share := math.Inf(1)
	for _, m := range s.methods {
		share = min(share, s.predict(m, most).share)
	}
	return min(1/(share*s.cost.predict()), s.outlet)
}
