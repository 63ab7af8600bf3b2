package step

import (
	"slices"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// sequence is a step that looks for a pattern in the records of each key.
type sequence struct {
	*pipeline.Sequence
	conditions
	step *pipeline.Step
	// onward has, after unstarted and after each step, what a partial match can meet next.
	onward []onward
	last   int
	// captured has the fields of the Captures, and blank their values before any step has taken a record.
	captured record.Schema
	blank    packed
	// refers is set if any condition depends on captures.
	refers bool
}

// onward is the steps that may take the next record, and the absent ones on the way to them.
type onward struct{ takers, guards []int }

// unstarted is the step of a partial match that has no record yet.
const unstarted = -1

func newSequence(step *pipeline.Step, declared *pipeline.Sequence) *sequence {
	s := &sequence{Sequence: declared, conditions: conditions{fields: declared.Fields}, step: step, last: declared.Last()}
	for _, each := range s.Steps {
		if s.refers = s.refers || each.Refers; each.Refers {
			each.When = nil
		}
		s.tests = append(s.tests, test{each.When, true})
	}
	for from := range len(s.Steps) + 1 {
		s.onward = append(s.onward, s.onwardFrom(from))
	}
	for _, capture := range s.Captures {
		if s.captured = append(s.captured, s.Scope[capture.Column]); capture.Field < 0 {
			s.blank.addInt(0)
		} else {
			s.blank.addNull()
		}
	}
	return s
}

func (s *sequence) onwardFrom(first int) (next onward) {
	for i := first; i < len(s.Steps); i++ {
		if s.Steps[i].Absent {
			next.guards = append(next.guards, i)
		} else if next.takers = append(next.takers, i); s.Steps[i].Least > 0 {
			break
		}
	}
	return next
}

func (s *sequence) needs(step *pipeline.Step, _ Needs, _ bool) []Needs {
	input := s.conditions.needs(step, &s.Ordering)
	input.use(s.Fields)
	return []Needs{input}
}

func (s *sequence) keyed(step *pipeline.Step) *Keyed {
	return newOrdered(step, &s.Ordering, s.types(step), s)
}

func (s *sequence) Run(visit *Visit) {
	bounds := s.step.Output[len(s.By):][:2]
	out := &outbox{Visit: visit, fields: slices.Concat(bounds, s.captured)}
	out.write = func(matches *record.Batch) { s.conclude(matches, visit) }
	drive(&matcher{sequence: s, out: out}, out)
}

// conclude writes matches, which have their captures in place of the results.
func (s *sequence) conclude(matches *record.Batch, visit *Visit) {
	arena, fixed := visit.Task.Arena(), len(matches.Columns)-len(s.Captures)
	scope, output := s.scopeOf(matches.Columns[fixed:], matches.Rows, arena), *matches
	output.Columns = arena.Columns(len(s.step.Output))[:fixed]
	copy(output.Columns, matches.Columns)
	var failures []record.Failure
	for _, value := range s.Compute {
		column, failed := value.Eval(&scope, arena)
		output.Columns = append(output.Columns, column)
		failures = append(failures, failed...)
	}
	if failures = record.InOrder(failures); len(failures) > 0 {
		visit.Task.Reject(s.step, slices.Concat(s.step.Output[:fixed], s.captured), matches, failures)
		output = without(&output, failures, arena)
	}
	visit.Write(&output)
}

// scopeOf returns a batch of the Scope that has the captures.
func (s *sequence) scopeOf(captures []record.Column, rows int, arena *record.Arena) record.Batch {
	scope := record.Batch{Rows: rows, Columns: arena.Columns(len(s.Scope))}
	for i, capture := range s.Captures {
		scope.Columns[capture.Column] = captures[i]
	}
	return scope
}
