// Package recovery is Chiron: the model of how long a pipeline takes to recover from the loss of a worker,
// and of what the checkpoints that shorten that cost.
//
// A recovery runs from the failure until the backlog is gone. The job stands still while the failure is noticed, a new
// attempt starts and state is restored. It then reads again what came after the checkpoint, and what has come since,
// while more arrives. A Model corrects estimates of those parts by what real failures have shown.
//
// The package is pure. Times are in seconds, and rates in records a second.
package recovery

import "math"

// Terms is all that decides a recovery but how far back the checkpoint lies.
type Terms struct {
	// Start is the time to notice the failure and start again, and Restore the time to load the state.
	Start, Restore float64
	// Rate is the arrivals, and Capacity what the pipeline takes while it catches up.
	Rate, Capacity float64
}

// Outage returns the time in which no record is processed.
func (t Terms) Outage() float64 { return t.Start + t.Restore }

// CatchUp returns the time from then until the backlog is gone, which is infinite if it never is.
// behind is the records that had arrived by the failure, and that the checkpoint does not cover.
func (t Terms) CatchUp(behind float64) float64 {
	if t.Rate > 0 && t.Capacity <= t.Rate {
		return math.Inf(1)
	}
	if backlog := t.Backlog(behind); backlog > 0 {
		return backlog / (t.Capacity - t.Rate)
	}
	return 0
}

// Backlog returns the records that wait at the end of the outage.
func (t Terms) Backlog(behind float64) float64 { return behind + t.Rate*t.Outage() }

// Seconds returns the length of the whole recovery.
func (t Terms) Seconds(behind float64) float64 { return t.Outage() + t.CatchUp(behind) }

// CapacityFor returns the least with which the recovery takes no longer than goal. It is infinite if the outage does.
func (t Terms) CapacityFor(behind, goal float64) float64 {
	if goal <= t.Outage() {
		return math.Inf(1)
	}
	return t.Rate + t.Backlog(behind)/(goal-t.Outage())
}
