package statemgr

import (
	"slices"

	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/record"
)

// valueCounter concludes distinct or top for keys whose values are too many for memory. It counts the values in a store of
// their own, where they spread like keys. Each then comes out once, with its final count, and need not be kept.
type valueCounter struct {
	*collector
	values *Store
}

// hasOversizedKey reports whether a key in a span has more on disk than a portion of memory holds.
func (s *shard) hasOversizedKey(within span) bool {
	bytes := 0
	for p := range s.cold.pages {
		if p.low == p.high && p.meets(within) {
			bytes += int(p.size)
		}
	}
	return 2*bytes > s.tenant.account.Portion()
}

// fetchOversized is fetch for a whole span of a Table that is empty, and is then good only for concluding.
func (s *shard) fetchOversized(within span, arena *record.Arena) {
	table, keys := s.table().(*Table), len(s.form.Keys)
	var counters []valueCounter
	for _, c := range table.slots.collectors {
		if c.Function != expression.Quantile {
			counters = append(counters, valueCounter{c, s.tenant.NewStore(NewForm(Layout{
				Keys: append(slices.Clone(s.form.Keys), c.kind), Routed: keys + 1, Coarse: true,
				Aggregates: []Aggregate{{Function: expression.Count}},
			}))})
		}
	}
	s.cold.take(choice{span: within, all: true}, s.tenant, arena, func(partials *record.Batch, _ []int64) bool {
		if i := slices.IndexFunc(counters, func(v valueCounter) bool { return partials.Columns[v.count].Type != 0 }); i >= 0 {
			columns := arena.Columns(keys + 2)
			copy(columns, partials.Columns[:keys])
			columns[keys], columns[keys+1] = partials.Columns[counters[i].value], partials.Columns[counters[i].count]
			counters[i].values.Merge(&record.Batch{Rows: partials.Rows, Columns: columns}, arena)
		} else {
			table.Merge(partials, arena)
		}
		return true
	})
	for _, counter := range counters {
		for values := range counter.values.Conclude(arena) {
			groups := table.grouper.identify(values.Columns, values.Rows, arena)
			table.resize()
			columns := arena.Columns(s.form.width)
			columns[counter.value], columns[counter.count] = values.Columns[keys], values.Columns[keys+1]
			counter.mergeFinal(groups, columns, arena)
		}
	}
	s.weigh()
}

// mergeFinal is merge for values that will not come again. It keeps only what the result needs.
func (c *collector) mergeFinal(slots []uint32, partials []record.Column, arena *record.Arena) {
	if c.Function == expression.Distinct {
		for _, slot := range slots {
			c.bags[slot].size++
		}
		return
	}
	c.merge(slots, partials, arena)
	for _, slot := range slots {
		if b := &c.bags[slot]; b.size > 2*int(c.Parameter) {
			var leaders bag
			for _, e := range c.rank(b, int(c.Parameter)) {
				leaders.add(c.allocator, e.key, c.allocator.hash(e.key), b.long(e.key), e.count)
			}
			c.release([]uint32{slot})
			*b = leaders
			c.tally(b, +1)
		}
	}
}
