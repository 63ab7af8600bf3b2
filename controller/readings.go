package controller

import (
	"cmp"
	"slices"
	"time"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler"
)

const (
	// recentSpan is the age up to which a point tells of the present.
	recentSpan = 2 * time.Minute
	// So many of the last checkpoints and verdicts are remembered.
	keptCheckpoints, keptVerdicts = 20, 100
	// The trend of the load is followed for trendSpan in steps of trendStep, and its seasons for forecastSteps: an hour.
	trendSpan, trendStep = 30 * time.Second, 2 * time.Second
	forecastSteps        = int(time.Hour / scaler.HistoryStep)
)

// past is what an Advisor keeps for people to look at. It outlasts edits, but not its process.
type past struct {
	timeline
	// expected is the forecast for the meter's open window.
	expected    view.Band
	checkpoints []view.CheckpointStatus
	// verdicts holds those that ALPS had reached when the plans before that of epoch ended.
	verdicts []view.Verdict
	epoch    uint64
}

// keepVerdicts comes before ALPS is shown another plan or replaced, which has it forget them. It needs the mutex.
func (a *Advisor) keepVerdicts() {
	if p := &a.past; a.alps != nil && a.meter != nil {
		for _, verdict := range view.VerdictsIn(a.alps.Standing().Numbers) {
			if !slices.Contains(p.verdicts, verdict) {
				p.verdicts = keepLast(p.verdicts, verdict, keptVerdicts)
			}
		}
	}
}

// keepLast appends a value, and drops the first if there would be too many.
func keepLast[T any](values []T, value T, most int) []T {
	return append(slices.Delete(values, 0, len(values)/most), value)
}

// record takes in an observation that the policy has seen. It needs the mutex.
func (a *Advisor) record(plan pipeline.Plan, observation *pipeline.Observation) {
	p := &a.past
	point, closed := a.measure(plan).observe(observation)
	if closed {
		point.At, point.Forecast = time.Now().UTC().Truncate(time.Millisecond), p.expected
		if a.meter.live() {
			point.Lag = cmp.Or(p.arrivalTime(point), point.Lag)
		}
		p.add(point)
		p.expected, _ = a.expect(gaugeWindow)
	}
	if saved := observation.Checkpoints; a.id != "" && (closed || saved != nil && saved.Count > 0) {
		a.listCheckpoint()
	}
}

// listCheckpoint notes the one that the store has, or that it has been discarded. It needs the mutex.
func (a *Advisor) listCheckpoint() {
	p := &a.past
	stored, _ := a.control.store.Pipeline(a.spec.Name)
	if kept := len(p.checkpoints); stored.Checkpoint.Number == 0 {
		p.checkpoints = nil
	} else if kept == 0 || p.checkpoints[kept-1].Number != stored.Checkpoint.Number {
		p.checkpoints = keepLast(p.checkpoints, view.CheckpointOf(stored.Checkpoint), keptCheckpoints)
	}
}

func (a *Advisor) expect(ahead time.Duration) (view.Band, bool) {
	if a.alps == nil {
		return view.Band{}, false
	}
	estimate, known := a.alps.Expect(ahead)
	return view.BandOf(estimate), known
}

// Sketch adds to a picture what its summary needs.
func (a *Advisor) Sketch(picture *view.Picture) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.meter == nil {
		return
	}
	readings := &picture.Readings
	readings.Recent, readings.Group = a.past.after(picture.At.Add(-recentSpan), view.SparkPoints), a.meter.group
	readings.KnowsBacklog = slices.ContainsFunc(a.meter.stages, func(s stageMeter) bool { return s.tells })
	if a.spec.Endless() {
		readings.Saving = a.meter.saving()
	}
}

// Detail adds to a picture what its status and its explanation need beyond a sketch.
func (a *Advisor) Detail(picture *view.Picture) {
	picture.Standing, picture.Advised = a.Standing()
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if picture.Tuning = a.selfTuning.shown; a.meter == nil {
		return
	}
	readings := &picture.Readings
	readings.Checkpoints, readings.Stages = slices.Clone(a.past.checkpoints), map[string]view.StageReading{}
	for i, stage := range a.spec.Stages {
		readings.Stages[stage.Name] = a.meter.stages[i].reading(a.meter.lasted)
	}
	picture.Forecast, readings.Verdicts = a.forecast(), slices.Clone(a.past.verdicts)
}

// forecast returns nil unless ALPS has one.
func (a *Advisor) forecast() *scaler.Forecast {
	if a.alps != nil {
		if forecast, known := a.alps.Forecast(forecastSteps); known {
			return &forecast
		}
	}
	return nil
}

// Timeline goes back by span, or with 0 as far as is known. It looks ahead only for a pipeline that runs.
func (a *Advisor) Timeline(span time.Duration, runs bool) view.Timeline {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	now, start := time.Now().UTC().Truncate(time.Millisecond), time.Time{}
	if span > 0 {
		start = now.Add(-span)
	}
	timeline := view.Timeline{Now: now, Goal: a.spec.Goals.Latency.Seconds(), Points: []view.Point{}, Ahead: []view.Expectation{}}
	if timeline.Points = append(timeline.Points, a.past.after(start, len(a.past.points))...); runs {
		timeline.Ahead = a.appendAhead(timeline.Ahead, now)
	}
	return timeline
}

func (a *Advisor) appendAhead(path []view.Expectation, now time.Time) []view.Expectation {
	for ahead := trendStep; ahead <= trendSpan; ahead += trendStep {
		if band, known := a.expect(ahead); known {
			path = append(path, view.Expectation{At: now.Add(ahead), Band: band})
		}
	}
	if forecast := a.forecast(); forecast != nil {
		for step, estimate := range forecast.Path {
			middle := forecast.Start.UTC().Add(time.Duration(2*step+1) * scaler.HistoryStep / 2)
			if middle.Sub(now) > trendSpan {
				path = append(path, view.Expectation{At: middle, Band: view.BandOf(estimate)})
			}
		}
	}
	return path
}
