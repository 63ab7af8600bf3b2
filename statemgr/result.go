package statemgr

import (
	"fmt"
	"math"
	"math/big"

	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/record"
)

// Results returns a column for each aggregate, from partials that a table has
// concluded. It lists, in order, the rows with a result that its type cannot hold.
func (f *Form) Results(partials *record.Batch, arena *record.Arena) ([]record.Column, []record.Failure) {
	results := arena.Columns(len(f.aggregates))
	var failures []record.Failure
	for i, aggregate := range f.aggregates {
		switch aggregate.Function {
		case expression.Count:
			results[i] = partials.Columns[aggregate.count]
		case expression.Avg:
			results[i] = aggregate.mean(partials, arena)
		case expression.Custom:
			var failed []record.Failure
			results[i], failed = aggregate.customResults(partials, arena)
			failures = append(failures, failed...)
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
