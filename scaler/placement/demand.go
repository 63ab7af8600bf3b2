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
	// load is the part of its time for which a task is busy.
	load float64
	// cores is the processor that they take on average, and threads the most that they can.
	cores, threads float64
	// share is the part of their stage's records that they get.
	share float64
	// computing and waiting are the seconds that they add to the average record, with no queue.
	computing, waiting float64
	// restore is the processor time to rebuild their state, and stateful counts those that have any.
	restore, stateful float64
}

// work is the time of a record on some worker.
type work struct{ computing, waiting float64 }

func (w work) seconds() float64 { return w.computing + w.waiting }

// taskRate is the records a second of one task, whose records usually take so many seconds.
func taskRate(stage *Stage, seconds float64) float64 {
	if stage.Seconds == 0 && stage.Rate == 0 {
		return unknownLoad / seconds
	}
	return stage.Rate / float64(stage.Tasks)
}

func newDemand(stage *Stage, rate float64, record work, restoreRow float64) demand {
	share, load, threads := 1/float64(stage.Tasks), rate*record.seconds(), record.computing/record.seconds()
	// A record is worked on for as long as the message that it is in.
	visit := share * max(record.seconds(), min(load, 1)*messageSeconds)
	return demand{
		load: load, threads: threads, cores: min(load, 1) * threads, share: share,
		computing: visit * threads, waiting: visit * (1 - threads),
		restore: share * stage.StateRows * restoreRow, stateful: min(stage.StateRows, 1),
	}
}

// latency is the time that a task adds to the average record, with its own queue.
func (d *demand) latency() float64 { return (d.computing + d.waiting) * (1 + queueing(d.load, 1)) }

func (d *demand) add(other *demand, tasks float64) {
	d.cores += tasks * other.cores
	d.threads += tasks * other.threads
	d.share += tasks * other.share
	d.computing += tasks * other.computing
	d.restore += tasks * other.restore
	d.stateful += tasks * other.stateful
}

// queueing is the wait for one of several servers at some load, in units of the service time.
func queueing(load, servers float64) float64 {
	load = min(load, saturated)
	return math.Pow(load, math.Sqrt(2*(servers+1))-1) / (servers * (1 - load))
}

// strain is the cost of having share of a stage behind a bottleneck: it
// is slow to catch up after a failure, and beyond saturation it never does.
func (m *model) strain(share, load float64) float64 {
	return share * (hazard*m.recoveryAt(m.restore, min(load, saturated)).CatchUp(0) + overloadSeconds*max(load-saturated, 0))
}

// alone is the cost of a task that does not depend on the others: its work and its own queue.
func (m *model) alone(d *demand) float64 {
	return d.latency() + m.strain(d.share, d.load) + hazard*d.share*d.restore
}

// together is the cost that tasks have of sharing the cores of a worker, while they run and while they restore.
func (m *model) together(h *host, d demand) float64 {
	// Nothing waits for a core while there is one for each task.
	restoring := hazard * d.share * d.restore * (1/h.cores - 1/max(d.stateful, h.cores))
	contention := min((h.Busy+d.threads-h.cores)/h.cores, 1)
	if contention <= 0 {
		return restoring
	}
	load := (h.Busy + d.cores) / h.cores
	// Tasks that hardly compute lose little to a full processor.
	exposed := d.share * min(d.cores/(h.cores*(1-saturated)), 1)
	return restoring + contention*(d.computing*queueing(load, h.cores)+m.strain(exposed, load))
}
