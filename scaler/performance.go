package scaler

import "github.com/tsalps/tsalps/pipeline"

const (
	// costPoints is how many intervals the cost of a byte is fitted on, and refitEvery how often.
	costPoints = 32
	refitEvery = 8
	// An interval is odd if at least tellingRecords cost costJump times more, or less, than the average.
	tellingRecords = 20
	costJump       = 1.5
)

// work is what all the tasks of a stage did in one interval. Times are in seconds.
type work struct{ records, bytes, busy, upkeep, blocked, queued float64 }

func sumWork(tasks []pipeline.TaskObservation) work {
	var sum work
	for _, task := range tasks {
		sum.records += float64(task.Records)
		sum.bytes += float64(task.Bytes)
		sum.busy += task.Busy.Seconds()
		sum.upkeep += task.Upkeep.Seconds()
		sum.blocked += task.Blocked.Seconds()
		sum.queued += float64(task.Queued)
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
