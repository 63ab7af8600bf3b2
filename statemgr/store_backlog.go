package statemgr

import (
	"iter"
	"unsafe"

	"github.com/tsalps/tsalps/pipeline/record"
)

const (
	// leastBacklogBytes is what a backlog may always take.
	leastBacklogBytes = 2 << 20
	// backlogBands is how many runs of shards have blocks of their own. Each is freed once it has been
	// merged, so only a part of the backlog is in memory beside the tables that it becomes.
	backlogBands = 4
	// A new block has 1/blocksPerBacklog of the backlog's size, and at most mostBlockBytes.
	blocksPerBacklog, mostBlockBytes = 16, 512 << 10
)

// backlog holds partials that a large store of input that ends has yet to merge. Merged as they come, each would miss
// the processor's caches in another table. Merged a shard at a time, they find their table there. And those that can
// wait for the end are merged just before their results are written, so that all shards take turns at one table.
//
// Partials wait only while they take little more memory than merging them would. To tell, those of shard 0 never wait.
type backlog struct {
	store *Store
	// waiting has an element for each shard, or none.
	waiting []waiting
	// blocks has, for each band, what is left of the memory that its pieces are cut from.
	blocks     [backlogBands][]byte
	rows, size int
	// sampled is what shard 0 took when the backlog was last empty.
	sampled int
	lease
}

// waiting is the partials of one shard, by their side. Only records have a second.
type waiting struct {
	pieces [2][]packed
	rows   [2]int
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
	b.waiting = resized(b.waiting, len(ends))
	side, piece := 0, packed(arena.Text(partials.Size()))
	if b.store.form.Series != nil {
		side, _ = b.store.form.sideOf(partials)
	}
	for index := 1; index < len(ends); index++ {
		if some, w := rows[ends[index-1]:ends[index]], &b.waiting[index]; len(some) > 0 {
			piece = piece[:0].pack(partials, some, arena)
			w.pieces[side], w.rows[side] = append(w.pieces[side], b.keep(piece, index)), w.rows[side]+len(some)
			b.rows += len(some)
		}
	}
	if b.weigh(); b.size > b.allowance() {
		b.mergeAll(arena)
	}
}

// keep returns a copy of a shard's piece that lasts, and is padded by what follows it.
func (b *backlog) keep(piece packed, index int) packed {
	block := &b.blocks[index*backlogBands/len(b.waiting)]
	if len(*block) < len(piece)+record.Padding {
		*block = make([]byte, max(min(b.size/blocksPerBacklog, mostBlockBytes), len(piece)+record.Padding))
		b.size += len(*block)
	}
	kept := (*block)[:copy(*block, piece)]
	*block, b.size = (*block)[len(kept):], b.size+int(unsafe.Sizeof(kept))
	return kept
}

// allowance returns the bytes that may wait: what the tables would grow by, and a quarter of their size.
func (b *backlog) allowance() int {
	// Shard 0 is three quarters of the mean.
	tables := func(sample int) int { return len(b.store.shards) * sample * 4 / 3 }
	now := tables(b.store.shard(0).hotBytes())
	allowed := leastBacklogBytes + now*5/4 - tables(b.sampled)
	if tenant := b.store.tenant; tenant != nil {
		allowed = min(allowed, tenant.account.Portion())
	}
	return allowed
}

// take returns the pieces of a shard, those of the side with fewer rows first, and forgets them.
func (b *backlog) take(index int) (smaller, larger []packed) {
	if index >= len(b.waiting) {
		return nil, nil
	}
	clear(b.blocks[:]) // Their rests would keep them from being freed.
	w := b.waiting[index]
	if b.waiting[index] = (waiting{}); w.rows[0] > w.rows[1] {
		return w.pieces[1], w.pieces[0]
	}
	return w.pieces[0], w.pieces[1]
}

// mergeShard merges what waits for a shard. If pairsOnly, it leaves out the larger side's records whose keys the table lacks.
func (b *backlog) mergeShard(index int, pairsOnly bool, arena *record.Arena) {
	smaller, larger := b.take(index)
	for part := range unpack(smaller, b.store.form.width, arena) {
		b.store.shard(index).merge(part, arena)
	}
	for part := range unpack(larger, b.store.form.width, arena) {
		home := b.store.shard(index)
		if pairsOnly && home.cold.rows == 0 {
			part = new(part.Take(home.table().keys().known(part, arena), arena))
		}
		if part.Rows > 0 {
			home.merge(part, arena)
		}
	}
}

// mergeEach yields each shard once it has its partials, while those are in a processor's cache. If they are
// the last that can come, the backlog has to be cleared afterwards.
func (b *backlog) mergeEach(last bool, arena *record.Arena) iter.Seq[*shard] {
	return func(yield func(*shard) bool) {
		defer b.unpin(b.pin())
		series := b.store.form.Series
		for index := range b.store.shards {
			b.mergeShard(index, last && series != nil && series.Pairs, arena)
			if home := b.store.shards[index]; home != nil && !yield(home) {
				return
			}
		}
		if !last && b.rows > 0 {
			b.clear()
			b.sampled = b.store.shard(0).hotBytes()
			b.store.weigh(arena)
		}
	}
}

func (b *backlog) mergeAll(arena *record.Arena) {
	if b.rows > 0 {
		b.mergeEach(false, arena)(func(*shard) bool { return true })
	}
}

// spill leaves the partials in their shards, which spill next.
func (b *backlog) spill(arena *record.Arena) { b.mergeAll(arena) }

func (b *backlog) clear() {
	clear(b.blocks[:])
	b.waiting, b.rows, b.size, b.sampled = nil, 0, 0, 0
	b.weigh()
}

func (b *backlog) weigh() {
	if tenant := b.store.tenant; tenant != nil {
		tenant.charge(&tenant.passing, b, b.size)
	}
}
