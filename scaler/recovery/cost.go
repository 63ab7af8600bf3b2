package recovery

import "github.com/tsalps/tsalps/pipeline"

const (
	// A checkpoint has a fixed part, and keys repeat, so its costs are assumed to rise with this power of its records.
	costPower = 0.5
	// leastCheckpoints is how many must have been seen for their costs to be known.
	leastCheckpoints = 2
	// Checkpoints may take mostWork of the processor, and hold records up for mostStall of the time.
	mostWork, mostStall = 0.1, 0.1
	// mostLate is the share of the records that they may make late. The latency goal allows 1%.
	mostLate = 0.005
)

// Cost is what one checkpoint takes, as in a pipeline.CheckpointObservation.
type Cost struct{ Stall, Work, Took float64 }

// Costs is the model of what a checkpoint costs, by the records that it covers. Its zero value knows nothing.
type Costs struct {
	stalls, works, lengths Curve
	// uncovered is the records since the last checkpoint.
	uncovered float64
	Totals    Totals
}

// Totals sums up all the checkpoints that have been seen.
type Totals struct {
	Count   int64   `json:"count"`
	Written int64   `json:"written_bytes"`
	Work    float64 `json:"work_seconds"`
}

// Observe takes an interval in which so many records were read.
func (c *Costs) Observe(seen *pipeline.CheckpointObservation, read float64) {
	t := &c.Totals
	*t = Totals{t.Count + int64(max(seen.Count, 0)), t.Written + max(seen.Written, 0), t.Work + max(seen.Work.Seconds(), 0)}
	if c.uncovered += read; seen.Count <= 0 || c.uncovered <= 0 {
		return
	}
	count := float64(seen.Count)
	records := c.uncovered / count
	c.stalls, c.works = c.stalls.with(records, seen.Stall.Seconds()/count), c.works.with(records, seen.Work.Seconds()/count)
	c.lengths, c.uncovered = c.lengths.with(records, seen.Took.Seconds()/count), 0
}

// Known reports whether enough checkpoints have been seen.
func (c *Costs) Known() bool { return len(c.lengths) >= leastCheckpoints }

// At returns the tariff while records arrive at rate.
func (c *Costs) At(rate float64) Tariff {
	if len(c.lengths) == 0 {
		return func(float64) Cost { return Cost{} }
	}
	stall, work, took := c.stalls.fit(costPower), c.works.fit(costPower), c.lengths.fit(costPower)
	return func(interval float64) Cost {
		records := max(rate*interval, 1)
		return Cost{stall.at(records), work.at(records), took.at(records)}
	}
}

// Tariff gives the cost of each checkpoint at an interval.
type Tariff func(interval float64) Cost

// Oldest returns how far back a failure goes at most: one just before the next checkpoint counts.
func (t Tariff) Oldest(interval float64) float64 {
	took := t(interval).Took
	return max(interval, took) + took
}

// bearable reports whether checkpoints leave so many cores their capacity, and records half of the latency goal.
func (t Tariff) bearable(interval, cores, latency float64) bool {
	cost := t(interval)
	return cost.Work <= mostWork*cores*interval && cost.Stall <= min(mostStall*interval, latency/2+mostLate*interval)
}
