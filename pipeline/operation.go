package pipeline

import "github.com/tsalps/tsalps/pipeline/expression"

// Operation is what a step does. Each kind has a line in stepKinds, and may be keyed, configured or both.
type Operation interface {
	// Kind returns the key that introduces the operation in a pipeline file.
	Kind() string
}

// keyed is an operation that keeps state by key, and so starts a stage.
type keyed interface {
	// traits returns what its state depends on.
	traits(*Step) []trait
	// splitting says whether several tasks can share the records of one key.
	splitting() splitting
}

// configured is an operation that has settings beyond its traits.
type configured interface{ settings(*Step) []string }

// Keyed reports whether the step keeps state by key.
func (s *Step) Keyed() bool {
	_, is := s.Operation.(keyed)
	return is
}

// stepKind is a key that introduces a step. Its parse gives a draft its Output, and returns the operation.
type stepKind struct {
	name  string
	parse func(*parser, *draft) Operation
}

func kindOf[O Operation](parse func(*parser, *draft) O) stepKind {
	var none O
	return stepKind{none.Kind(), func(p *parser, d *draft) Operation { return parse(p, d) }}
}

func stepKinds() []stepKind {
	return []stepKind{
		kindOf((*parser).read),
		kindOf((*parser).filter),
		kindOf((*parser).mapping),
		kindOf((*parser).selection),
		kindOf((*parser).flatmap),
		kindOf((*parser).aggregate),
		kindOf((*parser).join),
		kindOf((*parser).lookup),
		kindOf((*parser).alert),
		kindOf((*parser).states),
		kindOf((*parser).sequence),
		kindOf((*parser).silence),
		{"process", (*parser).anyProcess},
		kindOf((*parser).gather),
		kindOf((*parser).write),
	}
}

// Filter keeps the records for which Condition is true.
type Filter struct{ Condition *expression.Expression }

// Assignment computes the field at position Column of a step's Output from its Input.
type Assignment struct {
	Column int
	Value  *expression.Expression
}

// Map replaces fields where they stand and adds new ones at the end. Every assignment sees the Input.
type Map struct{ Assignments []Assignment }

// Select keeps the fields at these positions of the Input, in this order.
type Select struct{ Columns []int }

// Flatmap makes one record for each item of a list, with the other fields repeated.
type Flatmap struct{ Assignment }

// Kind implements Operation.
func (*Filter) Kind() string { return "filter" }

// Kind implements Operation.
func (*Map) Kind() string { return "map" }

// Kind implements Operation.
func (*Select) Kind() string { return "select" }

// Kind implements Operation.
func (*Flatmap) Kind() string { return "flatmap" }

func (f *Filter) settings(*Step) []string { return []string{f.Condition.String()} }

func (m *Map) settings(step *Step) (parts []string) {
	for _, assignment := range m.Assignments {
		parts = append(parts, assignment.settings(step)...)
	}
	return parts
}

func (a Assignment) settings(step *Step) []string {
	return []string{step.Output[a.Column].Name, a.Value.String()}
}

func (*Select) settings(step *Step) []string { return step.Output.Names() }
