package match

import (
	"encoding/binary"
	"slices"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/record"
)

// entrance says which rows a step has to be given.
type entrance struct {
	guard expression.Guard
	// wary says that a row may be rejected where a subject of the guard is null.
	wary bool
	// steps are the step itself, and those after it that the guard draws on.
	steps []*pipeline.Step
}

// entranceOf returns the guard of a filter. Where a step has literals, and so may be a member's own, later filters
// add their equalities, as far as nothing on the way can reject a row or change what they test.
func entranceOf(step *pipeline.Step) entrance {
	var (
		e        entrance
		ahead    []*pipeline.Step
		assigned []int
	)
	first, end := step.Slots()
	for next := step; ; next = next.To[0] {
		ahead = append(ahead, next)
		canFail := true
		switch operation := next.Operation.(type) {
		case *pipeline.Filter:
			guard := operation.Condition.Guard()
			if canFail = operation.Condition.CanFail(); next == step || isSelective(guard) && !reads(guard, assigned) {
				e = entrance{guard: e.guard.And(guard), wary: canFail, steps: ahead}
			}
		case *pipeline.Map:
			canFail = false
			for _, assignment := range operation.Assignments {
				assigned, canFail = append(assigned, assignment.Column), canFail || assignment.Value.CanFail()
			}
		}
		if first == end || canFail || len(next.To) != 1 || !isLeading(next.To[0]) {
			break
		}
	}
	if e.steps == nil {
		e.steps = ahead[:1]
	}
	return e
}

func isExact(test expression.Test) bool { return test.Relation > expression.AtMost }

func isSelective(guard expression.Guard) bool {
	hasOnlyRanges := func(clause expression.Clause) bool { return !slices.ContainsFunc(clause, isExact) }
	return guard != nil && !slices.ContainsFunc(guard, hasOnlyRanges)
}

func reads(guard expression.Guard, columns []int) bool {
	for _, clause := range guard {
		for _, test := range clause {
			if slices.ContainsFunc(test.Subject.Fields(), func(column int) bool { return slices.Contains(columns, column) }) {
				return true
			}
		}
	}
	return false
}

// spelling is equal for two members whose steps of one level do the same, and are given the same rows.
func (e entrance) spelling(literals []record.Literal) string {
	var key []byte
	for i, step := range e.steps {
		first, end := step.Slots()
		if i > 0 {
			key = binary.AppendUvarint(append(key, step.Signature()...), uint64(first))
		}
		for _, literal := range literals[first:end] {
			key = appendLiteral(key, literal)
		}
	}
	return string(key)
}

// FoundBy names what an index finds a member by, among members like another of its shape, which may be itself.
// It is empty if the member costs something for every record.
func FoundBy(member, other *pipeline.Member) (subjects []string) {
	if member.Topic != "" {
		subjects = append(subjects, "topic")
	}
	both := New()
	both.Add(0, member)
	both.Add(1, other)
	for _, leaf := range both.leaves[0] {
		var guards []string
		for n := leaf; n.parent != nil; n = n.parent {
			if n.members < n.parent.members && n.postings == nil {
				guards = nil // It is given every row, whatever later steps ask for.
			} else if n.postings != nil {
				guards = append(n.subjects(), guards...)
			}
		}
		for _, name := range guards {
			if !slices.Contains(subjects, name) {
				subjects = append(subjects, name)
			}
		}
	}
	return subjects
}

// subjects spells those of the tables that a node is posted in.
func (n *node) subjects() (names []string) {
	for _, p := range n.postings {
		for _, s := range append(slices.Clip(p.table.keys), p.table.ranged) {
			if s.Subject != nil {
				names = append(names, s.String())
			}
		}
	}
	return names
}
