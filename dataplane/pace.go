package dataplane

import (
	"sync/atomic"
	"time"
)

const (
	// portionTime is how long a task should spend on one message, waiting for
	// later stages included. It bounds how long anything else waits for the task.
	portionTime = 5 * time.Millisecond
	// queuedPortions is how much a mailbox holds, so a record waits about 50 ms in one at most.
	queuedPortions = 10

	leastChunkBytes = 64
	firstChunkBytes = 1 << 10
	mostChunkBytes  = 128 << 10
	mostBatchRows   = 4096
)

// pace sizes a stage's messages by time. A fixed number of records would be
// microseconds of one stage and minutes of another.
type pace struct {
	bounds portionBounds
	units  atomic.Int64
}

// portionBounds are in bytes for a source's stage and in records for any other.
type portionBounds struct{ least, first, most int }

// chunkBounds starts small, because nothing is known yet about the stages ahead.
func chunkBounds() portionBounds {
	return portionBounds{leastChunkBytes, firstChunkBytes, mostChunkBytes}
}

func batchBounds(cost time.Duration) portionBounds {
	most := mostBatchRows
	if cost > 0 {
		most = min(max(int(portionTime/cost), 1), mostBatchRows)
	}
	return portionBounds{1, most, most}
}

func (p *pace) init(bounds portionBounds) {
	p.bounds = bounds
	p.units.Store(int64(bounds.first))
}

// portion returns the size of the next message.
func (p *pace) portion() int { return int(p.units.Load()) }

// learn takes the time of one message into account. One odd message at most halves or doubles the portion.
func (p *pace) learn(units int, elapsed time.Duration) {
	fitting, current := int(int64(units)*int64(portionTime)/int64(max(elapsed, 1))), p.portion()
	// A short message that was quick says little: most of its time is overhead.
	if fitting < current && elapsed <= portionTime {
		return
	}
	if next := min(max(fitting, current/2, p.bounds.least), 2*current, p.bounds.most); next != current {
		p.units.Store(int64(next))
	}
}
