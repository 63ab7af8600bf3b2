package statemgr

import (
	"slices"

	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/record"
)

// sieve concludes distinct or top for keys whose values are too many for memory. It counts the values in a store of
// their own, where they spread like keys. Each then comes out once, with its final count, and need not be kept.
type sieve struct {
	*collector
	values *Store
}

// isLopsided reports whether a key in a span has more on disk than a portion of memory holds.
func (s *shard) isLopsided(within span) bool {
	bytes := 0
	for p := range s.cold.pages {
		if p.low == p.high && p.meets(within) {
			bytes += int(p.size)
		}
	}
	return 2*bytes > s.tenant.account.Portion()
}

// fetchSieved is fetch for a whole span of a Table that is empty, and is then good only for concluding.
func (s *shard) fetchSieved(within span, arena *record.Arena) {
	table, keys := s.table().(*Table), len(s.form.Keys)
	var sieves []sieve
	for _, c := range table.slots.collectors {
		if c.Function != expression.Quantile {
			sieves = append(sieves, sieve{c, s.tenant.NewStore(NewForm(Layout{
				Keys: append(slices.Clone(s.form.Keys), c.kind), Routed: keys + 1, Coarse: true,
				Aggregates: []Aggregate{{Function: expression.Count}},
			}))})
		}
	}
	s.cold.take(choice{span: within, all: true}, s.tenant, arena, func(partials *record.Batch, _ []int64) bool {
		if i := slices.IndexFunc(sieves, func(v sieve) bool { return partials.Columns[v.count].Type != 0 }); i >= 0 {
			columns := arena.Columns(keys + 2)
			copy(columns, partials.Columns[:keys])
			columns[keys], columns[keys+1] = partials.Columns[sieves[i].value], partials.Columns[sieves[i].count]
			sieves[i].values.Merge(&record.Batch{Rows: partials.Rows, Columns: columns}, arena)
		} else {
			table.Merge(partials, arena)
		}
		return true
	})
	for _, sieve := range sieves {
		for values := range sieve.values.Conclude(arena) {
			groups := table.grouper.identify(values.Columns, values.Rows, arena)
			table.resize()
			columns := arena.Columns(s.form.width)
			columns[sieve.value], columns[sieve.count] = values.Columns[keys], values.Columns[keys+1]
			sieve.sift(groups, columns, arena)
		}
	}
	s.weigh()
}

// sift is merge for values that will not come again. It keeps only what the result needs.
func (c *collector) sift(slots []uint32, partials []record.Column, arena *record.Arena) {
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
				leaders.add(c.stock, e.key, c.stock.hash(e.key), b.long(e.key), e.count)
			}
			c.release([]uint32{slot})
			*b = leaders
			c.tally(b, +1)
		}
	}
}
