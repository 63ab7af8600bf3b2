// Package statemgr keeps the keyed state of aggregates.
//
// State has one shape outside a table: a batch of partials, which are rows of a
// key and what has been accumulated for it so far. A single record is the
// smallest partial. Partials merge in any order and any grouping, so the same
// batches serve the combiner before an exchange, the merge of a split hot key
// and the move of a key group, and a result cannot depend on the plan.
//
// Nothing here is safe for concurrent use but Form, which never changes.
package statemgr

import (
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/tsalps/tsalps/partitioner"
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
	Routed        int
	Aggregates    []Aggregate
	TracksChanges bool
	// Coarse asks for fewer and larger tables, which take batches faster and move in longer steps.
	Coarse bool
}

// Aggregate is a function and the type of its argument, which is zero for count().
type Aggregate struct {
	// Name is for messages.
	Name     string
	Function expression.AggregateFunction
	Argument record.Type
}

// aggregate is an Aggregate with the positions of its columns, or -1 for those it lacks.
type aggregate struct {
	Aggregate
	// value is a sum, a minimum or a maximum, null until there is one. The sum of
	// integers takes the next column too, for the multiples of 2^64 that it lacks.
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
		laidOut := aggregate{Aggregate: declared, value: -1, count: -1}
		if laidOut.sumsIntegers() {
			laidOut.value = reserve(2)
		} else if declared.Function != expression.Count {
			laidOut.value = reserve(1)
		}
		if declared.Function == expression.Count || declared.Function == expression.Avg {
			laidOut.count = reserve(1)
		}
		form.aggregates = append(form.aggregates, laidOut)
	}
	if layout.TracksChanges {
		reserve(1)
	}
	return form
}

func (a *aggregate) sumsIntegers() bool {
	return a.Argument == record.Int && (a.Function == expression.Sum || a.Function == expression.Avg)
}

// Hashes returns the hash that decides each partial's key group.
func (f *Form) Hashes(partials *record.Batch, arena *record.Arena) []uint64 {
	hashes := arena.Words(partials.Rows)
	partitioner.HashKeys(partials.Columns[:f.Routed], hashes)
	return hashes
}

// Fits reports whether a batch from elsewhere holds partials of this form.
func (f *Form) Fits(partials *record.Batch) bool {
	return len(partials.Columns) == f.width &&
		slices.EqualFunc(partials.Columns[:len(f.Keys)], f.Keys, func(c record.Column, t record.Type) bool { return c.Type == t })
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
	for i, aggregate := range f.aggregates {
		if aggregate.value >= 0 {
			arguments[i] = partials.Columns[aggregate.value]
		}
		arguments[i].Nulls = nulls
	}
	return record.Batch{Rows: partials.Rows, Columns: f.Lift(partials.Columns[:len(f.Keys)], arguments, arena)}
}

// Lift returns the columns of one partial for each record, given the records'
// keys and the argument of each aggregate. It copies no values.
func (f *Form) Lift(keys, arguments []record.Column, arena *record.Arena) []record.Column {
	columns := arena.Columns(f.width)
	copy(columns, keys)
	for i, aggregate := range f.aggregates {
		if aggregate.value >= 0 {
			columns[aggregate.value] = arguments[i]
		}
		if nulls := arguments[i].Nulls; aggregate.count >= 0 && nulls != nil {
			counts := record.NewColumn(record.Int, len(nulls), arena)
			for row, null := range nulls {
				counts.Ints[row] = 1
				if null {
					counts.Ints[row] = 0
				}
			}
			columns[aggregate.count] = counts
		}
	}
	return columns
}

// Results returns a column for each aggregate, from partials that came out of a
// table. It lists, in order, the rows with a result that its type cannot hold.
func (f *Form) Results(partials *record.Batch, arena *record.Arena) ([]record.Column, []record.Failure) {
	results := arena.Columns(len(f.aggregates))
	var failures []record.Failure
	for i, aggregate := range f.aggregates {
		switch aggregate.Function {
		case expression.Count:
			results[i] = partials.Columns[aggregate.count]
		case expression.Avg:
			results[i] = aggregate.mean(partials, arena)
		default:
			results[i] = partials.Columns[aggregate.value]
		}
		failures = append(failures, aggregate.overflows(partials, &results[i])...)
	}
	return results, record.InOrder(failures)
}

func (a *aggregate) mean(partials *record.Batch, arena *record.Arena) record.Column {
	sums, counts := &partials.Columns[a.value], partials.Columns[a.count].Ints
	means := record.NewColumn(record.Float, partials.Rows, arena)
	means.Nulls = sums.Nulls
	for row, count := range counts {
		var sum float64
		if a.sumsIntegers() {
			sum = float64(sums.Ints[row])
			if carries := partials.Columns[a.value+1].Ints; carries != nil {
				sum += math.Ldexp(float64(carries[row]), 64)
			}
		} else {
			sum = sums.Floats[row]
		}
		means.Floats[row] = sum / float64(max(count, 1))
	}
	return means
}

// overflows lists the rows whose result is out of range, and makes it null.
func (a *aggregate) overflows(partials *record.Batch, result *record.Column) []record.Failure {
	var failures []record.Failure
	for row, value := range result.Floats {
		if math.IsInf(value, 0) || math.IsNaN(value) {
			failures = append(failures, record.Failure{Row: row, Reason: fmt.Sprintf("%q overflows a float", a.Name)})
		}
	}
	if a.Function == expression.Sum && a.sumsIntegers() {
		for row, carry := range partials.Columns[a.value+1].Ints {
			if carry != 0 {
				sum := big.NewInt(carry)
				sum.Lsh(sum, 64).Add(sum, big.NewInt(result.Ints[row]))
				reason := fmt.Sprintf("%q is %v, which overflows a 64-bit integer", a.Name, sum)
				failures = append(failures, record.Failure{Row: row, Reason: reason})
			}
		}
	}
	if failures != nil {
		nulls := make([]bool, partials.Rows)
		copy(nulls, result.Nulls)
		for _, failure := range failures {
			nulls[failure.Row] = true
		}
		result.Nulls = nulls
	}
	return failures
}

// newAccumulators returns the accumulators of an empty table.
func (f *Form) newAccumulators() []accumulator {
	var accumulators []accumulator
	for _, aggregate := range f.aggregates {
		if aggregate.count >= 0 {
			accumulators = append(accumulators, &counter{column: aggregate.count})
		}
		value := nullable{column: aggregate.value}
		switch greatest := aggregate.Function == expression.Max; {
		case aggregate.Function == expression.Count:
		case aggregate.sumsIntegers():
			accumulators = append(accumulators, &integerSum{nullable: value})
		case aggregate.Function == expression.Sum || aggregate.Function == expression.Avg:
			accumulators = append(accumulators, &floatSum{nullable: value})
		case aggregate.Argument == record.String:
			accumulators = append(accumulators, &stringExtreme{column: aggregate.value, greatest: greatest})
		default:
			accumulators = append(accumulators, newNumberExtreme(value, aggregate.Argument, greatest))
		}
	}
	return accumulators
}
