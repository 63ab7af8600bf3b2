package statemgr

import (
	"iter"
	"slices"

	"github.com/tsalps/tsalps/pipeline/record"
)

// A table is full at a size that still fits a processor's caches.
const (
	fullGroups    = 1 << 17
	fullTextBytes = 8 << 20
)

// Table merges partials that have equal keys. By itself it is a combiner; a Store is made of them.
type Table struct {
	tableKeys
	slots *slots
	// changes is nil unless the form tracks them.
	changes *changeFlags
	// groups is how many there are, and merged how many partials have been put in them.
	groups, merged int
}

// NewTable returns an empty table.
func NewTable(form *Form) *Table { return newTable(form, false) }

func newTable(form *Form, compact bool) *Table {
	table := &Table{tableKeys: tableKeys{grouper: newGrouper(form.Keys, compact)}, slots: newSlots(form)}
	if form.TracksChanges {
		table.changes = &changeFlags{column: form.width - 1}
	}
	return table
}

// Len returns the number of rows that Drain would yield: one for each group, and one for each value that a group collects.
func (t *Table) Len() int { return t.groups + t.slots.entries() }

// Full reports whether the table has outgrown the size at which it is fast. It still takes more.
func (t *Table) Full() bool {
	return t.Len() >= fullGroups || t.grouper.textSize().total+t.slots.textSize().total >= fullTextBytes
}

// Merged returns how many partials the table has taken since it was empty or, if those were more, how many values for its bags.
func (t *Table) Merged() int {
	values := 0
	for _, collector := range t.slots.collectors {
		values += collector.merged
	}
	return max(t.merged, values)
}

// Merge folds partials into the table.
func (t *Table) Merge(partials *record.Batch, arena *record.Arena) {
	if partials.Rows == 0 {
		return
	}
	defer arena.Release(arena.Mark())
	t.add(partials, arena)
}

func (t *Table) takeBack(partials *record.Batch, _ []int64, arena *record.Arena) {
	defer arena.Release(arena.Mark())
	t.markWhole(t.add(partials, arena)...)
}

// add is Merge that returns the group of each row.
func (t *Table) add(partials *record.Batch, arena *record.Arena) []uint32 {
	groups := t.grouper.identify(partials.Columns, partials.Rows, arena)
	t.resize()
	t.merged += partials.Rows
	t.slots.merge(groups, partials.Columns, arena)
	if t.changes != nil && !t.slots.form.holdsEntries(partials.Columns) {
		t.changes.merge(groups, partials.Columns)
	}
	return groups
}

// unwrittenDue is when a group that has changed is due: at any frontier. Others are due only at End.
const unwrittenDue = record.NoTime

func (t *Table) dueOf(group uint32) int64 {
	if t.changes != nil && t.changes.changed[group] {
		return unwrittenDue
	}
	return End
}

func (t *Table) earliest() int64 {
	if t.changes != nil && len(t.changes.list) > 0 {
		return unwrittenDue
	}
	return End
}

func (t *Table) dueKeys(int64) []uint32 { return slices.Clone(t.changes.list) }

// resize gives every group that the grouper knows its slot.
func (t *Table) resize() { t.setGroups(t.grouper.size()) }

func (t *Table) setGroups(groups int) {
	t.groups = groups
	if t.slots.resize(groups); t.changes != nil {
		t.changes.resize(groups)
	}
}

// Drain yields every group and leaves the table empty. Each batch, and whatever
// else is taken from arena meanwhile, lives until the next.
func (t *Table) Drain(arena *record.Arena) iter.Seq[*record.Batch] {
	return func(yield func(*record.Batch) bool) {
		t.exportAll(arena, yield)
		t.reset()
	}
}

// reset empties the table, and keeps its memory.
func (t *Table) reset() {
	t.grouper.reset()
	t.setGroups(0)
	t.whole, t.merged = t.whole[:0], 0
}

// exportAll yields the partials of every group, and reports whether yield asked for more.
func (t *Table) exportAll(arena *record.Arena, yield func(*record.Batch) bool) bool {
	return t.forAll(t.export, arena, yield)
}

// concludeAll is exportAll for Form.Results.
func (t *Table) concludeAll(arena *record.Arena, yield func(*record.Batch) bool) bool {
	return t.forAll(t.conclude, arena, yield)
}

func (t *Table) forAll(
	visit func([]uint32, *record.Arena, func(*record.Batch) bool) bool, arena *record.Arena, yield func(*record.Batch) bool,
) bool {
	defer arena.Release(arena.Mark())
	groups := arena.Indexes(min(exportRows, t.groups))
	for first := 0; first < t.groups; first += exportRows {
		if !visit(countFrom(first, groups[:min(exportRows, t.groups-first)]), arena, yield) {
			return false
		}
	}
	return true
}

// export yields the partials of the given groups, and reports whether yield asked for more.
func (t *Table) export(groups []uint32, arena *record.Arena, yield func(*record.Batch) bool) bool {
	return t.exportKeys(groups, arena, keyless(yield))
}

func (t *Table) exportKeys(groups []uint32, arena *record.Arena, yield piece) bool {
	return t.slots.export(groups, t.grouper.textSize().widest, arena, t.withKeys(groups, arena, yield))
}

// keyless returns a piece that has no use for the key of each row.
func keyless(yield func(*record.Batch) bool) piece {
	return func(_ []uint32, partials *record.Batch) bool { return yield(partials) }
}

// conclude is export for Form.Results.
func (t *Table) conclude(groups []uint32, arena *record.Arena, yield func(*record.Batch) bool) bool {
	return t.slots.conclude(groups, t.grouper.textSize().widest, arena, t.withKeys(groups, arena, keyless(yield)))
}

// withKeys adds the columns that slots know nothing of.
func (t *Table) withKeys(groups []uint32, arena *record.Arena, yield piece) piece {
	return func(positions []uint32, partials *record.Batch) bool {
		some := arena.Indexes(len(positions))
		for row, position := range positions {
			some[row] = groups[position]
		}
		if t.grouper.export(some, partials.Columns, arena); t.changes != nil {
			t.changes.export(some, partials.Columns, arena)
		}
		return yield(some, partials)
	}
}
