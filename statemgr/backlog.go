package statemgr

import (
	"iter"

	"github.com/tsalps/tsalps/pipeline/record"
)

// leastBacklogBytes is what a backlog may take however small the tables are.
const leastBacklogBytes = 4 << 20

// backlog holds partials that a large store of input that ends has yet to merge. Merged as they come, each would miss
// the processor's caches in another table. Merged a shard at a time, they find their table there. And those that can
// wait for the end are merged just before their results are written, so that all shards take turns at one table.
//
// Partials wait only while they take little more memory than merging them would. To tell, those of shard 0 never wait.
type backlog struct {
	store   *Store
	batches []sortedBatch
	rows    int
	size    int
	// sampled is what shard 0 took when the backlog was last empty.
	sampled int
	lease
}

// sortedBatch is partials in the order of their shards.
type sortedBatch struct {
	Buffer
	// ends has the row at which each shard ends.
	ends []uint32
}

// accepts reports whether partials may wait. They may not once memory is short, since spilling needs them in tables.
func (b *backlog) accepts() bool {
	form, tenant := b.store.form, b.store.tenant
	_, disk := tenant.Bytes()
	return form.Coarse && form.Routed > 0 && disk == 0 && (tenant == nil || !tenant.account.tight())
}

// add takes partials with the shard of each.
func (b *backlog) add(partials *record.Batch, homes []uint16, arena *record.Arena) {
	rows, ends := record.SortByBucket(homes, len(b.store.shards), arena)
	sample := b.store.shard(0)
	if ends[0] > 0 {
		sample.merge(new(partials.Take(rows[:ends[0]], arena)), arena)
	}
	sorted := sortedBatch{ends: make([]uint32, len(ends))}
	for index, end := range ends {
		sorted.ends[index] = end - ends[0]
	}
	sorted.Add(new(partials.Take(rows[ends[0]:], arena)))
	b.batches, b.rows, b.size = append(b.batches, sorted), b.rows+sorted.batch.Rows, b.size+sorted.Bytes()

	// Shard 0 is three quarters of the mean. So this is what the tables would grow by, and a quarter of their size.
	allowed := leastBacklogBytes + len(ends)*(5*sample.hotBytes()-4*b.sampled)/3
	if tenant := b.store.tenant; tenant != nil {
		allowed = min(allowed, tenant.account.Portion())
	}
	if b.weigh(); b.size > allowed {
		b.mergeAll(arena)
	}
}

// of yields the partials of one shard, each of which lives until the next.
func (b *backlog) of(index int, arena *record.Arena) iter.Seq[*record.Batch] {
	return func(yield func(*record.Batch) bool) {
		mark := arena.Mark()
		var part record.Batch
		for i := 0; index > 0 && i < len(b.batches); i++ {
			sorted := &b.batches[i]
			if from, to := sorted.ends[index-1], sorted.ends[index]; from < to {
				if part = sorted.batch.Slice(int(from), int(to), arena); !yield(&part) {
					return
				}
				arena.Release(mark)
			}
		}
	}
}

// mergeLast merges the partials of one shard once no more can come.
func (b *backlog) mergeLast(index int, arena *record.Arena) {
	if len(b.batches) == 0 {
		return
	}
	form, home := b.store.form, b.store.shard(index)
	pairs := form.Series != nil && form.Series.Pairs && home.cold.rows == 0
	larger := -1
	if pairs {
		larger = b.largerSide()
	}
	for part := range b.of(index, arena) {
		if !pairs || !form.isOfSide(part, larger) {
			home.merge(part, arena)
		}
	}
	if !pairs || home.hot == nil {
		return
	}
	// The table has all of a join's smaller side now, so a record whose key it lacks has no partner.
	for part := range b.of(index, arena) {
		if form.isOfSide(part, larger) {
			if known := home.hot.ring().known(part, arena); len(known) > 0 {
				home.merge(new(part.Take(known, arena)), arena)
			}
		}
	}
}

// largerSide returns that of a join which has more records here.
func (b *backlog) largerSide() int {
	first := 0
	for i := range b.batches {
		if batch := b.batches[i].Batch(); b.store.form.isOfSide(batch, 0) {
			first += batch.Rows
		}
	}
	if 2*first >= b.rows {
		return 0
	}
	return 1
}

func (b *backlog) mergeAll(arena *record.Arena) {
	if len(b.batches) == 0 {
		return
	}
	defer b.unpin(b.pin())
	for index := range b.store.shards {
		for part := range b.of(index, arena) {
			b.store.shard(index).merge(part, arena)
		}
	}
	b.clear()
	b.sampled = b.store.shard(0).hotBytes()
	b.store.weigh(arena)
}

// spill leaves the partials in their shards, which spill next.
func (b *backlog) spill(arena *record.Arena) { b.mergeAll(arena) }

func (b *backlog) clear() {
	b.batches, b.rows, b.size, b.sampled = nil, 0, 0, 0
	b.weigh()
}

func (b *backlog) weigh() {
	if tenant := b.store.tenant; tenant != nil {
		tenant.charge(&tenant.passing, b, b.size)
	}
}
