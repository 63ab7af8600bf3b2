package statemgr

import (
	"iter"

	"github.com/tsalps/tsalps/pipeline/record"
)

// A backlog may always take leastBacklogBytes. Where partials combine, it takes at most mostBacklogBytes
// more than a quarter of the tables, since it is freed only after they have grown.
const leastBacklogBytes, mostBacklogBytes = 2 << 20, 64 << 20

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
	if rest := rows[ends[0]:]; len(rest) > 0 {
		sorted := sortedBatch{ends: make([]uint32, len(ends))}
		for index, end := range ends {
			sorted.ends[index] = end - ends[0]
		}
		sorted.Add(new(partials.Take(rest, arena)))
		b.batches, b.rows, b.size = append(b.batches, sorted), b.rows+len(rest), b.size+sorted.Bytes()
	}
	if b.weigh(); b.size > b.allowance() {
		b.mergeAll(arena)
	}
}

// allowance returns the bytes that may wait: what the tables would grow by, and a quarter of their size.
func (b *backlog) allowance() int {
	// Shard 0 is three quarters of the mean.
	tables := func(sample int) int { return len(b.store.shards) * sample * 4 / 3 }
	now := tables(b.store.shard(0).hotBytes())
	allowed := leastBacklogBytes + now*5/4 - tables(b.sampled)
	if b.store.form.Combines() {
		allowed = min(allowed, mostBacklogBytes+tables(b.sampled)/4)
	}
	if tenant := b.store.tenant; tenant != nil {
		allowed = min(allowed, tenant.account.Portion())
	}
	return allowed
}

// partsOf yields the partials that some batches have of one shard. Each lives until the next.
func partsOf(batches []sortedBatch, index int, arena *record.Arena) iter.Seq[*record.Batch] {
	return func(yield func(*record.Batch) bool) {
		mark := arena.Mark()
		var part record.Batch
		for i := 0; index > 0 && i < len(batches); i++ {
			if from, to := batches[i].ends[index-1], batches[i].ends[index]; from < to {
				if part = batches[i].batch.Slice(int(from), int(to), arena); !yield(&part) {
					return
				}
				arena.Release(mark)
			}
		}
	}
}

func (b *backlog) mergeShard(batches []sortedBatch, index int, arena *record.Arena) {
	for part := range partsOf(batches, index, arena) {
		b.store.shard(index).merge(part, arena)
	}
}

// mergeLast yields each shard once it has its partials, of which no more can come. The backlog has to be cleared afterwards.
//
// Of a join, the smaller side is merged first, and then only those records of the other whose keys the table has.
func (b *backlog) mergeLast(arena *record.Arena) iter.Seq[*shard] {
	return func(yield func(*shard) bool) {
		defer b.unpin(b.pin())
		whole, paired := b.bySide()
		for index := range b.store.shards {
			b.mergeShard(whole, index, arena)
			for part := range partsOf(paired, index, arena) {
				home := b.store.shard(index)
				if home.cold.rows == 0 {
					part = new(part.Take(home.table().keys().known(part, arena), arena))
				}
				if part.Rows > 0 {
					home.merge(part, arena)
				}
			}
			if home := b.store.shards[index]; home != nil && !yield(home) {
				return
			}
		}
	}
}

// bySide sets apart the batches of the larger side, if records are of use only in pairs.
func (b *backlog) bySide() (rest, larger []sortedBatch) {
	form := b.store.form
	if form.Series == nil || !form.Series.Pairs {
		return b.batches, nil
	}
	var (
		sides [2][]sortedBatch
		rows  [2]int
	)
	for _, sorted := range b.batches {
		side, _ := form.sideOf(&sorted.batch)
		sides[side], rows[side] = append(sides[side], sorted), rows[side]+sorted.batch.Rows
	}
	if rows[0] > rows[1] {
		return sides[1], sides[0]
	}
	return sides[0], sides[1]
}

func (b *backlog) mergeAll(arena *record.Arena) {
	if b.rows == 0 {
		return
	}
	defer b.unpin(b.pin())
	for index := range b.store.shards {
		b.mergeShard(b.batches, index, arena)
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
