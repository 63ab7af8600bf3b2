package step

import (
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

type mapper struct {
	operator
	*pipeline.Map
}

func (m *mapper) fuse(base operator) Consumer {
	m.operator = base
	return m.consume
}

func (m *mapper) needs(step *pipeline.Step, output Needs, _ bool) []Needs {
	input := output.passedOn(step)
	input.assign(output, m.Assignments...)
	return []Needs{input}
}

func (m *mapper) consume(input *record.Batch) {
	arena := m.task.Arena()
	m.output = m.wanted.Keep(input, arena)
	var failures []record.Failure
	for _, assignment := range m.Assignments {
		if m.wanted.computes(assignment) {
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

func (s *selector) fuse(base operator) Consumer {
	s.operator = base
	return s.consume
}

func (s *selector) needs(step *pipeline.Step, output Needs, _ bool) []Needs {
	input := output.passedOn(step)
	for position, column := range s.Columns {
		input.Columns[column] = input.Columns[column] || output.Columns[position]
	}
	return []Needs{input}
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
