package dataplane

import (
	"cmp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tsalps/tsalps/pipeline"
)

const (
	// portionTime is how long a task should spend on one message, waiting for
	// later stages included. It bounds how long anything else waits for the task.
	portionTime = 5 * time.Millisecond
	// creditPortions is how much each worker may have on its way to a task. Less
	// leaves tasks idle whenever their keys come unevenly for a moment.
	creditPortions = 10
	paceMemory     = 100 * time.Millisecond

	leastChunkBytes = 64
	firstChunkBytes = 1 << 10
	mostChunkBytes  = 128 << 10
	mostBatchRows   = pipeline.MaxBatch
	// A chunk for another worker costs two messages, however large it is. Beyond this size, its columns outgrow the cache.
	mostSentChunkBytes = 256 << 10
)

// pace sizes a stage's messages by time. A fixed number of records would be
// microseconds of one stage and minutes of another.
type pace struct {
	bounds portionBounds
	units  atomic.Int64
	// limit, unless 0, is the largest portion that the settings allow. Credit does not follow it.
	limit atomic.Int64

	lock sync.Mutex
	// recentUnits took recentTime nanoseconds. Both fade over paceMemory of work.
	recentUnits, recentTime float64
}

// portionBounds are in bytes for a source's stage and in records for any other.
// Credit grows as if portions could reach furthest.
type portionBounds struct{ least, first, most, furthest int }

// chunkBounds starts small, because nothing is known yet about the stages ahead.
func chunkBounds(acrossWorkers bool) portionBounds {
	bounds := portionBounds{leastChunkBytes, firstChunkBytes, mostChunkBytes, mostChunkBytes}
	if acrossWorkers {
		// Ten chunks are gone through before credit has come back, though in one process they stay in the cache.
		bounds.furthest = creditBytes
		bounds.most = mostSentChunkBytes
	}
	return bounds
}

func batchBounds(cost time.Duration) portionBounds {
	most := mostBatchRows
	if cost > 0 {
		most = min(max(int(portionTime/cost), 1), mostBatchRows)
	}
	return portionBounds{1, most, most, most}
}

func (p *pace) init(bounds portionBounds) {
	p.bounds = bounds
	p.units.Store(int64(bounds.first))
}

// portion returns the size of the next message.
func (p *pace) portion() int {
	return min(p.fitting(), p.bounds.most, cmp.Or(int(p.limit.Load()), p.bounds.most))
}

// fitting returns how much takes portionTime, as far as credit is to follow that.
func (p *pace) fitting() int { return int(p.units.Load()) }

// adopt takes the portion that another worker has learned.
func (p *pace) adopt(portion int) {
	p.units.Store(int64(min(max(portion, p.bounds.least), p.bounds.furthest)))
}

// learn takes the time of one message into account. The first messages are quick only because the queues ahead
// are empty. So a full one at most doubles the portion, and a smaller one, of which many may wait, adds no more than its share.
func (p *pace) learn(units int, elapsed time.Duration) {
	// A long stall counts as one that fills the memory, so that it is soon forgotten.
	weight := min(1, float64(paceMemory)/float64(max(elapsed, 1)))
	p.lock.Lock()
	defer p.lock.Unlock()
	kept := 1 - weight*float64(elapsed)/float64(paceMemory)
	p.recentUnits = kept*p.recentUnits + weight*float64(units)
	p.recentTime = kept*p.recentTime + weight*float64(max(elapsed, 1))
	fitting := p.recentUnits * float64(portionTime) / p.recentTime
	portion := p.portion()
	grown := p.fitting() + p.fitting()*min(units, portion)/portion
	p.units.Store(int64(min(max(fitting, float64(p.bounds.least)), float64(min(grown, p.bounds.furthest)))))
}
