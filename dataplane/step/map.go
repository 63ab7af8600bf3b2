package step

import (
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

type mapper struct {
	operator
	*pipeline.Map
}

func (m *mapper) consume(input *record.Batch) {
	arena := m.task.Arena()
	m.output = m.needs.Keep(input, arena)
	var failures []record.Failure
	for _, assignment := range m.Assignments {
		if m.needs.computes(assignment) {
			column, failed := assignment.Value.Eval(input, arena)
			m.output.Columns[assignment.Column], failures = column, append(failures, failed...)
		}
	}
	m.output = m.reject(input, &m.output, record.InOrder(failures))
	m.next(&m.output)
}

type selector struct {
	operator
	*pipeline.Select
}

func (s *selector) consume(input *record.Batch) {
	s.output = *input
	s.output.Columns = Arrange(input.Columns, s.Columns, s.task.Arena())
	s.next(&s.output)
}

// Arrange returns the columns at the given positions.
func Arrange(columns []record.Column, positions []int, arena *record.Arena) []record.Column {
	arranged := arena.Columns(len(positions))
	for i, position := range positions {
		arranged[i] = columns[position]
	}
	return arranged
}
