package pipeline

import (
	"cmp"
	"slices"

	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/suggest"
	"github.com/tsalps/tsalps/pipeline/template"
	"github.com/tsalps/tsalps/pipeline/yaml"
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
			p.checkUnion(d.node.Get("from"), d.From[0], source.Step)
			p.checkUnion(d.node.Get("from"), source.Step, d.From[0])
		}
		d.shuffled = cmp.Or(d.shuffled, source.shuffled)
		d.timeless, d.updating = cmp.Or(d.timeless, source.timeless), cmp.Or(d.updating, source.updating)
	}
	if d.Operation = p.operation(d); d.Keyed() {
		d.shuffled = d.Step
	}
	p.adviseOfFields(d)
	p.checkEventTime(d)
	p.countPaths(d)
	if len(d.Output) > MaxFields {
		p.Fail(d.body, "a record has at most %d fields", MaxFields)
	}
}

// checkUnion requires other to have every field of one.
func (p *parser) checkUnion(at *yaml.Node, one, other *Step) {
	types := make(map[string]record.Type, len(other.Output))
	for _, field := range other.Output {
		types[field.Name] = field.Type
	}
	for _, field := range one.Output {
		if found, ok := types[field.Name]; !ok {
			p.Fail(at, "the steps of a union must have the same fields, but %q has %q and %q does not; add a select or a map",
				one.Name, field.Name, other.Name)
		} else if found != field.Type {
			p.Fail(at, "the steps of a union must have the same fields, but %q is of type %s in %q and %s in %q",
				field.Name, field.Type, one.Name, found, other.Name)
		}
	}
}

func (p *parser) expressionText(n *yaml.Node) string { return p.Expression(n, template.AsLiteral) }

// expression returns nil after an error.
func (p *parser) expression(n *yaml.Node, input record.Schema) *expression.Expression {
	source := p.expressionText(n)
	if p.Err != nil {
		return nil
	}
	compiled, err := expression.Compile(source, input, p.calls)
	p.accept(n, compiled, err)
	p.open(n, compiled)
	return compiled
}

// accept takes what compiling n has given.
func (p *parser) accept(n *yaml.Node, compiled *expression.Expression, err error) {
	if p.FailInside(n, err); compiled != nil {
		p.addRepeats(n, compiled.Repeats())
		if !p.stored {
			p.FailInside(n, compiled.Slip())
		}
	}
}

// namedValues reads a mapping of at least one field name to what defines the field.
func (p *parser) namedValues(n *yaml.Node, example string) []yaml.Entry {
	if n == nil {
		return nil
	}
	if len(n.Entries) == 0 {
		p.Fail(n, "%s be a mapping with a field's name as each key, such as %s", n.Must(), example)
	}
	if len(n.Entries) > MaxFields {
		p.Fail(n.Entries[MaxFields].Key, "a record has at most %d fields", MaxFields)
		return nil
	}
	for _, e := range n.Entries {
		p.Text(e.Key)
	}
	return n.Entries
}

func (p *parser) add(d *draft, at *yaml.Node, field record.Field) {
	if d.Output.Index(field.Name) >= 0 {
		p.Fail(at, "the output would have two fields named %q", field.Name)
	}
	d.Output = append(d.Output, field)
}

// field returns the position of the field that n names, or -1 after an error.
func (p *parser) field(n *yaml.Node, schema record.Schema) int {
	position := schema.Index(p.Text(n))
	if p.Err != nil {
		return -1
	}
	if position < 0 {
		p.Fail(n, "%s", suggest.Unknown("field", n.Text, schema.Names()))
	}
	return position
}

// keyFields returns the positions in the Input of the fields that a keyed step names in "by".
func (p *parser) keyFields(d *draft) []int {
	columns := withMember(d.Input)
	for _, name := range p.List(d.body.Get("by")) {
		column := p.field(name, d.Input)
		switch {
		case column < 0:
			return nil
		case slices.Contains(columns, column):
			p.Fail(name, `"by" names the field %q twice`, name.Text)
		case d.Input[column].Type == record.List:
			p.Fail(name, "cannot group by %q, which is a list; flatmap it first", name.Text)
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
func (p *parser) pairedNames(on *yaml.Node) []yaml.Entry {
	var pairs []yaml.Entry
	for _, item := range p.List(on) {
		if pairs = append(pairs, item.Entries...); item.Shape != yaml.Mapping {
			pairs = append(pairs, yaml.Entry{Key: item, Value: item})
		}
	}
	if len(pairs) == 0 {
		p.Fail(on, `"on" must name at least one field, as in [id] or {seller: id}`)
	}
	return pairs
}
