package scaler

import (
	"github.com/tsalps/tsalps/forecast"
	"github.com/tsalps/tsalps/pipeline"
)

const (
	// trendStep is the seconds of arrivals in one step of the trend.
	trendStep = 0.5
	// shortestDrain is the least number of seconds to plan on for a backlog, and storedDrain what stored input is given.
	shortestDrain, storedDrain = 1.0, 0.25
	// inFlight is the seconds of arrivals that may be waiting in a pipeline that keeps up.
	inFlight = 0.05
	// rampShare is the part of a step's rise that a new size allows for. A backlog makes up the rest.
	rampShare = 0.5
	// More than mostHeadroom would pay for swings that the goal forgives, or that expected allows for.
	mostHeadroom = 0.08
	// tolerated is the part of the latency goal that a backlog may take before tasks are added to drain it.
	tolerated = 0.25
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

// demand is the model of what a source asks. Records in a stalled partition are no part of it.
type demand struct {
	engine  *engine
	kind    sourceKind
	endless bool
	// tells says that the source has told its demand. If it never does, inference may stand in.
	tells     bool
	inference inference
	// unsure says that the arrivals of the last interval are yet to be counted. missed is the seconds of a restart that hid them.
	unsure bool
	missed float64
	// drain is the seconds in which a backlog should be gone.
	drain  float64
	rhythm rhythm
	gauge  gauge

	trend forecast.Trend
	// step is the arrivals of the trend's step under way.
	step average
	// rise is what the trend adds to the rate in a step, and spread how far above its forecast the rate may be.
	rise, spread float64

	// waiting and waited are the backlog at the last two observations.
	waiting, waited float64
	// held is the part of stalled that only waits for other input to catch up in event time.
	stalled, held float64
	partitions    int
	// outage is why the source is out, if it is, and wasOut says that it was at the last observation.
	outage string
	wasOut bool
}

func newDemand(endless bool, goals pipeline.Goals, engine *engine) *demand {
	return &demand{engine: engine, endless: endless, drain: max(min(goals.Latency, goals.Recovery).Seconds(), shortestDrain)}
}

// observe takes an interval of so many seconds, and returns the records that arrived in it.
func (d *demand) observe(stage *pipeline.StageObservation, seconds float64, afterGap bool) (arrived float64) {
	observed := stage.Source
	afterGap, d.wasOut, d.unsure = afterGap || d.wasOut, d.outage != "", false
	if d.wasOut {
		d.waiting, d.waited = 0, 0
		return d.arrivals() * seconds
	}
	if observed.Unknown {
		return d.observeUntold(stage, seconds)
	}
	missed := d.missed
	d.tells, d.inference, d.missed = true, inference{}, 0
	// An endless source may start with a store, as a followed file does, or be one, as a generator that nothing paces.
	if d.kind == piped {
		d.kind = stored
	}
	if d.endless && (observed.Arrived > 0 || observed.Backlog == 0) {
		d.kind = live
	}
	stalled := float64(min(observed.Stalled, observed.Backlog))
	// When a partition is first found stalled, its whole backlog is added to the count at once.
	newlyStalled := d.stalled == 0 && stalled > 0
	arrived = max(float64(observed.Arrived)-max(stalled-d.stalled, 0), 0)
	d.waited, d.waiting, d.stalled, d.partitions = d.waiting, float64(observed.Backlog)-stalled, stalled, observed.Partitions
	d.held = min(float64(observed.Held), stalled)
	// What has been read and not yet decoded is backlog too.
	for i := range stage.Tasks {
		d.waiting += max(float64(stage.Tasks[i].Queued), 0)
	}
	if d.gauge.level.known() && (afterGap || newlyStalled) {
		return d.arrivals() * seconds
	}
	if reading := d.rhythm.observe(arrived, seconds); reading.known() {
		d.learn(reading.amount, reading.weight)
	}
	// If the load rose during a restart, it is safer to learn that it did so early.
	return arrived + missed*d.arrivals()
}

// observeUntold is observe for an interval of which the source says nothing.
func (d *demand) observeUntold(stage *pipeline.StageObservation, seconds float64) (read float64) {
	switch m := &d.inference; {
	case d.tells:
		paused := min(seconds, max(d.engine.pause-d.missed, 0))
		d.unsure, d.missed, d.waiting = true, d.missed+seconds, d.waiting+paused*d.arrivals()
		d.waited = d.waiting
	case d.endless && d.engine.restarts():
		read = m.observe(stage.Tasks, seconds, d.engine)
		d.kind, d.unsure, d.waited, d.waiting, d.partitions = live, !m.sure(), m.waiting, m.waiting, max(stage.Source.Partitions, 0)
		d.gauge.level = average{m.rate, 1}
	}
	return read
}

func (d *demand) learn(arrived, seconds float64) {
	d.gauge.observe(arrived, seconds)
	// Intervals jitter, and one that falls just short should not add another to the step.
	if d.step.add(arrived, seconds, 1); d.step.weight >= 0.9*trendStep && d.engine.forecasts {
		d.trend.Observe(d.step.value())
		next, _ := d.trend.Predict(1)
		after, _ := d.trend.Predict(2)
		d.step, d.rise, d.spread = average{}, max(after.Value-next.Value, 0), after.High-after.Value
	}
}

// arrivals returns the measured rate.
func (d *demand) arrivals() float64 { return d.gauge.rate() }

// expected returns the arrivals to be ready for. A forecast can raise it, but never holds it below what is measured.
func (d *demand) expected() float64 { return d.arrivals() + d.engine.exposure()*(d.rise+d.spread) }

// headroom returns the part of its tasks' time that a new size should leave free, so that it lasts.
func (d *demand) headroom() float64 {
	return min(d.gauge.doubt()+rampShare*d.rise/max(d.arrivals(), 1), mostHeadroom)
}

// leeway returns how far the rate may pass the capacity and be left to the backlog, in case it soon falls again.
func (d *demand) leeway() float64 {
	if d.behind() {
		return 0
	}
	return (1 - d.engine.exposure()) * mostHeadroom / 2
}

// backlog returns the records that wait. Those of live input count only if some were waiting at the reading before too.
func (d *demand) backlog() float64 {
	if d.kind == live && d.waited <= d.arrivals()*inFlight {
		return 0
	}
	return d.waiting
}

// excess returns the part of the backlog that endangers the goal. The last lump of input has been allowed for.
func (d *demand) excess() float64 {
	return max(d.backlog()-d.arrivals()*(d.engine.goal*tolerated+d.rhythm.period), 0)
}

// lagging reports whether input may be waiting at all, and behind whether too much may be.
func (d *demand) lagging() bool { return d.kind == piped || d.waiting > d.arrivals()*inFlight }
func (d *demand) behind() bool  { return d.kind == piped || d.excess() > 0 }

// growing reports whether more is waiting than before.
func (d *demand) growing() bool { return d.lagging() && (d.waiting > d.waited || !d.tells) }

// stalling reports whether the backlog is late and still growing.
func (d *demand) stalling() bool {
	return d.kind == live && d.waiting > d.arrivals()*(d.drain+d.rhythm.period) && d.waiting > d.waited
}

// rate returns the records a second to size for. A backlog counts only while the
// pipeline is pressed: if no stage is holding it back, more tasks would not drain it.
func (d *demand) rate(pressed bool) float64 {
	switch expected := d.expected() * d.engine.haste(d.rhythm.period); {
	case !pressed:
		return expected
	case d.kind == stored:
		return d.backlog() / storedDrain
	default:
		return expected + d.excess()/d.drain
	}
}
