package step

import (
	"slices"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
)

type lookup struct {
	operator
	*pipeline.Lookup
	table func() *Table
}

// FuseLookup is Fuse for a lookup. table returns the version that is current, which then serves a whole batch.
func FuseLookup(step *pipeline.Step, needs Needs, task Context, table func() *Table, next Consumer) Consumer {
	base := operator{step: step, wanted: needs, task: task, next: next}
	return (&lookup{base, step.Operation.(*pipeline.Lookup), table}).consume
}

func (l *lookup) needs(step *pipeline.Step, output Needs, _ bool) []Needs {
	input := output.passedOn(step)
	copy(input.Columns, output.Columns)
	input.use(l.On)
	return []Needs{input}
}

func (l *lookup) consume(input *record.Batch) {
	table, arena := l.table(), l.task.Arena()
	// A long field of the table is repeated for each record that matches it.
	for piece := range input.Pieces(func() int { return max(pieceBytes/table.widest, 1) }, arena) {
		l.output = l.wanted.Keep(piece, arena)
		rows := table.index.Find(Arrange(piece.Columns, l.On, arena), piece.Rows, arena)
		misses := slices.Contains(rows, statemgr.Missing)
		for i := range rows {
			// Missing wraps around to the row of nulls.
			rows[i]++
		}
		for i, column := range table.columns {
			if position := len(l.step.Input) + i; l.wanted.Columns[position] {
				l.output.Columns[position] = column.take(rows, misses, arena)
			}
		}
		l.next(&l.output)
	}
}
