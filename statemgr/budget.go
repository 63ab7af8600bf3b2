package statemgr

import (
	"runtime"
	"runtime/metrics"
	"sync/atomic"

	"github.com/tsalps/tsalps/statemgr/scratch"
)

const (
	// reservedBytes is what Go needs beside the live heap, for itself and for garbage, apart from an eighth of the budget.
	reservedBytes = 16 << 20
	// fileBytes is about how much is spilled at a time, which bounds the pause, and how large a file gets.
	fileBytes       = 8 << 20
	portionsPerCore = 4
)

// Budget is the memory that Go may take in a process. State may have what all else leaves of it, and the rest goes to disk.
// It is safe for concurrent use. A nil Budget has no bound.
type Budget struct {
	// The lock of the pool guards other and closed too.
	pool
	limit int64
	disk  Disk
	// portions is into how many the room is divided for work that all cores may do at once.
	portions int
	// other is the live heap that is not state, averaged over the last collections.
	other  int64
	closed bool
	// made counts the tenants there have been.
	made atomic.Uint64
}

// NewBudget returns a budget of so many bytes, which makes a directory under parent when it first spills.
func NewBudget(bytes int64, parent string) *Budget {
	b := &Budget{limit: bytes, disk: scratchDisk{scratch.New(parent)}, portions: portionsPerCore * runtime.GOMAXPROCS(0)}
	b.measure()
	return b
}

// NewFixedBudget gives state so many bytes whatever else the process holds, so that a simulation can replay what spills.
func NewFixedBudget(bytes int64, disk Disk) *Budget {
	b := &Budget{limit: bytes, disk: disk, portions: portionsPerCore}
	b.room.Store(bytes)
	return b
}

// Close removes all that was spilled. Jobs must have ended.
func (b *Budget) Close() {
	b.lock.Lock()
	b.closed = true
	b.lock.Unlock()
	b.disk.Close()
}

// measure sets the room after each collection. What no tenant counts, or counts too low, is thereby counted all the same.
func (b *Budget) measure() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	b.lock.Lock()
	b.other += (max(int64(live[0].Value.Uint64())-b.used.Load(), 0) - b.other) / 4
	b.room.Store(max(b.limit-b.limit/8-reservedBytes-b.other, b.limit/8))
	closed := b.closed
	b.lock.Unlock()
	if !closed {
		b.press(nil)
		// The next collection frees this object, which calls us again.
		runtime.AddCleanup(new(*byte), (*Budget).measure, b)
	}
}
