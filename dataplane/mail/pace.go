package mail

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
	// CreditPortions is how much each worker may have on its way to a task. Less
	// leaves tasks idle whenever their keys come unevenly for a moment.
	CreditPortions = 10
	paceMemory     = 100 * time.Millisecond

	// LeastChunkBytes is the smallest portion of a source.
	LeastChunkBytes = 64
	firstChunkBytes = 1 << 10
	mostChunkBytes  = 128 << 10
	// A chunk for another worker costs two messages, however large it is. Beyond this size, its columns outgrow the cache.
	mostSentChunkBytes = 256 << 10
)

// Pace sizes a stage's messages by time. A fixed number of records would be
// microseconds of one stage and minutes of another.
type Pace struct {
	bounds Bounds
	units  atomic.Int64
	// Credit does not follow limit.
	limit atomic.Int64

	lock sync.Mutex
	// recentUnits took recentTime nanoseconds. Both fade over paceMemory of work.
	recentUnits, recentTime float64
}

// Bounds are in bytes for a source's stage and in records for any other.
// Credit grows as if portions could reach furthest.
type Bounds struct{ Least, First, Most, Furthest int }

// ChunkBounds starts small, because nothing is known yet about the stages ahead.
func ChunkBounds(acrossWorkers bool) Bounds {
	bounds := Bounds{LeastChunkBytes, firstChunkBytes, mostChunkBytes, mostChunkBytes}
	if acrossWorkers {
		// Ten chunks are gone through before credit has come back, though in one process they stay in the cache.
		bounds.Furthest = creditBytes
		bounds.Most = mostSentChunkBytes
	}
	return bounds
}

// BatchBounds is for a stage whose records each have an emulated cost, which may be 0.
func BatchBounds(cost time.Duration) Bounds {
	most := pipeline.MaxBatch
	if cost > 0 {
		most = min(max(int(portionTime/cost), 1), pipeline.MaxBatch)
	}
	return Bounds{1, most, most, most}
}

// Init has to come before any other use.
func (p *Pace) Init(bounds Bounds) {
	p.bounds = bounds
	p.units.Store(int64(bounds.First))
}

// Limit sets the largest portion that the settings allow, or none if it is 0.
func (p *Pace) Limit(portion int) { p.limit.Store(int64(portion)) }

// Portion returns the size of the next message.
func (p *Pace) Portion() int {
	return min(p.Fitting(), p.bounds.Most, cmp.Or(int(p.limit.Load()), p.bounds.Most))
}

// Fitting returns how much takes portionTime, as far as credit is to follow that.
func (p *Pace) Fitting() int { return int(p.units.Load()) }

// Adopt takes the portion that another worker has learned.
func (p *Pace) Adopt(portion int) {
	p.units.Store(int64(min(max(portion, p.bounds.Least), p.bounds.Furthest)))
}

// Learn takes the time of one message into account. The first messages are quick only because the queues ahead
// are empty. So a full one at most doubles the portion, and a smaller one, of which many may wait, adds no more than its share.
func (p *Pace) Learn(units int, elapsed time.Duration) {
	// A long stall counts as one that fills the memory, so that it is soon forgotten.
	weight := min(1, float64(paceMemory)/float64(max(elapsed, 1)))
	p.lock.Lock()
	defer p.lock.Unlock()
	kept := 1 - weight*float64(elapsed)/float64(paceMemory)
	p.recentUnits = kept*p.recentUnits + weight*float64(units)
	p.recentTime = kept*p.recentTime + weight*float64(max(elapsed, 1))
	fitting := p.recentUnits * float64(portionTime) / p.recentTime
	portion := p.Portion()
	grown := p.Fitting() + p.Fitting()*min(units, portion)/portion
	p.units.Store(int64(min(max(fitting, float64(p.bounds.Least)), float64(min(grown, p.bounds.Furthest)))))
}
