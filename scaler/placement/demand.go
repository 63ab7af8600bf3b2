package placement

import "math"

const (
	// A queue is taken to grow without end beyond a load of saturated.
	saturated = 0.95
	// overloadSeconds is the cost of a whole stage that gets twice what it can carry. It outweighs all else.
	overloadSeconds = 10
)

// demand is what one task, or several, ask of a worker.
type demand struct {
	// load is the part of its time for which a task is busy, and cores the processor that this takes.
	load, cores float64
	// share is the part of their stage's records that they get.
	share float64
	// computing and waiting are the seconds that they add to the average record, with no queue.
	computing, waiting float64
	// restore is the processor time to rebuild their state.
	restore float64
}

// work is the time of a record on some worker.
type work struct{ computing, waiting float64 }

func (w work) seconds() float64 { return w.computing + w.waiting }

// taskRate is the records a second of one task.
func taskRate(stage *Stage) float64 {
	if stage.Seconds == 0 && stage.Rate == 0 {
		return unknownLoad / unknownSeconds
	}
	return stage.Rate / float64(stage.Tasks)
}

// visit is the time that a record spends being worked on: that of the message which it is in.
func visit(stage *Stage, seconds float64) float64 {
	return max(seconds, min(taskRate(stage)*seconds, 1)*messageSeconds)
}

func newDemand(stage *Stage, record work, restoreRow float64) demand {
	share := 1 / float64(stage.Tasks)
	visits := share * visit(stage, record.seconds()) / record.seconds()
	return demand{
		load: taskRate(stage) * record.seconds(), cores: taskRate(stage) * record.computing, share: share,
		computing: visits * record.computing, waiting: visits * record.waiting,
		restore: share * stage.StateRows * restoreRow,
	}
}

func (d demand) plus(other *demand, tasks float64) demand {
	d.cores += tasks * other.cores
	d.share += tasks * other.share
	d.computing += tasks * other.computing
	d.restore += tasks * other.restore
	return d
}

// queueing is the wait for one of several servers at some load, in units of the service time.
func queueing(load, servers float64) float64 {
	load = min(load, saturated)
	return math.Pow(load, math.Sqrt(2*(servers+1))-1) / (servers * (1 - load))
}

// catchUp is the time that it takes to work off one second of input at some load.
func catchUp(load float64) float64 { return queueing(load, 1) }

// strain is the cost of having share of a stage behind a bottleneck: it
// is slow to catch up after a failure, and beyond saturation it never does.
func (m *model) strain(share, load float64) float64 {
	return share * (hazard*m.outage*catchUp(load) + overloadSeconds*max(load-saturated, 0))
}

// alone is the cost of a task that does not depend on the others: its work and its own queue.
func (m *model) alone(d *demand) float64 {
	return (d.computing+d.waiting)*(1+queueing(d.load, 1)) + m.strain(d.share, d.load) + hazard*d.share*d.restore
}

// together is the cost that tasks have of sharing the cores of a worker, while they run and while they restore.
func (m *model) together(h *host, d demand) float64 {
	if d.share == 0 {
		return 0
	}
	load := (h.Busy + d.cores) / h.cores
	// Tasks that only wait lose nothing to a full processor.
	exposed := d.share * min(d.cores/(h.cores*(1-saturated)), 1)
	return d.computing*queueing(load, h.cores) + m.strain(exposed, load) + hazard*d.share*d.restore/h.cores
}
