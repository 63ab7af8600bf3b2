package statemgr

import (
	"cmp"
	"runtime"
	"runtime/metrics"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tsalps/tsalps/statemgr/scratch"
)

const (
	// reservedBytes is what Go needs beside the live heap, for itself and for garbage, apart from an eighth of the budget.
	reservedBytes = 16 << 20
	// fileBytes is about how much is spilled at a time, which bounds the pause, and how large a file gets.
	fileBytes = 8 << 20
)

// Budget is the memory that Go may take in a process. State may have what all else leaves of it, and the rest goes to disk.
// It is safe for concurrent use. A nil Budget has no bound.
type Budget struct {
	limit int64
	disk  *scratch.Disk
	// portions is into how many the room is divided for work that all cores may do at once.
	portions int
	// used is what the tenants have declared, and room what they may have.
	used, room atomic.Int64
	// sharers counts the tenants that have declared anything.
	sharers atomic.Int64

	lock sync.Mutex
	// tenants holds those that have declared anything.
	tenants map[*Tenant]struct{}
	// other is the live heap that is not state, averaged over the last collections.
	other int64
	// pressedAt is what was used when tenants were last asked to spill, or 0 if there has been room since.
	pressedAt int64
	closed    bool
}

// NewBudget returns a budget of so many bytes, which makes a directory under parent when it first spills.
func NewBudget(bytes int64, parent string) *Budget {
	b := &Budget{limit: bytes, disk: scratch.New(parent), portions: 4 * runtime.GOMAXPROCS(0), tenants: map[*Tenant]struct{}{}}
	b.measure()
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

// slack is how far below the room spilling goes, so that it writes few and large files.
func (b *Budget) slack() int64 { return min(b.room.Load()/8, fileBytes) }

// modest is what a tenant may hold and never be asked to spill, so that a small pipeline does not pay
// for a large one. It is a quarter of an equal share, and so the others always have enough to give.
func (b *Budget) modest() int64 { return b.room.Load() / 4 / max(b.sharers.Load(), 1) }

// declare notes what a tenant holds now.
func (b *Budget) declare(t *Tenant, bytes int64) {
	b.lock.Lock()
	defer b.lock.Unlock()
	if t.account.closed.Load() {
		bytes = 0
	}
	if b.used.Add(bytes-t.declared.Swap(bytes)) <= b.room.Load() {
		b.pressedAt = 0
	}
	if bytes == 0 {
		delete(b.tenants, t)
	} else {
		b.tenants[t] = struct{}{}
	}
	b.sharers.Store(int64(len(b.tenants)))
}

// press asks tenants to spill what is beyond the room. The caller, if it is one, needs no nudge.
func (b *Budget) press(caller *Tenant) {
	excess := b.used.Load() - b.room.Load()
	if excess <= 0 {
		return
	}
	need := excess + b.slack()
	// Those that were asked may be stuck behind a sink, so whoever grows meanwhile has to make the room.
	if caller != nil && excess > b.slack() && caller.declared.Load() > max(b.slack(), b.modest()) {
		caller.asked.Store(need)
	}
	for _, victim := range b.victims() {
		if need <= 0 {
			break
		}
		share := min(need, victim.bytes)
		if need -= share; victim.asked.Swap(max(share, victim.asked.Load())) == 0 && victim.Tenant != caller {
			victim.nudge()
		}
	}
}

type victim struct {
	*Tenant
	bytes int64
	// lastActive is the same for all that are not idle.
	lastActive int64
}

// victims returns the tenants in the order in which they should spill: those that have been idle
// longest, and then the largest. It returns none if little has changed since they were last asked.
func (b *Budget) victims() []victim {
	b.lock.Lock()
	defer b.lock.Unlock()
	if b.used.Load() < b.pressedAt+b.slack()/2 {
		return nil
	}
	b.pressedAt = b.used.Load()
	var victims []victim
	recently, modest := time.Now().Add(-idleAfter).UnixNano(), b.modest()
	for t := range b.tenants {
		if bytes := t.declared.Load(); bytes > modest {
			victims = append(victims, victim{t, bytes, min(t.active.Load(), recently)})
		}
	}
	slices.SortFunc(victims, func(a, b victim) int {
		return cmp.Or(cmp.Compare(a.lastActive, b.lastActive), cmp.Compare(b.bytes, a.bytes))
	})
	return victims
}
