package statemgr

import (
	"fmt"
	"math"

	"github.com/tsalps/tsalps/pipeline/record"
)

// Results returns a column for each aggregate, from partials that a table has
// concluded. It lists, in order, the rows with a result that its type cannot hold.
func (f *Form) Results(partials *record.Batch, arena *record.Arena) ([]record.Column, []record.Failure) {
	results := arena.Columns(len(f.aggregates))
	var failures []record.Failure
	for i := range f.aggregates {
		var failed []record.Failure
		if a := &f.aggregates[i]; a.result != nil {
			results[i], failed = a.result(a, partials, arena)
		} else {
			results[i] = partials.Columns[a.value]
		}
		failed = append(failed, overflows(f.aggregates[i].Name, &results[i])...)
		failures = append(failures, failed...)
		setFailedNull(&results[i], failed, partials.Rows)
	}
	return results, record.InOrder(failures)
}

// overflows lists the rows whose result is a float that is out of range.
func overflows(name string, result *record.Column) (failures []record.Failure) {
	for row, value := range result.Floats {
		if math.IsInf(value, 0) || math.IsNaN(value) {
			failures = append(failures, record.Failure{Row: row, Reason: fmt.Sprintf("%q overflows a float", name)})
		}
	}
	return failures
}

func setFailedNull(result *record.Column, failures []record.Failure, rows int) {
	if failures != nil {
		nulls := make([]bool, rows)
		copy(nulls, result.Nulls)
		for _, failure := range failures {
			nulls[failure.Row] = true
		}
		result.Nulls = nulls
	}
}
