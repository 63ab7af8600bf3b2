package pipeline

import (
	"slices"

	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

// Filter keeps the records for which Condition is true.
type Filter struct{ Condition *expression.Expression }

// Kind implements Operation.
func (*Filter) Kind() string { return "filter" }

func (f *Filter) settings(*Step) []string { return []string{f.Condition.String()} }

func (p *parser) filter(d *draft) *Filter {
	condition := p.expression(d.body, d.Input)
	if condition != nil && condition.Type() != record.Bool {
		p.Fail(d.body, "a filter must be true or false, but this one is of type %s; compare it with something", condition.Type())
	}
	d.Output = d.Input
	return &Filter{Condition: condition}
}

// Assignment computes the field at position Column of a step's Output from its Input.
type Assignment struct {
	Column int
	Value  *expression.Expression
}

func (a Assignment) settings(step *Step) []string {
	return []string{step.Output[a.Column].Name, a.Value.String()}
}

// Map replaces fields where they stand and adds new ones at the end. Every assignment sees the Input.
type Map struct{ Assignments []Assignment }

// Kind implements Operation.
func (*Map) Kind() string { return "map" }

func (m *Map) settings(step *Step) (parts []string) {
	for _, assignment := range m.Assignments {
		parts = append(parts, assignment.settings(step)...)
	}
	return parts
}

func (p *parser) mapping(d *draft) *Map {
	operation := &Map{}
	d.Output = slices.Clone(d.Input)
	for _, e := range p.namedValues(d.body, "{size: len(body)}") {
		if value := p.expression(e.Value, d.Input); value != nil {
			column := d.assign(record.Field{Name: e.Key.Text, Type: value.Type()})
			operation.Assignments = append(operation.Assignments, Assignment{Column: column, Value: value})
		}
	}
	return operation
}

// Flatmap makes one record for each item of a list, with the other fields repeated.
type Flatmap struct{ Assignment }

// Kind implements Operation.
func (*Flatmap) Kind() string { return "flatmap" }

func (p *parser) flatmap(d *draft) *Flatmap {
	operation := &Flatmap{}
	d.Output = slices.Clone(d.Input)
	for i, e := range p.namedValues(d.body, "{word: words(line)}") {
		if i > 0 {
			p.Fail(e.Key, "a flatmap sets one field; use another step for %q", e.Key.Text)
		}
		operation.Value = p.expression(e.Value, d.Input)
		if operation.Value != nil && operation.Value.Type() != record.List {
			p.Fail(e.Value, "a flatmap needs a list, such as words(line), but this is of type %s; use map for one value",
				operation.Value.Type())
		}
		operation.Column = d.assign(record.Field{Name: e.Key.Text, Type: record.String})
	}
	return operation
}

// assign replaces or adds a field of the output, and returns its position.
func (d *draft) assign(field record.Field) int {
	if position := d.Output.Index(field.Name); position >= 0 {
		d.Output[position] = field
		return position
	}
	d.Output = append(d.Output, field)
	return len(d.Output) - 1
}

// Select keeps the fields at these positions of the Input, in this order.
type Select struct{ Columns []int }

// Kind implements Operation.
func (*Select) Kind() string { return "select" }

func (*Select) settings(step *Step) []string { return step.Output.Names() }

func (p *parser) selection(d *draft) *Select {
	columns := p.carry(d, d.body)
	if len(columns) == 0 {
		p.Fail(d.body, "a select must keep at least one field")
	}
	return &Select{Columns: columns}
}

// carry adds the input fields that a list names to the output, and returns their positions in the input.
func (p *parser) carry(d *draft, names *yaml.Node) []int {
	columns := withMember(d.Input)
	d.Output = pick(d.Input, columns)
	for _, name := range p.List(names) {
		column := p.field(name, d.Input)
		if column < 0 {
			return nil
		}
		p.add(d, name, d.Input[column])
		columns = append(columns, column)
	}
	return columns
}
