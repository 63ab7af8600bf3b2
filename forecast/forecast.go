// Package forecast predicts a load from its past, online and with an interval.
//
// It is pure: a series is a value for each step, and how long a step lasts is
// the caller's business.
package forecast

import "math"

// coverage is the number of standard deviations that hold 90% of normal errors.
const coverage = 1.645

// Estimate is a predicted load with its 90% interval. No part of it is negative.
type Estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// Forecaster follows one series. The zero value is ready to use.
type Forecaster struct {
	model dampedTrend
}

// Observe adds the next step of the series. A load that is negative, NaN or
// absurdly large is a gap: time passes, and nothing is learnt.
func (f *Forecaster) Observe(load float64) {
	if load >= 0 && load <= math.MaxInt64 {
		f.model.observe(load)
	} else {
		f.model.advance()
	}
}

// Predict returns the load so many steps after the last one observed, and
// false if no load has been observed yet.
func (f *Forecaster) Predict(steps int) (Estimate, bool) {
	value, deviation := f.model.predict(steps)
	return Estimate{
		Value: max(value, 0),
		Low:   max(value-coverage*deviation, 0),
		High:  max(value+coverage*deviation, 0),
	}, f.model.samples > 0
}
