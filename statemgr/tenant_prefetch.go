package statemgr

import (
	"sync/atomic"
	"time"

	"github.com/tsalps/tsalps/pipeline/record"
)

// idleAfter is the silence after which a tenant is among the first to spill.
const idleAfter = time.Second

// arrivals is when a tenant gets its input. One that gets it at a steady period has its state back in memory by then.
type arrivals struct {
	// active is when it last had input or prepared for some, in nanoseconds since the Unix epoch.
	active atomic.Int64
	// last is when it last had input. silences holds the last two that were long enough to make it idle, the latest first.
	last     time.Time
	silences [2]time.Duration
	// awaited holds the shards that were spilled in this silence, and are to be fetched at fetchAt.
	awaited []*shard
	fetchAt time.Time
}

// Arrive notes that the tenant has input.
func (t *Tenant) Arrive(now time.Time) {
	if t == nil {
		return
	}
	if silence := now.Sub(t.last); silence >= idleAfter && !t.last.IsZero() {
		t.silences = [2]time.Duration{silence, t.silences[0]}
	}
	t.last, t.awaited = now, nil
	t.active.Store(now.UnixNano())
}

// expect arranges for shards to be fetched shortly before the next input, if it can be told when that comes.
func (t *Tenant) expect(spilled []*shard) {
	period := min(t.silences[0], t.silences[1])
	t.fetchAt = t.last.Add(period - min(period/8, idleAfter/2))
	wait := time.Until(t.fetchAt)
	if period == 0 || (t.silences[0]-t.silences[1]).Abs() > period/4 || wait < 0 {
		return
	}
	if t.awaited == nil {
		time.AfterFunc(wait, t.nudge)
	}
	t.awaited = append(t.awaited, spilled...)
}

// prefetch fetches, once it is time, a portion of the shards whose results would otherwise wait for the disk.
func (t *Tenant) prefetch(arena *record.Arena) {
	now := time.Now()
	if t.awaited == nil || now.Before(t.fetchAt) {
		return
	}
	t.active.Store(now.UnixNano())
	room := t.account.Portion()
	for _, s := range t.awaited {
		if weight := s.cold.weight(End, 0); s.form.takesTurns() && weight <= room {
			room -= weight
			s.fetch(choice{span: allPrints(), all: true}, arena)
		}
	}
	t.awaited = nil
}
