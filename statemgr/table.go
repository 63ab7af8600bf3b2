package statemgr

import (
	"iter"
	"slices"

	"github.com/tsalps/tsalps/pipeline/record"
)

const (
	// A table is full at a size that still fits a processor's caches.
	fullGroups    = 1 << 17
	fullTextBytes = 8 << 20
	// These bound the batches that leave a table, in which a long key is repeated for each of its rows.
	exportRows, exportBytes = 4096, 4 << 20
)

// Table merges partials that have equal keys. By itself it is a combiner; a Store is made of them.
type Table struct {
	form         *Form
	grouper      grouper
	accumulators []accumulator
	// changes is also the last of accumulators, if the form tracks changes.
	changes *changeFlags
	groups  int
}

// NewTable returns an empty table.
func NewTable(form *Form) *Table { return newTable(form, false) }

func newTable(form *Form, compact bool) *Table {
	table := &Table{form: form, grouper: newGrouper(form.Keys, compact), accumulators: form.newAccumulators()}
	if form.TracksChanges {
		table.changes = &changeFlags{column: form.width - 1}
		table.accumulators = append(table.accumulators, table.changes)
	}
	return table
}

// Len returns the number of groups.
func (t *Table) Len() int { return t.groups }

// Full reports whether the table has outgrown the size at which it is fast. It still takes more.
func (t *Table) Full() bool { return t.groups >= fullGroups || t.textSize().total >= fullTextBytes }

// textSize is how much text a table holds, and a bound on that of one row.
type textSize struct{ total, widest int }

func (s *textSize) add(other textSize) {
	s.total, s.widest = s.total+other.total, s.widest+other.widest
}

func (t *Table) textSize() textSize {
	size := t.grouper.textSize()
	for _, accumulator := range t.accumulators {
		if strings, ok := accumulator.(*stringExtreme); ok {
			size.add(strings.size)
		}
	}
	return size
}

// Merge folds partials into the table.
func (t *Table) Merge(partials *record.Batch, arena *record.Arena) {
	if partials.Rows == 0 {
		return
	}
	defer arena.Release(arena.Mark())
	groups := t.grouper.identify(partials.Columns, partials.Rows, arena)
	t.resize()
	for _, accumulator := range t.accumulators {
		accumulator.merge(groups, partials.Columns, arena)
	}
}

// resize gives every group that the grouper knows its place in the accumulators.
func (t *Table) resize() {
	t.groups = t.grouper.size()
	for _, accumulator := range t.accumulators {
		accumulator.resize(t.groups)
	}
}

// Drain yields every group and leaves the table empty. Each batch, and whatever
// else is taken from arena meanwhile, lives until the next.
func (t *Table) Drain(arena *record.Arena) iter.Seq[*record.Batch] {
	return func(yield func(*record.Batch) bool) {
		t.exportAll(arena, yield)
		t.groups = 0
		t.grouper.reset()
		for _, accumulator := range t.accumulators {
			accumulator.resize(0)
		}
	}
}

// exportAll yields every group, and reports whether yield asked for more.
func (t *Table) exportAll(arena *record.Arena, yield func(*record.Batch) bool) bool {
	defer arena.Release(arena.Mark())
	groups := arena.Indexes(min(exportRows, t.groups))
	for first := 0; first < t.groups; first += exportRows {
		groups = groups[:min(exportRows, t.groups-first)]
		for i := range groups {
			groups[i] = uint32(first + i)
		}
		if !t.export(groups, arena, yield) {
			return false
		}
	}
	return true
}

// export yields the given groups, and reports whether yield asked for more.
func (t *Table) export(groups []uint32, arena *record.Arena, yield func(*record.Batch) bool) bool {
	mark := arena.Mark()
	defer arena.Release(mark)
	for some := range slices.Chunk(groups, min(exportRows, 1+exportBytes/(1+t.textSize().widest))) {
		partials := record.Batch{Rows: len(some), Columns: arena.Columns(t.form.width)}
		t.grouper.export(some, partials.Columns, arena)
		for _, accumulator := range t.accumulators {
			accumulator.export(some, partials.Columns, arena)
		}
		if !yield(&partials) {
			return false
		}
		arena.Release(mark)
	}
	return true
}
