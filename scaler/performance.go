package scaler

import "github.com/tsalps/tsalps/pipeline"

const (
	// costPoints is how many intervals the cost of a byte is fitted on, and refitEvery how often.
	costPoints = 32
	refitEvery = 8
	// An interval is odd if at least tellingRecords cost costJump times more, or less, than the average.
	tellingRecords = 20
	costJump       = 1.5
	// A stage is saturated when its busiest task works this share of the time.
	saturatedShare = 0.93
	// A stage is blocked when its tasks wait for their output this share of the time.
	blockedShare = 0.5
)

// work is what all the tasks of a stage did in one interval. Times are in seconds.
type work struct{ records, bytes, busy, upkeep, blocked float64 }

func sumWork(tasks []pipeline.TaskObservation) work {
	var sum work
	for _, task := range tasks {
		sum.records += float64(task.Records)
		sum.bytes += float64(task.Bytes)
		sum.busy += task.Busy.Seconds()
		sum.upkeep += task.Upkeep.Seconds()
		sum.blocked += task.Blocked.Seconds()
	}
	return sum
}

// costModel predicts the working time of a record from its size. Regression
// finds the cost of a byte; the cost of the record itself is what recent work
// leaves unexplained, so the model follows a change without waiting for a fit.
type costModel struct {
	// seconds and bytes are per record, and size is the latest bytes per record.
	seconds, bytes average
	size           float64
	perByte        float64
	points         [costPoints]point
	samples        int
	// odd says that the last interval's cost was far from the average.
	odd bool
}

func (c *costModel) observe(done work, seconds float64) {
	if done.records == 0 || done.busy == 0 {
		return
	}
	kept := fading(seconds, steadyMemory)
	// One odd interval is a hiccup. After two in a row, what came before is no guide.
	ratio := done.busy / done.records / c.seconds.value()
	odd := done.records >= tellingRecords && (ratio > costJump || ratio < 1/costJump)
	if odd && c.odd {
		kept, odd = 0, false
	}
	c.odd = odd
	c.seconds.add(done.busy, done.records, kept)
	c.bytes.add(done.bytes, done.records, kept)
	c.size = done.bytes / done.records
	c.points[c.samples%costPoints] = point{x: c.size, y: done.busy / done.records}
	if c.samples++; c.samples%refitEvery == 0 {
		c.perByte = fitSlope(c.points[:min(c.samples, costPoints)])
	}
	if c.bytes.value() > 0 {
		c.perByte = min(c.perByte, c.seconds.value()/c.bytes.value())
	}
}

func (c *costModel) known() bool { return c.seconds.known() }

func (c *costModel) perRecord() float64 { return max(c.seconds.value()-c.perByte*c.bytes.value(), 0) }

// predict returns the seconds that a record of the latest size takes.
func (c *costModel) predict() float64 {
	const nanosecond = 1e-9
	return max(c.perRecord()+c.perByte*c.size, nanosecond)
}

// activity is what the tasks of a stage have been doing lately.
type activity struct {
	// throughput is in records a second; busy and upkeep are in tasks kept occupied.
	throughput, busy, upkeep average
	// blocked is a share of the tasks' time, and so is each entry of tasks, for the work of one.
	blocked average
	tasks   []average
}

func (a *activity) observe(tasks []pipeline.TaskObservation, done work, seconds float64) {
	kept := fading(seconds, quickMemory)
	a.throughput.add(done.records, seconds, kept)
	a.busy.add(done.busy+done.upkeep, seconds, kept)
	a.upkeep.add(done.upkeep, seconds, fading(seconds, longMemory))
	a.blocked.add(done.blocked, seconds*float64(len(tasks)), kept)
	if len(a.tasks) != len(tasks) {
		a.tasks = make([]average, len(tasks))
	}
	for i, task := range tasks {
		a.tasks[i].add(task.Busy.Seconds()+task.Upkeep.Seconds(), seconds, kept)
	}
}

func (a *activity) saturated() bool {
	for i := range a.tasks {
		if a.tasks[i].value() >= saturatedShare {
			return true
		}
	}
	return false
}

func (a *activity) isBlocked() bool { return a.blocked.value() >= blockedShare }

// edge is the flow from one stage into another.
type edge struct {
	from, to *stage
	// fanOut is the number of records sent along the edge for each that from finishes.
	fanOut average
	// sent waits for from to finish the batch that it came of.
	sent float64
}

func (e *edge) observe(received int64, seconds float64) {
	e.sent += float64(received)
	if finished := e.from.done.records; finished > 0 {
		e.fanOut.add(e.sent, finished, fading(seconds, longMemory))
		e.sent = 0
	}
}
