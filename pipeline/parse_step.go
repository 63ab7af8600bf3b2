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

// keyFields returns the positions in the Input of the fields that a keyed step names in "by".
func (p *parser) keyFields(d *draft) []int {
	columns := withMember(d.Input)
	for _, name := range p.list(d.body.get("by")) {
		column := p.field(name, d.Input)
		switch {
		case column < 0:
			return nil
		case slices.Contains(columns, column):
			p.fail(name, `"by" names the field %q twice`, name.text)
		case d.Input[column].Type == record.List:
			p.fail(name, "cannot group by %q, which is a list; flatmap it first", name.text)
		}
		columns = append(columns, column)
	}
	return columns
}

// pick returns the fields at some positions.
func pick(fields record.Schema, columns []int) (picked record.Schema) {
	for _, column := range columns {
		picked = append(picked, fields[column])
	}
	return picked
}

// pairedNames reads "on": a list of names that both sides share, or a mapping from one side's names to the other's.
func (p *parser) pairedNames(on *node) []entry {
	var pairs []entry
	for _, item := range p.list(on) {
		if pairs = append(pairs, item.entries...); item.shape != mapping {
			pairs = append(pairs, entry{item, item})
		}
	}
	if len(pairs) == 0 {
		p.fail(on, `"on" must name at least one field, as in [id] or {seller: id}`)
	}
	return pairs
}
