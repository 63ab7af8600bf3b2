package statemgr

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/text"
)

// From so many values on, a bag notes its contenders, so that writing a result again and again does not go through them all.
const worthNoting, runnersUp = 1024, 16

// mostFrequent returns the values of top, in order. grows says that no value will ever leave the bag.
func (c *collector) mostFrequent(b *bag, grows bool) []entry {
	wanted := int(c.Parameter)
	// Where counts also fall, there are runners-up to take the place of leaders, until those are down to the floor too.
	noted := wanted
	if !grows {
		noted += wanted + runnersUp
	}
	best := c.rank(b, noted)
	if !grows && b.floor > 0 && (len(best) < wanted || best[wanted-1].count <= b.floor) {
		b.floor = 0
		best = c.rank(b, noted)
	}
	if b.size < worthNoting {
		b.floor = 0
	} else {
		b.noteContenders(best, noted)
	}
	return best[:min(wanted, len(best))]
}

// rank returns the most frequent of the contenders, or of all values if there is no floor.
func (c *collector) rank(b *bag, wanted int) []entry {
	order := func(x, y entry) int {
		if x.count != y.count {
			return cmp.Compare(y.count, x.count)
		}
		return c.compareValues(b, x.key, y.key)
	}
	// Candidates pile up and are thinned out, and then none has to be kept that comes after the last.
	best, last := c.scratch[:0], entry{}
	thin := func() {
		slices.SortFunc(best, order)
		if best = slices.Compact(best); len(best) >= wanted {
			best, last = best[:wanted], best[wanted-1]
		}
	}
	consider := func(e entry) {
		if e.count > 0 && (last.count == 0 || order(e, last) < 0) {
			if best = append(best, e); len(best) > 2*wanted {
				thin()
			}
		}
	}
	if b.floor > 0 {
		for _, k := range b.rare.contenders {
			consider(b.entries[b.find(k, c.allocator.hash(k), b.long(k))])
		}
	} else {
		for _, e := range b.entries {
			if e.count >= max(last.count, 1) {
				consider(e)
			}
		}
	}
	thin()
	c.scratch = best
	return best
}

// noteContenders takes the result of rank. If that is as long as was asked for, some may have been left out.
func (b *bag) noteContenders(leaders []entry, asked int) {
	if len(leaders) == asked {
		b.floor = max(b.floor, leaders[asked-1].count)
	}
	rare := b.extras()
	rare.contenders = rare.contenders[:0]
	for _, e := range leaders {
		rare.contenders = append(rare.contenders, e.key)
	}
}

func (c *collector) compareValues(b *bag, x, y key) int {
	switch {
	case c.holdsText():
		return bytes.Compare(b.text(&x), b.text(&y))
	case c.kind == record.Float:
		return cmp.Compare(math.Float64frombits(x.Low), math.Float64frombits(y.Low))
	default:
		return cmp.Compare(int64(x.Low), int64(y.Low))
	}
}

// list sets a row of results to values: a list if they are strings, and otherwise a JSON array.
func (c *collector) list(results *record.Column, row int, values []entry, b *bag, arena *record.Arena) {
	if results.Type == record.List {
		first := len(results.Items)
		for i := range values {
			results.Items = append(results.Items, appendText(results, b.text(&values[i].key)))
		}
		results.Spans[row] = record.Span{Start: uint32(first), End: uint32(len(results.Items))}
		return
	}
	defer arena.Release(arena.Mark())
	column, start := c.column(values, func(int) *bag { return b }, arena), len(results.Text)
	var quote string
	if c.kind == record.Time {
		quote = `"`
	}
	results.Text = append(results.Text, '[')
	for i := range values {
		if i > 0 {
			results.Text = append(results.Text, ',')
		}
		results.Text = append(text.AppendValue(append(results.Text, quote...), &column, i), quote...)
	}
	results.Text = append(results.Text, ']')
	results.Spans[row] = record.Span{Start: uint32(start), End: uint32(len(results.Text))}
}
