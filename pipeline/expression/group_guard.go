package expression

import (
	"maps"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/tsalps/tsalps/pipeline/record"
)

// maxClauses bounds what multiplying out && over || may make.
const maxClauses = 64

// Guard is what an index can know of an open condition. A row that passes all tests of no clause
// makes it false or null. Such a row does not make it fail either, unless a subject is null or fails.
// The nil Guard says nothing.
type Guard []Clause

// Clause is tests that all hold.
type Clause []Test

// Relation is how a subject stands to a literal.
type Relation uint8

// The relations. The first two allow equality, whether or not the condition does.
const (
	AtLeast Relation = iota
	AtMost
	Equals
	Among
	StartsWith
)

// Test compares a value that is computed from the row with a member's literal.
type Test struct {
	Subject  *Subject
	Relation Relation
	// Slot is the literal's place among the member's, and Type is its type, or that of its items.
	Slot int
	Type record.Type
}

// Subject is a field, or a part of a condition that is computed from fields.
type Subject struct {
	*Expression
	// Spelling is equal for the subjects that compute the same from the same literals.
	Spelling string
	// Slots are those of the literals in it.
	Slots []int
	// Computed is false for a plain field.
	Computed bool
}

// Guard returns that of an open condition.
func (e *Expression) Guard() Guard { return e.guard }

// And returns the guard of two conditions that both have to hold, of which the first cannot fail.
func (g Guard) And(other Guard) Guard {
	switch {
	case g == nil:
		return other
	case other == nil:
		return g
	case len(g)*len(other) > max(len(g), len(other), maxClauses):
		return slices.MinFunc([]Guard{g, other}, func(a, b Guard) int { return len(a) - len(b) })
	}
	var both Guard
	for _, left := range g {
		for _, right := range other {
			both = append(both, slices.Concat(left, right))
		}
	}
	return both
}

// spell is called once the tree has names in the place of its open literals.
func (g Guard) spell() {
	for _, clause := range g {
		for _, test := range clause {
			test.Subject.Spelling = test.Subject.String() + " " + test.Subject.Type().String()
		}
	}
}

func (c *compiler) guard(node ast.Node) Guard {
	binary, ok := node.(*ast.BinaryNode)
	if !ok {
		return nil
	}
	switch left, right := binary.Left, binary.Right; binary.Operator {
	case "&&", "and":
		if c.compiled[left].canFail { // Its fault counts even where the right side is false.
			return c.guard(left)
		}
		return c.guard(left).And(c.guard(right))
	case "||", "or":
		if one, other := c.guard(left), c.guard(right); one != nil && other != nil {
			return slices.Concat(one, other)
		}
	case "==":
		return c.test(left, Equals, right).And(c.test(right, Equals, left))
	case "<", "<=":
		return c.test(left, AtMost, right).And(c.test(right, AtLeast, left))
	case ">", ">=":
		return c.test(left, AtLeast, right).And(c.test(right, AtMost, left))
	case "startsWith":
		return c.test(left, StartsWith, right)
	case "in":
		if bounds, ok := right.(*ast.BinaryNode); ok && bounds.Operator == ".." {
			return c.test(left, AtLeast, bounds.Left).And(c.test(left, AtMost, bounds.Right))
		}
		return c.test(left, Among, right)
	}
	return nil
}

func (c *compiler) test(subject ast.Node, relation Relation, operand ast.Node) Guard {
	literal, root := c.opening.opened[operand], c.compiled[subject]
	if literal == nil || root == nil || root.open != nil || relation <= AtMost && root.result == record.String {
		return nil
	}
	parts := subjectParts{compiler: c, fields: map[int]bool{}}
	ast.Walk(&subject, &parts)
	_, plain := subject.(*ast.IdentifierNode)
	return Guard{{{Relation: relation, Slot: literal.slot, Type: literal.kind, Subject: &Subject{
		Expression: &Expression{tree: subject, root: root, fields: slices.Sorted(maps.Keys(parts.fields))},
		Slots:      parts.slots, Computed: !plain,
	}}}}
}

// subjectParts gathers the open literals of a subject, and the fields that it may read.
type subjectParts struct {
	*compiler
	fields map[int]bool
	slots  []int
}

// Visit implements ast.Visitor.
func (s *subjectParts) Visit(node *ast.Node) {
	name := ""
	switch node := (*node).(type) {
	case *ast.IdentifierNode:
		name = node.Value
	case *ast.StringNode: // As in $env["name"].
		name = node.Value
	}
	if literal := s.opening.opened[*node]; literal != nil {
		s.slots = append(s.slots, literal.slot)
	} else if column := s.schema.Index(name); column >= 0 {
		s.fields[column] = true
	}
}
