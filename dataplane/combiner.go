package dataplane

import (
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
)

const (
	// A combiner that fills up with fewer records to a key than this costs more than it saves.
	leastReduction = 1.5
	// restFactor is how many times as many records it then lets pass before it tries again.
	restFactor = 16
)

// combiner merges a sender's partials before they cross an exchange. It holds
// them until it is full or a barrier comes; no result is due before then.
type combiner struct {
	task  *task
	table *statemgr.Table
	send  func(*record.Batch)
	// absorbed counts the records in the table, and resting those yet to let pass.
	absorbed, resting int
}

func newCombiner(task *task, form *statemgr.Form, send func(*record.Batch)) *combiner {
	return &combiner{task: task, table: statemgr.NewTable(form), send: send}
}

// absorb takes partials, unless the combiner is resting.
func (c *combiner) absorb(partials *record.Batch) bool {
	if c.resting > 0 {
		c.resting -= partials.Rows
		return false
	}
	c.table.Merge(partials, c.task.arena)
	c.task.job.meter.arrived(partials.Arrival, partials.Rows)
	if c.absorbed += partials.Rows; c.table.Full() {
		if float64(c.absorbed) < leastReduction*float64(c.table.Len()) {
			c.resting = restFactor * c.absorbed
		}
		c.flush()
	}
	return true
}

func (c *combiner) flush() {
	for partials := range c.table.Drain(c.task.arena) {
		c.send(partials)
	}
	c.absorbed = 0
}
