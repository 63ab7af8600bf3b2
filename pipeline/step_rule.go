package pipeline

import (
	"slices"

	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

// maxConditions is the most transitions or steps that a rule can have. What a record meets of them travels as one word.
const maxConditions = 64

// condition is expression for one that must be true or false.
func (p *parser) condition(n *yaml.Node, input record.Schema) *expression.Expression {
	return p.truth(n, p.expression(n, input))
}

func (p *parser) truth(n *yaml.Node, condition *expression.Expression) *expression.Expression {
	if condition != nil && condition.Type() != record.Bool {
		p.Fail(n, "%s be true or false, but it is of type %s; compare it with something", n.Must(), condition.Type())
	}
	return condition
}

// conditionList returns the items of a rule's list, of which there must be some.
func (p *parser) conditionList(d *draft, key string) []*yaml.Node {
	n := p.Require(d.body, key)
	if items := p.List(n); len(items) > 0 && len(items) <= maxConditions {
		return items
	}
	p.Fail(n, "%s list from 1 to %d items", n.Must(), maxConditions)
	return nil
}

// passOn makes the Output the keys and then the other fields of the Input, whose positions it returns.
func (d *draft) passOn(keys []int) (others []int) {
	for column := range d.Input {
		if !slices.Contains(keys, column) {
			others = append(others, column)
		}
	}
	d.Output = pick(d.Input, slices.Concat(keys, others))
	return others
}

// addOwn adds fields that a rule fills in itself.
func (p *parser) addOwn(d *draft, kind record.Type, names ...string) {
	for _, name := range names {
		if d.Output.Index(name) >= 0 {
			p.Fail(d.node, "this step adds the field %q, which its input has already; rename or drop that in a step before it", name)
		}
		d.Output = append(d.Output, record.Field{Name: name, Type: kind})
	}
}
