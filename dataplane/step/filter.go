package step

import (
	"slices"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/simd"
)

type filter struct {
	operator
	*pipeline.Filter
}

func (f *filter) fuse(base operator) Consumer {
	f.operator = base
	return f.consume
}

func (f *filter) needs(step *pipeline.Step, output Needs, _ bool) []Needs {
	input := output.passedOn(step)
	copy(input.Columns, output.Columns)
	input.evaluate(f.Condition)
	return []Needs{input}
}

func (f *filter) consume(input *record.Batch) {
	arena := f.task.Arena()
	condition, failures := f.Condition.Eval(input, arena)
	keep := condition.Bools
	if len(failures) > 0 || condition.Nulls != nil {
		keep = arena.Bools(input.Rows)
		for row := range keep {
			keep[row] = condition.Bools[row] && !condition.IsNull(row)
		}
		for _, failure := range failures {
			keep[failure.Row] = false
		}
		f.task.Reject(f.step, f.step.Input, input, failures)
	}
	f.output = f.wanted.Keep(input, arena)
	if rows := simd.TrueRows(keep, arena); len(rows) < input.Rows {
		f.task.Filtered(input.Rows - len(rows) - len(failures))
		f.output = f.output.Take(rows, arena)
		dropUnusedNulls(f.output.Columns)
	}
	f.next(&f.output)
}

// dropUnusedNulls spares later steps the flags of a field that only the filtered records lacked.
func dropUnusedNulls(columns []record.Column) {
	for i := range columns {
		if !slices.Contains(columns[i].Nulls, true) {
			columns[i].Nulls = nil
		}
	}
}
