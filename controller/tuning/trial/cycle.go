package trial

import (
	"time"

	"github.com/tsalps/tsalps/pipeline"
)

// cycle follows a copy's checkpoints, to find the moment at which a failure loses the most.
type cycle struct {
	// length is the age at which the last checkpoint was replaced or, until one has been, the configured interval.
	// An engine may well take them sooner than that, for the sake of its output.
	length time.Duration
	// age is that of the latest checkpoint. reported says that the copy tells of them, and counted that it has one.
	age               time.Duration
	reported, counted bool
}

func (c *cycle) note(observed *pipeline.CheckpointObservation) {
	if observed == nil {
		return
	}
	if observed.Count > 0 && (c.counted || c.length == 0) {
		c.length = c.age
	}
	c.age, c.reported, c.counted = observed.Age, true, c.counted || observed.Count > 0
}

// isEnding reports whether there is a checkpoint to go back to, and the next may count within two observations.
func (c *cycle) isEnding(between time.Duration) bool {
	return !c.reported || c.counted && c.age+2*between >= c.length
}

// isStuck reports whether a checkpoint is long overdue.
func (c *cycle) isStuck(patience time.Duration) bool {
	return c.age > 2*c.length+max(patience, time.Minute)
}
