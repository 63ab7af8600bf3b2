package statemgr

import (
	"slices"

	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/simd"
)

// window is the sum of the slots that a sliding window covers. Adding what enters and
// taking away what leaves moves each value twice, however much the windows overlap.
type window struct {
	// all holds the values as their slots do. A quantile also has them rounded, which takes far fewer entries to go through.
	all, rounded bag
}

// conclude sets the collector's columns to the results of each slot.
func (c *collector) conclude(slots []uint32, partials []record.Column, arena *record.Arena) {
	c.beginResults(partials, len(slots), arena)
	for row, slot := range slots {
		c.setResults(partials, row, &c.bags[slot], true, arena)
	}
	pad(&partials[c.value])
}

// slide is conclude for sliding windows, which are given by how each differs from the one before.
func (c *collector) slide(strides []stride, partials []record.Column, arena *record.Arena) {
	c.beginResults(partials, len(strides), arena)
	for row, stride := range strides {
		c.windows = resized(c.windows, max(len(c.windows), int(stride.key)+1))
		w := &c.windows[stride.key]
		c.shift(w, stride.enter, (*bag).pour)
		if c.rounds && (w.all.size > exactValues || c.hasMarker(&w.all)) {
			c.setResults(partials, row, &w.rounded, false, arena)
		} else {
			c.setResults(partials, row, &w.all, false, arena)
		}
		c.shift(w, stride.leave, (*bag).withdraw)
	}
	pad(&partials[c.value])
}

func (c *collector) shift(w *window, slots []Entry, move func(to *bag, a *bagAllocator, from *bag, keep uint64)) {
	for _, moving := range slots {
		if move(&w.all, c.allocator, &c.bags[moving.Slot], allBits); c.rounds {
			move(&w.rounded, c.allocator, &c.bags[moving.Slot], roundedBits)
		}
	}
}

// resultBytes bounds the text of one result.
func (c *collector) resultBytes() int {
	if c.Function != expression.Top {
		return 0
	}
	return int(c.Parameter) * (2*simd.Long + c.size.widest)
}

func (c *collector) beginResults(partials []record.Column, rows int, arena *record.Arena) {
	for _, served := range c.served {
		partials[served.value] = c.newResults(rows, arena)
	}
}

func (c *collector) newResults(rows int, arena *record.Arena) record.Column {
	if c.Function == expression.Distinct {
		return record.NewColumn(record.Int, rows, arena)
	}
	if c.Function == expression.Quantile {
		return record.NewColumn(record.Float, rows, arena)
	}
	// More than this comes from the heap.
	const bytesPerRow = 64
	results := record.NewColumn(record.JSON, rows, arena)
	if results.Text = arena.Text(bytesPerRow * rows)[:0]; c.kind == record.String {
		results.Type, results.Items = record.List, arena.Spans(bytesPerRow / 8 * rows)[:0]
	}
	return results
}

func pad(results *record.Column) {
	if results.Text != nil {
		results.Text = slices.Grow(results.Text, record.Padding)
	}
}

// setResults sets a row of each result. grows says that no value will ever leave the bag.
func (c *collector) setResults(partials []record.Column, row int, b *bag, grows bool, arena *record.Arena) {
	switch results := &partials[c.value]; c.Function {
	case expression.Distinct:
		results.Ints[row] = int64(b.size)
	case expression.Quantile:
		values, total := c.numbers(b)
		for i := range c.served {
			results = &partials[c.served[i].value]
			if results.Floats[row] = quantile(values, total, c.served[i].Parameter); b.size == 0 {
				setNull(results, row, len(results.Floats), arena)
			}
		}
	default:
		if c.list(results, row, c.mostFrequent(b, grows), b, arena); b.size == 0 {
			setNull(results, row, len(results.Spans), arena)
		}
	}
}
