package scaler

import "math"

// The half-lives, in seconds, of what the models remember.
const (
	// quickMemory is for what tasks are doing now.
	quickMemory = 0.25
	// steadyMemory is for the rate of arrivals, and what a record costs.
	steadyMemory = 0.5
	// patientMemory is for what a record costs where a change is a restart.
	patientMemory = 1.5
	// longMemory is for what comes in bursts, such as a window's rows.
	longMemory = 3.0
	// usualCostMemory is for what a record is taken to cost after a failure.
	usualCostMemory = 5.0
)

// fading returns the part of a memory that is left at an age.
func fading(age, halfLife float64) float64 { return math.Exp(-math.Ln2 * age / halfLife) }

// average is a ratio of two sums that fade together. It is unknown until something has been added.
type average struct{ amount, weight float64 }

func (a *average) add(amount, weight, kept float64) {
	a.amount, a.weight = a.amount*kept+amount, a.weight*kept+weight
}

func (a *average) known() bool { return a.weight > 0 }

// value returns the ratio, or 0 while it is unknown.
func (a *average) value() float64 {
	if !a.known() {
		return 0
	}
	return a.amount / a.weight
}
