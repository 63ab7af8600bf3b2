package pipeline

import (
	"slices"

	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/record"
)

// Process hands each key's records to a user's operator. Its Output is the keys at Kept, and then the operator's own fields.
type Process struct {
	Ordering
	Code *code.Use
	// Reads holds the position in the Input of each field that the operator reads.
	Reads []int
	// Kept holds positions in By: those of the keys that the operator has no field for.
	Kept []int
}

// Kind implements Operation.
func (*Process) Kind() string { return "process" }

// traits leaves out the fields and settings of the operator, whose state outlives a change of them.
func (o *Process) traits(step *Step) []trait {
	return o.traitsWith(step, trait{"operator", o.Code.Name})
}

func (o *Process) settings(*Step) []string { return []string{o.Code.String(), o.Code.Given} }

func (p *parser) process(d *draft) *Process {
	unit := p.calls.Unit(code.OperatorKind, p.Text(d.body.Get("operator")))
	o := &Process{Ordering: p.ordering(d, unit != nil && unit.Timers, "operator", "settings")}
	if o.Code, o.Reads = p.operator(d, code.OperatorKind); p.Err != nil {
		return o
	}
	own := code.Schema(o.Code.Output)
	for position, column := range o.By {
		if key := d.Input[column]; !slices.ContainsFunc(own, func(field record.Field) bool { return field.Name == key.Name }) {
			o.Kept, d.Output = append(o.Kept, position), append(d.Output, key)
		}
	}
	if d.Output = append(d.Output, own...); len(d.Output) == 0 {
		p.Fail(d.body, `%s writes no fields; give the step "by"`, o.Code.Title())
	}
	return o
}
