package scaler

import (
	"math"

	"github.com/tsalps/tsalps/forecast"
	"github.com/tsalps/tsalps/pipeline"
)

const (
	// forecastStep is the seconds of arrivals in one step of the forecast, and
	// forecastSteps how far it looks: past the step under way, to the end of the next.
	forecastStep  = 0.5
	forecastSteps = 2
	// shortestDrain is the least number of seconds to plan on for a backlog, and storedDrain what stored input is given.
	shortestDrain, storedDrain = 1.0, 0.25
	// inFlight is the seconds of arrivals that may be waiting in a pipeline that keeps up.
	inFlight = 0.05
)

// sourceKind is how much a source can tell of its demand.
type sourceKind int

const (
	// piped input tells nothing.
	piped sourceKind = iota
	// stored input is all there from the start, and tells how much is left.
	stored
	// live input tells what arrives and what waits.
	live
)

// demand is the model of what a source asks.
type demand struct {
	kind    sourceKind
	endless bool
	// drain is the seconds in which a backlog should be gone.
	drain      float64
	forecaster forecast.Forecaster
	// step is the arrivals of the step under way, and lastStep the rate of the one before.
	step     average
	lastStep float64
	// arrivals is the measured rate.
	arrivals float64
	// latest and previous are the last two observations.
	latest, previous reading
}

type reading struct {
	rate, backlog float64
	// surely is the rate less what chance could have added to it.
	surely float64
}

func newDemand(endless bool, goals pipeline.Goals) *demand {
	return &demand{endless: endless, drain: max(min(goals.Latency, goals.Recovery).Seconds(), shortestDrain)}
}

// observe takes an interval of so many seconds. The queued records have been read and not yet decoded, so they are backlog too.
func (d *demand) observe(observed *pipeline.SourceObservation, queued, seconds float64) {
	if observed.Unknown {
		return
	}
	// An endless source may start with a store, as a followed file does, or be one, as a generator that nothing paces.
	if d.kind == piped {
		d.kind = stored
	}
	if d.endless && (observed.Arrived > 0 || observed.Backlog == 0) {
		d.kind = live
	}
	arrived := float64(observed.Arrived)
	d.previous = d.latest
	d.latest = reading{rate: arrived / seconds, surely: (arrived - 2*math.Sqrt(arrived)) / seconds}
	d.latest.backlog = float64(observed.Backlog) + queued
	d.step.add(arrived, seconds, 1)
	// Intervals jitter, and one that falls just short should not add another to the step.
	if d.step.weight >= 0.9*forecastStep {
		d.lastStep, d.step = d.step.value(), average{}
		d.forecaster.Observe(d.lastStep)
	}
	// A rise counts before its step is over once two readings in a row show it. One alone is a burst.
	if d.arrivals = d.lastStep; min(d.latest.surely, d.previous.surely) > d.expected() {
		d.arrivals = d.latest.rate
	}
}

// backlog returns the records that wait. Those of live input count only if some were waiting at the reading before too.
func (d *demand) backlog() float64 {
	if d.kind == live && d.previous.backlog <= d.previous.rate*inFlight {
		return 0
	}
	return d.latest.backlog
}

// behind reports whether input may be waiting.
func (d *demand) behind() bool { return d.kind == piped || d.backlog() > 0 }

// stalling reports whether the backlog is late and still growing.
func (d *demand) stalling() bool {
	return d.kind == live && d.latest.backlog > d.arrivals*d.drain && d.latest.backlog > d.previous.backlog
}

// expected returns the arrivals to be ready for. A forecast can raise it, but never holds it below what is measured.
func (d *demand) expected() float64 {
	estimate, _ := d.forecaster.Predict(forecastSteps)
	return max(d.arrivals, estimate.High)
}

// rate returns the records a second to size for. A backlog counts only while the
// pipeline is pressed: if no stage is holding it back, more tasks would not drain it.
func (d *demand) rate(pressed bool) float64 {
	switch {
	case !pressed:
		return d.expected()
	case d.kind == stored:
		return d.backlog() / storedDrain
	default:
		return d.expected() + d.backlog()/d.drain
	}
}

func (d *demand) numbers(name string) Demand {
	estimate, _ := d.forecaster.Predict(forecastSteps)
	return Demand{Stage: name, Arrivals: d.arrivals, Forecast: estimate, Backlog: d.latest.backlog}
}
