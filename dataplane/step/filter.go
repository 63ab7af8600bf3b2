package step

import (
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

type filter struct {
	operator
	*pipeline.Filter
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
	f.output = f.needs.Keep(input, arena)
	if rows := trueRows(keep, arena); len(rows) < input.Rows {
		f.output = f.output.Take(rows, arena)
	}
	f.next(&f.output)
}

// trueRows writes every row and steps past only the true ones, since a branch would often be mispredicted.
func trueRows(flags []bool, arena *record.Arena) []uint32 {
	rows, count := arena.Indexes(len(flags)), 0
	for row, flag := range flags {
		rows[count] = uint32(row)
		step := 0
		if flag {
			step = 1
		}
		count += step
	}
	return rows[:count]
}
