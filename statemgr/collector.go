package statemgr

import (
	"runtime"
	"unsafe"

	"github.com/zeebo/xxh3"

	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/simd"
)

// collector keeps a bag for each slot, from which distinct, top or quantile is worked out.
// Outside a table, each value of a bag is a partial of its own: the value, and how often it came.
type collector struct {
	aggregate
	// served holds the aggregate, and then the other quantiles of its argument, which need no bags of their own.
	served []aggregate
	// kind is the type of the values. Those of a quantile are floats, whatever its argument is.
	kind record.Type
	// rounds is set for a quantile.
	rounds    bool
	allocator *bagAllocator
	bags      []bag
	// entries is the sum of the bags' sizes, and merged how many values have been put in them.
	entries, merged int
	size            textSize
	// windows holds the sliding window of each key.
	windows []window
	// scratch is where results are worked out.
	scratch []entry
}

func newCollector(a aggregate) *collector {
	c := &collector{aggregate: a, served: []aggregate{a}, kind: a.Argument, allocator: newBagAllocator()}
	if a.Function == expression.Quantile {
		c.kind, c.rounds = record.Float, true
	}
	return c
}

func (c *collector) holdsText() bool { return c.kind == record.String || c.kind == record.JSON }

func (c *collector) resize(slots int) {
	if slots == 0 {
		for i := range c.bags {
			c.bags[i].empty(c.allocator)
		}
		for i := range c.windows {
			c.windows[i].all.empty(c.allocator)
			c.windows[i].rounded.empty(c.allocator)
		}
		c.entries, c.merged, c.size = 0, 0, textSize{}
	}
	c.bags = resized(c.bags, slots)
}

// tally counts a bag in the collector's sizes, or out of them if sign is -1.
func (c *collector) tally(b *bag, sign int) {
	c.entries, c.size.total = c.entries+sign*b.size, c.size.total+sign*b.textBytes()
}

func (c *collector) merge(slots []uint32, partials []record.Column, arena *record.Arena) {
	values, counts := partials[c.value], partials[c.count]
	if values.Type == 0 {
		return
	}
	defer arena.Release(arena.Mark())
	if values.Nulls != nil {
		var rows []uint32
		rows, slots = withValues(slots, values.Nulls, arena)
		values.Nulls = nil
		values, counts = values.Take(rows, arena), counts.Take(rows, arena)
	}
	keys, hashes := c.pack(&values, len(slots), arena), arena.Words(len(slots))
	c.merged += len(slots)
	for from := 0; from < len(slots); from += lookUpRows {
		to := min(from+lookUpRows, len(slots))
		c.warm(slots[from:to], keys[from:to], hashes[from:to])
		for row := from; row < to; row++ {
			k, b, times := keys[row], &c.bags[slots[row]], int64(1)
			if counts.Ints != nil {
				times = counts.Ints[row]
			}
			before := b.size
			switch {
			case c.rounds:
				c.addNumber(b, k, hashes[row], times)
			case isLong(k):
				b.add(c.allocator, k, hashes[row], values.Bytes(row), times)
				c.size.total += (b.size - before) * (lengthBytes + values.Spans[row].Len())
			default:
				b.add(c.allocator, k, hashes[row], nil, times)
			}
			c.entries += b.size - before
		}
	}
}

// pack returns the key of each value, none of which is null.
func (c *collector) pack(values *record.Column, rows int, arena *record.Arena) []key {
	keys := recast[key](rows, arena)
	if !c.holdsText() {
		numbers, zeros := *values, arena.Indexes(rows)
		if numbers.Type != c.kind {
			numbers.Floats = arena.Floats(rows)
			for row, n := range values.Ints {
				numbers.Floats[row] = float64(n)
			}
		}
		clear(zeros)
		(&level{kind: c.kind}).pair(&numbers, zeros, keys, arena)
		return keys
	}
	simd.Pack(keys, values.Text, values.Spans)
	for row := range keys {
		if keys[row].High == tagUnresolved {
			keys[row] = key{Low: xxh3.HashSeed(values.Bytes(row), c.allocator.seed.Low), High: tagLong}
			c.size.widest = max(c.size.widest, values.Spans[row].Len())
		}
	}
	return keys
}

// recast returns room for n values that are made of whole words and hold no pointer.
func recast[T key | entry](n int, arena *record.Arena) []T {
	var one T
	words := arena.Words(n * int(unsafe.Sizeof(one)/8))
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(words))), n)
}

// warm hashes keys and loads their home entries. No load waits for another, so their cache misses overlap.
func (c *collector) warm(slots []uint32, keys []key, hashes []uint64) {
	var sum int64
	for row, slot := range slots {
		if c.rounds {
			keys[row].Low &= c.bags[slot].keptBits()
		}
		hashes[row] = c.allocator.hash(keys[row])
	}
	for row, slot := range slots {
		if entries := c.bags[slot].entries; len(entries) > 0 {
			sum += entries[hashes[row]&uint64(len(entries)-1)].count
		}
	}
	runtime.KeepAlive(sum)
}

// fold moves the smaller of each pair of bags into the larger, so that no value moves often.
func (c *collector) fold(into, from []uint32) {
	for i, slot := range into {
		kept, poured := &c.bags[slot], &c.bags[from[i]]
		c.tally(kept, -1)
		c.tally(poured, -1)
		if kept.size < poured.size {
			*kept, *poured = *poured, *kept
		}
		if kept.pour(c.allocator, poured, kept.keptBits()); c.rounds {
			c.roundIfDue(kept, poured.rounded)
		}
		poured.empty(c.allocator)
		c.tally(kept, +1)
	}
}

func (c *collector) release(slots []uint32) {
	for _, slot := range slots {
		c.tally(&c.bags[slot], -1)
		c.bags[slot].empty(c.allocator)
	}
}

// export yields the values of some slots, at most limit at a time, with the position in slots that each is for.
func (c *collector) export(slots []uint32, limit int, arena *record.Arena, yield func([]uint32, []entry) bool) bool {
	owners, values := arena.Indexes(limit)[:0], recast[entry](limit, arena)[:0]
	for position, slot := range slots {
		for _, e := range c.bags[slot].entries {
			if e.count == 0 {
				continue
			}
			if owners, values = append(owners, uint32(position)), append(values, e); len(values) == limit {
				if !yield(owners, values) {
					return false
				}
				owners, values = owners[:0], values[:0]
			}
		}
	}
	return len(values) == 0 || yield(owners, values)
}

// column returns values as a column. bagOf gives the bag that each is from.
func (c *collector) column(values []entry, bagOf func(row int) *bag, arena *record.Arena) record.Column {
	column := record.NewColumn(c.kind, len(values), arena)
	if !c.holdsText() {
		for row, e := range values {
			setBits(&column, row, e.Low)
		}
		return column
	}
	size := simd.Long * len(values)
	for row, e := range values {
		if isLong(e.key) {
			size += len(bagOf(row).long(e.key))
		}
	}
	column.Text = arena.Text(size)[:0]
	for row := range values {
		var b *bag
		if isLong(values[row].key) {
			b = bagOf(row)
		}
		column.Spans[row] = appendText(&column, b.text(&values[row].key))
	}
	return column
}

// appendText adds a string to a column that has room for it.
func appendText(column *record.Column, s []byte) record.Span {
	start := len(column.Text)
	column.Text = append(column.Text, s...)
	return record.Span{Start: uint32(start), End: uint32(len(column.Text))}
}
