package pipeline

import (
	"cmp"
	"slices"

	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/suggest"
)

// check gives a step its schemas and its operation, once the steps that it reads have theirs.
func (p *parser) check(d *draft) {
	for i, source := range d.from {
		d.lag = max(d.lag, source.outputLag())
		if d.Endless = d.Endless || source.Endless; d.right != nil && i == len(d.from)-1 {
			break
		}
		if i == 0 {
			d.Input = source.Output
		} else {
			p.checkUnion(d.node.get("from"), d.From[0], source.Step)
			p.checkUnion(d.node.get("from"), source.Step, d.From[0])
		}
		d.shuffled = cmp.Or(d.shuffled, source.shuffled)
		d.timeless, d.updating = cmp.Or(d.timeless, source.timeless), cmp.Or(d.updating, source.updating)
	}
	if d.Operation = p.operation(d); d.Keyed() {
		d.shuffled = d.Step
	}
	p.countPaths(d)
	if len(d.Output) > maxFields {
		p.fail(d.body, "a record has at most %d fields", maxFields)
	}
}

// checkUnion requires other to have every field of one.
func (p *parser) checkUnion(at *node, one, other *Step) {
	types := make(map[string]record.Type, len(other.Output))
	for _, field := range other.Output {
		types[field.Name] = field.Type
	}
	for _, field := range one.Output {
		if found, ok := types[field.Name]; !ok {
			p.fail(at, "the steps of a union must have the same fields, but %q has %q and %q does not; add a select or a map",
				one.Name, field.Name, other.Name)
		} else if found != field.Type {
			p.fail(at, "the steps of a union must have the same fields, but %q is of type %s in %q and %s in %q",
				field.Name, field.Type, one.Name, found, other.Name)
		}
	}
}

func (p *parser) expressionText(n *node) string {
	if n.shape == sequence || n.shape == mapping {
		p.fail(n, "%s be an expression, but YAML reads it as %s; if it is one, %s", n.must(), n.shape, quoteAdvice)
	}
	if p.row != nil && !n.isExpression {
		p.expand(n, asLiteral)
	}
	n.isExpression = true
	return p.text(n)
}

// expression returns nil after an error.
func (p *parser) expression(n *node, input record.Schema) *expression.Expression {
	source := p.expressionText(n)
	if p.err != nil {
		return nil
	}
	compiled, err := expression.Compile(source, input, p.calls)
	p.accept(n, compiled, err)
	p.open(n, compiled)
	return compiled
}

// accept takes what compiling n has given.
func (p *parser) accept(n *node, compiled *expression.Expression, err error) {
	if p.failInside(n, err); compiled != nil {
		p.addRepeats(n, compiled.Repeats())
	}
}

func (p *parser) filter(d *draft) *Filter {
	condition := p.expression(d.body, d.Input)
	if condition != nil && condition.Type() != record.Bool {
		p.fail(d.body, "a filter must be true or false, but this one is of type %s; compare it with something", condition.Type())
	}
	d.Output = d.Input
	return &Filter{Condition: condition}
}

func (p *parser) mapping(d *draft) *Map {
	operation := &Map{}
	d.Output = slices.Clone(d.Input)
	for _, e := range p.namedValues(d.body, "{size: len(body)}") {
		if value := p.expression(e.value, d.Input); value != nil {
			column := d.assign(record.Field{Name: e.key.text, Type: value.Type()})
			operation.Assignments = append(operation.Assignments, Assignment{Column: column, Value: value})
		}
	}
	return operation
}

func (p *parser) flatmap(d *draft) *Flatmap {
	operation := &Flatmap{}
	d.Output = slices.Clone(d.Input)
	for i, e := range p.namedValues(d.body, "{word: words(line)}") {
		if i > 0 {
			p.fail(e.key, "a flatmap sets one field; use another step for %q", e.key.text)
		}
		operation.Value = p.expression(e.value, d.Input)
		if operation.Value != nil && operation.Value.Type() != record.List {
			p.fail(e.value, "a flatmap needs a list, such as words(line), but this is of type %s; use map for one value",
				operation.Value.Type())
		}
		operation.Column = d.assign(record.Field{Name: e.key.text, Type: record.String})
	}
	return operation
}

// namedValues reads a mapping of at least one field name to what defines the field.
func (p *parser) namedValues(n *node, example string) []entry {
	if n == nil {
		return nil
	}
	if len(n.entries) == 0 {
		p.fail(n, "%s be a mapping with a field's name as each key, such as %s", n.must(), example)
	}
	if len(n.entries) > maxFields {
		p.fail(n.entries[maxFields].key, "a record has at most %d fields", maxFields)
		return nil
	}
	for _, e := range n.entries {
		p.text(e.key)
	}
	return n.entries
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

func (p *parser) selection(d *draft) *Select {
	columns := p.carry(d, d.body)
	if len(columns) == 0 {
		p.fail(d.body, "a select must keep at least one field")
	}
	return &Select{Columns: columns}
}

// carry adds the input fields that a list names to the output, and returns their positions in the input.
func (p *parser) carry(d *draft, names *node) []int {
	columns := withMember(d.Input)
	d.Output = pick(d.Input, columns)
	for _, name := range p.list(names) {
		column := p.field(name, d.Input)
		if column < 0 {
			return nil
		}
		p.add(d, name, d.Input[column])
		columns = append(columns, column)
	}
	return columns
}

func (p *parser) add(d *draft, at *node, field record.Field) {
	if d.Output.Index(field.Name) >= 0 {
		p.fail(at, "the output would have two fields named %q", field.Name)
	}
	d.Output = append(d.Output, field)
}

// field returns the position of the field that n names, or -1 after an error.
func (p *parser) field(n *node, schema record.Schema) int {
	position := schema.Index(p.text(n))
	if p.err != nil {
		return -1
	}
	if position < 0 {
		p.fail(n, "%s", suggest.Unknown("field", n.text, schema.Names()))
	}
	return position
}
