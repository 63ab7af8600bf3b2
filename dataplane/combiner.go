package dataplane

import (
	"math"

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
)

// combiner merges a sender's partials before they cross an exchange. It holds them until it is full or a barrier comes;
// no result is due before then. While it rests, and where partials stay apart, it only gathers short batches into long ones.
type combiner struct {
	task  *task
	form  *statemgr.Form
	table *statemgr.Table
	// gathered is sent when it has as many rows as wanted returns.
	gathered statemgr.Buffer
	wanted   func() int
	send     func(*record.Batch)
	// absorbed counts the records in the table, and resting those yet to rest for.
	absorbed, resting int
	// listed says that it is among those that the task empties at the next barrier.
	listed bool
}

func newCombiner(task *task, form *statemgr.Form, wanted func() int, send func(*record.Batch)) *combiner {
	c := &combiner{task: task, form: form, wanted: wanted, send: send, resting: math.MaxInt}
	if form.Combines() {
		c.table, c.resting = statemgr.NewTable(form), 0
	}
	return c
}

func (c *combiner) consume(partials *record.Batch) {
	c.resting = max(c.resting-partials.Rows, 0)
	if c.resting > 0 && 2*partials.Rows >= c.wanted() {
		c.send(partials)
		return
	}
	if !c.listed {
		c.listed, c.task.combiners = true, append(c.task.combiners, c)
	}
	if c.task.part.meter.arrived(partials.Arrival, partials.Rows); c.resting > 0 {
		c.gather(partials)
	} else {
		c.combine(partials)
	}
}

func (c *combiner) gather(partials *record.Batch) {
	if !c.gathered.Takes(partials) {
		c.sendGathered()
	}
	if c.gathered.Add(partials); c.gathered.Batch().Rows+partials.Rows > c.wanted() || c.gathered.Bytes() > leastCombinerBytes {
		c.sendGathered()
	}
}

func (c *combiner) combine(partials *record.Batch) {
	c.table.Merge(partials, c.task.arena)
	c.absorbed += partials.Rows
	if !c.table.Full() && c.table.Bytes() <= max(c.task.part.memory.Portion(), leastCombinerBytes) {
		return
	}
	if c.table.Merged() < leastReduction*c.table.Len() {
		c.resting = restFactor * c.absorbed
	}
	if c.sendCombined(); c.resting > 0 {
		c.table = statemgr.NewTable(c.form)
	}
}

// sendGathered and sendCombined send partials that have no arrival time, since their records' latency has been counted.
func (c *combiner) sendGathered() {
	if partials := c.gathered.Batch(); partials.Rows > 0 {
		c.send(partials)
		c.gathered.Reset()
	}
}

func (c *combiner) sendCombined() {
	if c.absorbed > 0 {
		for partials := range c.table.Drain(c.task.arena) {
			c.send(partials)
		}
		c.absorbed = 0
	}
}

func (t *task) emptyCombiners() {
	for _, combiner := range t.combiners {
		combiner.sendGathered()
		combiner.sendCombined()
		combiner.listed = false
	}
	clear(t.combiners)
	t.combiners = t.combiners[:0]
}
