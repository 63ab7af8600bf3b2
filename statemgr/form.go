// Package statemgr keeps the keyed state of aggregates and joins.
//
// State has one shape outside a table: a batch of partials, which are rows of a
// key and what has been accumulated for it so far. A single record is the
// smallest partial. Partials merge in any order and any grouping, so the same
// batches serve the combiner before an exchange, the merge of a split hot key
// and the move of a key group, and a result cannot depend on the plan.
//
// They also let state outgrow memory: under a Budget, a table is written to disk
// as it is, and its rows are merged with later ones only when a result needs them.
//
// A Store is made of shards, each with a Table of one row a key or a Series of ordered rows. A new
// aggregate function is a function_ file and a case in functionOf.
//
// Nothing here is safe for concurrent use unless it says so, and Form, which never changes.
package statemgr

import (
	"slices"

	"github.com/tsalps/tsalps/partitioner"
	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/record"
)

// Form is the layout of one aggregate step's partials: the key columns, then
// the columns of each aggregate, then, if changes are tracked, whether the row
// has changed since it was last written.
type Form struct {
	Layout
	aggregates []aggregate
	width      int
}

// Layout is what a Form is made from.
type Layout struct {
	Keys []record.Type
	// Routed is how many of the keys, from the first, decide a partial's key group.
	Routed int
	// Owned has the low half of the first key, an integer, alone decide the key group. So all that one owner has is in one task.
	Owned         bool
	Aggregates    []Aggregate
	TracksChanges bool
	// Coarse asks for fewer and larger tables, which take batches faster and move in longer steps.
	Coarse bool
	// Series is set for state that is kept in order of time.
	Series *SeriesLayout
}

// Aggregate is a function and the type of its argument, which is zero for count().
type Aggregate struct {
	// Name is for messages.
	Name     string
	Function expression.AggregateFunction
	Argument record.Type
	// Expression spells the argument, if that is known.
	Expression string
	// Parameter is the fraction of a quantile, or the number of values of top.
	Parameter float64
	// Code is set for a user's aggregate.
	Code *code.Use
}

// aggregate is an Aggregate with the positions of its columns, or -1 for those it lacks.
type aggregate struct {
	Aggregate
	function
	// value is the first of the function's columns. In the partial of one record it is the argument.
	value int
	// count is absent when each row counts once.
	count int
}

// NewForm lays out partials.
func NewForm(layout Layout) *Form {
	form := &Form{Layout: layout, width: len(layout.Keys)}
	reserve := func(columns int) int {
		form.width += columns
		return form.width - columns
	}
	for _, declared := range layout.Aggregates {
		laidOut := aggregate{Aggregate: declared, function: functionOf(declared), value: -1, count: -1}
		if laidOut.columns > 0 {
			laidOut.value = reserve(laidOut.columns)
		}
		if laidOut.counts || laidOut.collects {
			laidOut.count = reserve(1)
		}
		form.aggregates = append(form.aggregates, laidOut)
	}
	if layout.TracksChanges {
		reserve(1)
	}
	return form
}

// Hashes returns the hash that decides each partial's key group.
func (f *Form) Hashes(partials *record.Batch, arena *record.Arena) []uint64 {
	hashes, keys := arena.Words(partials.Rows), partials.Columns[:f.Routed]
	if f.Owned {
		owners := record.NewColumn(record.Int, partials.Rows, arena)
		for row, first := range partials.Columns[0].Ints {
			owners.Ints[row] = int64(uint32(first))
		}
		keys = []record.Column{owners}
	}
	partitioner.HashKeys(keys, hashes)
	return hashes
}

// Fits reports whether a batch from elsewhere holds partials of this form.
func (f *Form) Fits(partials *record.Batch) bool {
	return len(partials.Columns) == f.width &&
		slices.EqualFunc(partials.Columns[:len(f.Keys)], f.Keys, func(c record.Column, t record.Type) bool { return c.Type == t }) &&
		f.fitsValues(partials)
}

func (f *Form) fitsValues(partials *record.Batch) bool {
	entries := f.holdsEntries(partials.Columns)
	return !slices.ContainsFunc(f.aggregates, func(a aggregate) bool {
		if a.takes == nil || entries && !a.collects {
			return false
		}
		given := partials.Columns[a.value].Type
		return (given != 0 || !a.collects) && !a.takes(given)
	})
}

// holdsEntries reports whether partials are the values of a bag, which have no columns for the other aggregates.
func (f *Form) holdsEntries(partials []record.Column) bool {
	for i := range f.aggregates {
		if a := &f.aggregates[i]; a.collects && partials[a.count].Type != 0 {
			return true
		}
	}
	return false
}

// Unchanged marks partials as written already, if the form tracks that.
func (f *Form) Unchanged(partials *record.Batch, arena *record.Arena) {
	if f.TracksChanges {
		partials.Columns[f.width-1] = record.NewColumn(record.Bool, partials.Rows, arena)
		clear(partials.Columns[f.width-1].Bools)
	}
}

// blank returns partials with the same keys that add nothing to a group, but mark it as changed.
func (f *Form) blank(partials *record.Batch, arena *record.Arena) record.Batch {
	nulls, arguments := arena.Bools(partials.Rows), arena.Columns(len(f.aggregates))
	for row := range nulls {
		nulls[row] = true
	}
	var order []record.Column
	for i, aggregate := range f.aggregates {
		if aggregate.value >= 0 && !aggregate.collects {
			arguments[i] = partials.Columns[aggregate.value]
		}
		if arguments[i].Nulls = nulls; aggregate.ordered {
			order = partials.Columns[aggregate.value+1:][:OrderColumns]
		}
	}
	columns := f.Lift(partials.Columns[:len(f.Keys)], arguments, order, arena)
	for _, aggregate := range f.aggregates {
		if aggregate.Code != nil {
			columns[aggregate.value+1] = emptyStates(partials.Rows, arena)
		}
	}
	return record.Batch{Rows: partials.Rows, Columns: columns}
}

// Empty returns partials that add nothing but their groups, for an owned form that has no other key.
func (f *Form) Empty(owners []int64, arena *record.Arena) record.Batch {
	zeros := record.Batch{Rows: len(owners), Columns: arena.Columns(f.width)}
	zeros.Columns[0] = record.Column{Type: record.Int, Ints: owners}
	for _, aggregate := range f.aggregates {
		if aggregate.value >= 0 {
			zeros.Columns[aggregate.value] = record.Zeros(aggregate.Argument, len(owners), arena)
		}
		for i := 1; aggregate.ordered && i <= OrderColumns; i++ {
			zeros.Columns[aggregate.value+i] = record.Zeros(record.Int, len(owners), arena)
		}
	}
	return f.blank(&zeros, arena)
}

// Lift returns the columns of one partial for each record, given the records' keys, the argument
// of each aggregate and, if one of those is first or last, their order. It copies no values.
func (f *Form) Lift(keys, arguments, order []record.Column, arena *record.Arena) []record.Column {
	columns := arena.Columns(f.width)
	copy(columns, keys)
	for i, aggregate := range f.aggregates {
		if aggregate.value >= 0 {
			columns[aggregate.value] = arguments[i]
		}
		if aggregate.ordered {
			copy(columns[aggregate.value+1:][:OrderColumns], order)
		}
		if nulls := arguments[i].Nulls; aggregate.counts && nulls != nil {
			counts := record.NewColumn(record.Int, len(nulls), arena)
			for row, null := range nulls {
				counts.Ints[row] = int64(oneUnless(null))
			}
			columns[aggregate.count] = counts
		}
	}
	return columns
}

// newAccumulators returns empty accumulators for all aggregates but those that collect.
func (f *Form) newAccumulators() []accumulator {
	var accumulators []accumulator
	for _, aggregate := range f.aggregates {
		if aggregate.counts {
			accumulators = append(accumulators, &counter{column: aggregate.count})
		}
		if aggregate.newAccumulator != nil {
			accumulators = append(accumulators, aggregate.newAccumulator(aggregate))
		}
	}
	return accumulators
}
