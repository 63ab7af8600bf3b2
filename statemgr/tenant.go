package statemgr

import (
	"container/list"
	"sync/atomic"
	"time"

	"github.com/tsalps/tsalps/pipeline/record"
)

// Tenant is the stores and journals of one task, as the Budget sees them. They spill in the task's own
// goroutine: as they grow, or when Attend is called. A nil Tenant makes ones that stay in memory.
type Tenant struct {
	account *Account
	nudge   func()
	// number decides between tenants that are equally fit to spill.
	number uint64
	// bytes is what it holds in memory, declared what the budget last heard of that, and spilled what it holds on disk.
	bytes, declared, spilled atomic.Int64
	// asked is how much the budget wants it to spill.
	asked atomic.Int64
	arrivals

	// passing holds the leases of journals and backlogs that take memory, and shards those of shards, the oldest first.
	passing, shards list.List
	spilling        bool
	// writing is nil between two spills.
	writing *file
	buffer  []byte
	// spare is the table that was concluded last in this turn, for the next shard of its form to use.
	spare     table
	spareForm *Form
	// sifted is the time spent reading rows from disk only to reach others.
	sifted time.Duration
}

// lease is the memory of a shard, a journal or a backlog.
type lease struct {
	bytes int
	// place is in one of the tenant's lists, unless bytes is 0.
	place *list.Element
	// busy keeps it from being spilled while it is read.
	busy bool
}

type leaseholder interface {
	leased() *lease
	// spill moves all that it has in memory to disk.
	spill(arena *record.Arena)
}

func (l *lease) leased() *lease { return l }

// pin makes the lease busy, and returns what unpin has to be given.
func (l *lease) pin() (wasBusy bool) {
	wasBusy, l.busy = l.busy, true
	return wasBusy
}

func (l *lease) unpin(wasBusy bool) { l.busy = wasBusy }

// NewTenant returns a tenant, which is nil if the account is. nudge is called
// from any goroutine and must not wait; it has the task call Attend soon.
func (a *Account) NewTenant(nudge func()) *Tenant {
	if a == nil {
		return nil
	}
	return &Tenant{account: a, nudge: nudge, number: a.budget.made.Add(1)}
}

// Bytes returns how much the tenant holds in memory and on disk. Any goroutine may call it.
func (t *Tenant) Bytes() (memory, disk int64) {
	if t == nil {
		return 0, 0
	}
	return t.bytes.Load(), t.spilled.Load()
}

// Sifted returns the time since the last call that went into reading rows from disk
// only to reach others. Fewer and larger turns would have saved most of it.
func (t *Tenant) Sifted() (sifted time.Duration) {
	if t != nil {
		sifted, t.sifted = t.sifted, 0
	}
	return sifted
}

// charge sets the size of a lease, which belongs in queue.
func (t *Tenant) charge(queue *list.List, owner leaseholder, bytes int) {
	l := owner.leased()
	switch {
	case bytes > 0 && l.place == nil:
		l.place = queue.PushBack(owner)
	case bytes == 0 && l.place != nil:
		queue.Remove(l.place)
		l.place = nil
	}
	total := t.bytes.Add(int64(bytes - l.bytes))
	l.bytes = bytes
	if change, grain := total-t.declared.Load(), t.grain(); change >= grain || change <= -grain || total == 0 && change != 0 {
		t.account.declare(t, total)
	}
}

// grain is the growth that may go unnoticed.
func (t *Tenant) grain() int64 {
	const most = 64 << 10
	return min(t.account.budget.limit/1024, most)
}

// balance spills if the budget asks for that. It is called wherever state has grown.
func (t *Tenant) balance(arena *record.Arena) {
	if t == nil || t.spilling {
		return
	}
	t.account.own.press(t)
	if t.account.budget.press(t); t.asked.Load() > 0 {
		t.relieve(arena)
	}
}

// Attend does what the tenant was nudged for.
func (t *Tenant) Attend(arena *record.Arena) {
	if t.asked.Load() > 0 {
		t.expect(t.relieve(arena))
	}
	t.prefetch(arena)
}

// relieve spills what was asked for, and returns the shards among that. Journals go first, since no result needs them.
// Shards go whole and in turn: the hot keys of one come back at once, and cost little beside the many that do not.
func (t *Tenant) relieve(arena *record.Arena) (shards []*shard) {
	t.spilling = true
	defer func() { t.spilling = false }()
	goal := t.bytes.Load() - t.asked.Load()
	for _, queue := range []*list.List{&t.passing, &t.shards} {
		// Journals are short-lived, so they get files of their own.
		t.seal()
		for place := queue.Front(); place != nil && t.bytes.Load() > goal; {
			owner := place.Value.(leaseholder)
			if place = place.Next(); owner.leased().busy {
				continue
			}
			owner.spill(arena)
			if spilled, ok := owner.(*shard); ok {
				shards = append(shards, spilled)
			}
		}
	}
	t.seal()
	t.asked.Store(0)
	return shards
}

// put writes a value to disk. If that fails, the job has been ended.
func (t *Tenant) put(value []byte) (stored, bool) {
	if t.writing == nil {
		if t.writing = t.account.create(t); t.writing == nil {
			return stored{}, false
		}
	}
	f := t.writing
	number, err := f.Append(value)
	if !t.account.check(err) {
		return stored{}, false
	}
	f.holds.Add(1)
	t.spilled.Add(int64(len(value)))
	if f.bytes += int64(len(value)); f.bytes >= fileBytes {
		t.seal()
	}
	return stored{f, number, uint32(len(value))}, true
}

// seal makes all that was put readable.
func (t *Tenant) seal() {
	if t != nil && t.writing != nil {
		t.account.check(t.writing.Seal())
		t.writing.release()
		t.writing, t.buffer = nil, nil
	}
}

func (t *Tenant) keepSpare(form *Form, concluded table) {
	if t != nil {
		t.spare, t.spareForm = concluded, form
	}
}

// newTable returns an empty table, which is the spare one if that suits.
func (t *Tenant) newTable(form *Form) table {
	if t == nil || t.spare == nil || t.spareForm != form {
		return form.newTable()
	}
	spare := t.spare
	t.spare = nil
	spare.reset()
	return spare
}

func (t *Tenant) endTurn() {
	if t != nil {
		t.seal()
		t.spare = nil
	}
}

// get reads a value into arena. If that fails, the job has been ended.
func (t *Tenant) get(value stored, arena *record.Arena) ([]byte, bool) {
	if value.file == t.writing {
		t.seal()
	}
	data, err := value.file.Read(value.number, arena.Text(int(value.size))[:0])
	return data, t.account.check(err)
}

// intact reports whether no state has been lost.
func (t *Tenant) intact() bool { return t == nil || !t.account.closed.Load() }
