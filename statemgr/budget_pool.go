package statemgr

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// pool is room in memory that tenants share: all those of a process, or those of one job. It is safe for concurrent use.
type pool struct {
	// used is what the tenants have declared, and room what they may have.
	used, room atomic.Int64
	// sharers counts the tenants that have declared anything.
	sharers atomic.Int64

	lock sync.Mutex
	// tenants holds those that have declared anything.
	tenants map[*Tenant]struct{}
	// pressedAt is what was used when tenants were last asked to spill, or 0 if there has been room since.
	pressedAt int64
}

// slack is how far below the room spilling goes, so that it writes few and large files.
func (p *pool) slack() int64 { return min(p.room.Load()/8, fileBytes) }

// modest is what a tenant may hold and never be asked to spill, so that a small pipeline does not pay
// for a large one. It is a quarter of an equal share, and so the others always have enough to give.
func (p *pool) modest() int64 { return p.room.Load() / 4 / max(p.sharers.Load(), 1) }

// tight reports whether so much of the room is used that tables should not grow.
func (p *pool) tight() bool { return p.used.Load() >= p.room.Load()/4*3 }

// declare notes that a tenant holds so many bytes now, after a change. The caller holds the lock.
func (p *pool) declare(t *Tenant, bytes, change int64) {
	if p.used.Add(change) <= p.room.Load() {
		p.pressedAt = 0
	}
	if p.tenants == nil {
		p.tenants = map[*Tenant]struct{}{}
	}
	if p.tenants[t] = struct{}{}; bytes == 0 {
		delete(p.tenants, t)
	}
	p.sharers.Store(int64(len(p.tenants)))
}

// press asks tenants to spill what is beyond the room. The caller, if it is one, needs no nudge.
func (p *pool) press(caller *Tenant) {
	excess := p.used.Load() - p.room.Load()
	if excess <= 0 {
		return
	}
	need := excess + p.slack()
	// Those that were asked may be stuck behind a sink, so whoever grows meanwhile has to make the room.
	if caller != nil && excess > p.slack() && caller.declared.Load() > max(p.slack(), p.modest()) {
		caller.asked.Store(need)
	}
	for _, victim := range p.victims() {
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
func (p *pool) victims() []victim {
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.used.Load() < p.pressedAt+p.slack()/2 {
		return nil
	}
	p.pressedAt = p.used.Load()
	var victims []victim
	recently, modest := time.Now().Add(-idleAfter).UnixNano(), p.modest()
	for t := range p.tenants {
		if bytes := t.declared.Load(); bytes > modest {
			victims = append(victims, victim{t, bytes, min(t.active.Load(), recently)})
		}
	}
	slices.SortFunc(victims, func(a, b victim) int {
		return cmp.Or(cmp.Compare(a.lastActive, b.lastActive), cmp.Compare(b.bytes, a.bytes), cmp.Compare(a.number, b.number))
	})
	return victims
}
