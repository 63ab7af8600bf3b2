package search

import (
	"math"
	"slices"
	"time"
)

// After going back nothing is applied for a rest, which is longerRest times as long for each rollback, up to longestRest.
const firstRest, longerRest, longestRest = 2 * time.Minute, 4, 12 * time.Hour

// changeLog is what has been done to the running pipeline.
type changeLog struct {
	// InForce has the highest rate that its configuration was chosen for. It is zero while none is applied.
	InForce   Trial     `json:"in_force,omitzero"`
	ChangedAt time.Time `json:"changed_at,omitzero"`
	// Rollbacks are kept for breachLife.
	Rollbacks  []rollback `json:"strikes,omitempty"`
	RestsUntil time.Time  `json:"rests_until,omitzero"`
}

// rollback is a time that it went back for a broken goal, with the load and the share of the state on disk then.
type rollback struct {
	At     time.Time `json:"at"`
	Load   float64   `json:"load"`
	OnDisk float64   `json:"on_disk"`
}

// note starts a rest. The rests soon fill a day, which bounds how often a pipeline is harmed, whatever the models believe.
func (c *changeLog) note(latest rollback) {
	rest := min(firstRest.Seconds()*math.Pow(longerRest, float64(len(c.Rollbacks))), longestRest.Seconds())
	c.Rollbacks, c.RestsUntil = append(c.Rollbacks, latest), latest.At.Add(time.Duration(rest)*time.Second)
}

// forgive forgets the rollbacks that are too old, and reports whether any was.
func (c *changeLog) forgive(now time.Time) bool {
	before := len(c.Rollbacks)
	c.Rollbacks = slices.DeleteFunc(c.Rollbacks, func(past rollback) bool { return now.Sub(past.At) > breachLife })
	return len(c.Rollbacks) < before
}

// deepest returns the most of the state that may be on disk at a load: well short of what has broken a goal within reach of it.
func (c *changeLog) deepest(load float64) float64 {
	const short, reach = 0.8, 3
	share := 1.0
	for _, past := range c.Rollbacks {
		if past.OnDisk > 0 && reach*load >= past.Load {
			share = min(share, short*past.OnDisk)
		}
	}
	return share
}
