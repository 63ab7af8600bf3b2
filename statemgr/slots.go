package statemgr

import (
	"slices"

	"github.com/tsalps/tsalps/pipeline/record"
)

// These bound the batches that leave a table, in which a long key is repeated for each of its rows.
const exportRows, exportBytes = 4096, 4 << 20

// slots holds what has been accumulated for each of some numbered groups, whose keys it does not know.
type slots struct {
	form         *Form
	accumulators []accumulator
	collectors   []*collector
}

// piece takes partials that lack their keys. Each row is for the group at a position in those that were asked for.
type piece = func(positions []uint32, partials *record.Batch) bool

func newSlots(form *Form) *slots {
	s := &slots{form: form, accumulators: form.newAccumulators()}
	for _, aggregate := range form.aggregates {
		if twin := slices.IndexFunc(s.collectors, func(c *collector) bool { return c.sharesBags(&aggregate) }); twin >= 0 {
			s.collectors[twin].served = append(s.collectors[twin].served, aggregate)
		} else if aggregate.collects {
			s.collectors = append(s.collectors, newCollector(aggregate))
		}
	}
	return s
}

// resize adds empty slots up to so many, or drops them all if that is 0.
func (s *slots) resize(count int) {
	for _, accumulator := range s.accumulators {
		accumulator.resize(count)
	}
	for _, collector := range s.collectors {
		collector.resize(count)
	}
}

// entries returns how many more rows than slots it takes to export them all.
func (s *slots) entries() int {
	entries := 0
	for _, collector := range s.collectors {
		entries += collector.entries
	}
	return entries
}

// textSize is how much text a table holds, and a bound on that of one row.
type textSize struct{ total, widest int }

func (s *textSize) add(other textSize) {
	s.total, s.widest = s.total+other.total, s.widest+other.widest
}

func (s *slots) textSize() (size textSize) {
	for _, accumulator := range s.accumulators {
		if texts, ok := accumulator.(interface{ textSize() textSize }); ok {
			size.add(texts.textSize())
		}
	}
	for _, collector := range s.collectors {
		size.add(textSize{collector.size.total, max(collector.size.widest, collector.resultBytes())})
	}
	return size
}

// merge folds each row of partials into the slot at the same position.
func (s *slots) merge(groups []uint32, partials []record.Column, arena *record.Arena) {
	if !s.form.holdsEntries(partials) {
		for _, accumulator := range s.accumulators {
			accumulator.merge(groups, partials, arena)
		}
	}
	for _, collector := range s.collectors {
		collector.merge(groups, partials, arena)
	}
}

// fold merges each slot of from, which is of no use afterwards, into the one at the same position.
func (s *slots) fold(into, from []uint32) {
	for _, accumulator := range s.accumulators {
		accumulator.fold(into, from)
	}
	for _, collector := range s.collectors {
		collector.fold(into, from)
	}
}

// release frees the bags of slots that are of no more use.
func (s *slots) release(groups []uint32) {
	for _, collector := range s.collectors {
		collector.release(groups)
	}
}

// pieceRows returns how many rows a batch may have whose keys take so many bytes.
func (s *slots) pieceRows(keyBytes int) int {
	return min(exportRows, 1+exportBytes/(1+keyBytes+s.textSize().widest))
}

// export yields all that some slots hold: a row for each, and then one for each value of their bags.
// It reports whether yield asked for more. A batch lives until the next.
func (s *slots) export(groups []uint32, keyBytes int, arena *record.Arena, yield piece) bool {
	defer arena.Release(arena.Mark())
	more := s.yieldEach(groups, nil, keyBytes, arena, yield)
	for _, c := range s.collectors {
		more = more && c.export(groups, s.pieceRows(keyBytes), arena, func(positions []uint32, values []entry) bool {
			defer arena.Release(arena.Mark())
			columns, counts := arena.Columns(s.form.width), record.NewColumn(record.Int, len(values), arena)
			for row, e := range values {
				counts.Ints[row] = e.count
			}
			column := c.column(values, func(row int) *bag { return &c.bags[groups[positions[row]]] }, arena)
			for _, served := range c.served {
				columns[served.value], columns[served.count] = column, counts
			}
			return yield(positions, &record.Batch{Rows: len(values), Columns: columns})
		})
	}
	return more
}

// conclude is export for Form.Results: it yields one row for each slot, with results in place of bags.
func (s *slots) conclude(groups []uint32, keyBytes int, arena *record.Arena, yield piece) bool {
	return s.yieldEach(groups, s.collectors, keyBytes, arena, yield)
}

func (s *slots) yieldEach(groups []uint32, concluded []*collector, keyBytes int, arena *record.Arena, yield piece) bool {
	mark := arena.Mark()
	defer arena.Release(mark)
	for from, limit := 0, s.pieceRows(keyBytes); from < len(groups); from += limit {
		some := groups[from:min(from+limit, len(groups))]
		partials := record.Batch{Rows: len(some), Columns: arena.Columns(s.form.width)}
		for _, accumulator := range s.accumulators {
			accumulator.export(some, partials.Columns, arena)
		}
		for _, collector := range concluded {
			collector.conclude(some, partials.Columns, arena)
		}
		if !yield(countFrom(from, arena.Indexes(len(some))), &partials) {
			return false
		}
		arena.Release(mark)
	}
	return true
}

// countFrom fills numbers with first and those after it.
func countFrom(first int, numbers []uint32) []uint32 {
	for i := range numbers {
		numbers[i] = uint32(first + i)
	}
	return numbers
}
