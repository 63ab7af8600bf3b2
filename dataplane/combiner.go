package dataplane

import (
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
)

const (
	// A combiner that fills up with fewer records to a key than this costs more than it saves.
	leastReduction = 3
	// leastCombinerBytes is what it may take however small the memory budget is.
	leastCombinerBytes = 1 << 20
	// restFactor is how many times as many records it then rests for before it tries again.
	restFactor = 16
	// worthSending is the length from which a batch makes up for the cost of a message.
	worthSending = mostBatchRows / 4
)

// combiner merges a sender's partials before they cross an exchange. It holds
// them until it is full or a barrier comes; no result is due before then.
// While it rests it lets long batches pass, and only gathers short ones into long ones.
type combiner struct {
	task  *task
	form  *statemgr.Form
	table *statemgr.Table
	send  func(*record.Batch)
	// absorbed counts the records in the table, and resting those yet to rest for.
	absorbed, resting int
	// listed says that it is among those that the task empties at the next barrier.
	listed bool
}

func newCombiner(task *task, form *statemgr.Form, send func(*record.Batch)) *combiner {
	return &combiner{task: task, form: form, table: statemgr.NewTable(form), send: send}
}

func (c *combiner) consume(partials *record.Batch) {
	c.resting = max(c.resting-partials.Rows, 0)
	if c.resting > 0 && partials.Rows >= worthSending {
		c.send(partials)
		return
	}
	if c.table.Merge(partials, c.task.arena); !c.listed {
		c.listed, c.task.combiners = true, append(c.task.combiners, c)
	}
	c.task.part.meter.arrived(partials.Arrival, partials.Rows)
	c.absorbed += partials.Rows
	switch full := c.table.Full() || c.table.Bytes() > max(c.task.part.memory.Portion(), leastCombinerBytes); {
	case c.resting == 0 && full && c.absorbed < leastReduction*c.table.Len():
		c.resting = restFactor * c.absorbed
		c.flush()
		c.table = statemgr.NewTable(c.form)
	case full, c.resting > 0 && c.table.Len() > mostBatchRows-worthSending:
		c.flush()
	}
}

// flush sends partials that have no arrival time, since their records' latency has been counted.
func (c *combiner) flush() {
	for partials := range c.table.Drain(c.task.arena) {
		c.send(partials)
	}
	c.absorbed = 0
}

func (t *task) emptyCombiners() {
	for _, combiner := range t.combiners {
		combiner.flush()
		combiner.listed = false
	}
	clear(t.combiners)
	t.combiners = t.combiners[:0]
}
