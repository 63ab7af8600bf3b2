package statemgr

import (
	"iter"

	"github.com/tsalps/tsalps/pipeline/record"
)

const (
	// leastBacklogBytes is what a backlog may always take.
	leastBacklogBytes = 2 << 20
	// backlogBands is into how many runs of shards a backlog is cut. Each is freed once it
	// has been merged, so only a part of the backlog is in memory beside the tables that it becomes.
	backlogBands = 4
)

// backlog holds partials that a large store of input that ends has yet to merge. Merged as they come, each would miss
// the processor's caches in another table. Merged a shard at a time, they find their table there. And those that can
// wait for the end are merged just before their results are written, so that all shards take turns at one table.
//
// Partials wait only while they take little more memory than merging them would. To tell, those of shard 0 never wait.
type backlog struct {
	store *Store
	bands [backlogBands][]sortedBatch
	rows  int
	size  int
	// sampled is what shard 0 took when the backlog was last empty.
	sampled int
	lease
}

// sortedBatch is partials of one band, in the order of their shards.
type sortedBatch struct {
	Buffer
	// bounds has the row at which each of the band's shards starts, and then the number of rows.
	bounds []uint32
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
	start := ends[0]
	for band, width := 0, b.bandShards(); band < backlogBands; band++ {
		bandEnds := ends[band*width:][:width]
		if end := bandEnds[width-1]; end > start {
			sorted := sortedBatch{bounds: make([]uint32, 1+width)}
			for i, shardEnd := range bandEnds {
				sorted.bounds[1+i] = shardEnd - start
			}
			sorted.Add(new(partials.Take(rows[start:end], arena)))
			b.bands[band], start = append(b.bands[band], sorted), end
			b.rows, b.size = b.rows+sorted.batch.Rows, b.size+sorted.Bytes()
		}
	}
	if b.weigh(); b.size > b.allowance() {
		b.mergeAll(arena)
	}
}

func (b *backlog) bandShards() int { return max(len(b.store.shards)/backlogBands, 1) }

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

// eachShard yields the index of every shard with the batches of its band, which it frees after the band's last.
func (b *backlog) eachShard(yield func(int, []sortedBatch) bool) {
	width := b.bandShards()
	for index := range b.store.shards {
		band := &b.bands[index/width]
		if !yield(index, *band) {
			return
		}
		if (index+1)%width == 0 {
			*band = nil
		}
	}
}

// partsOf yields the partials that some batches have of one shard. Each lives until the next.
func partsOf(batches []sortedBatch, index int, arena *record.Arena) iter.Seq[*record.Batch] {
	return func(yield func(*record.Batch) bool) {
		mark := arena.Mark()
		var part record.Batch
		for i := range batches {
			bounds := batches[i].bounds
			if at := index % (len(bounds) - 1); bounds[at] < bounds[at+1] {
				if part = batches[i].batch.Slice(int(bounds[at]), int(bounds[at+1]), arena); !yield(&part) {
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
		for index, batches := range b.eachShard {
			whole, paired := b.bySide(batches)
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
func (b *backlog) bySide(batches []sortedBatch) (rest, larger []sortedBatch) {
	form := b.store.form
	if form.Series == nil || !form.Series.Pairs {
		return batches, nil
	}
	var (
		sides [2][]sortedBatch
		rows  [2]int
	)
	for _, sorted := range batches {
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
	for index, batches := range b.eachShard {
		b.mergeShard(batches, index, arena)
	}
	b.clear()
	b.sampled = b.store.shard(0).hotBytes()
	b.store.weigh(arena)
}

// spill leaves the partials in their shards, which spill next.
func (b *backlog) spill(arena *record.Arena) { b.mergeAll(arena) }

func (b *backlog) clear() {
	clear(b.bands[:])
	b.rows, b.size, b.sampled = 0, 0, 0
	b.weigh()
}

func (b *backlog) weigh() {
	if tenant := b.store.tenant; tenant != nil {
		tenant.charge(&tenant.passing, b, b.size)
	}
}
