package statemgr

import (
	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/record"
)

// function is how one aggregate function keeps its state. Checkpoints hold its columns.
type function struct {
	// columns is how many a partial has for its value. With counts, one more has the number of records that had an argument.
	columns int
	counts  bool
	// ordered has the columns after the first say when and where the value came.
	ordered bool
	// collects is set if it keeps a bag of values, and newAccumulator if it keeps a running one.
	collects       bool
	newAccumulator func(aggregate) accumulator
	// takes, if set, reports whether values of some type can be merged.
	takes func(record.Type) bool
	// result is nil if that is the value itself.
	result func(a *aggregate, partials *record.Batch, arena *record.Arena) (record.Column, []record.Failure)
}

func functionOf(a Aggregate) function {
	switch a.Function {
	case expression.Count:
		return countFunction()
	case expression.Sum:
		return sumFunction(a.Argument)
	case expression.Avg:
		return meanFunction(a.Argument)
	case expression.Min, expression.Max:
		return extremeFunction(a.Argument)
	case expression.First, expression.Last:
		return function{columns: 1 + OrderColumns, ordered: true, newAccumulator: newPicker}
	case expression.Distinct, expression.Top:
		return function{columns: 1, collects: true, takes: heldLike(a.Argument)}
	case expression.Quantile:
		return function{columns: 1, collects: true, takes: isNumber}
	default:
		return function{columns: 2, newAccumulator: newCustom, result: (*aggregate).customResults}
	}
}

func isNumber(kind record.Type) bool { return kind == record.Int || kind == record.Float }

// heldLike returns a test for the types whose columns have the same arrays as those of one.
func heldLike(kind record.Type) func(record.Type) bool {
	return func(other record.Type) bool { return heldAs(other) == heldAs(kind) }
}

func heldAs(kind record.Type) record.Type {
	switch kind {
	case record.Time:
		return record.Int
	case record.JSON:
		return record.String
	default:
		return kind
	}
}
