package pipeline

import (
	"fmt"
	"time"

	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

const defaultEmit = time.Second

// Aggregate groups records. Its Output is the fields of By, then window_start
// and window_end if its Window is timed, then one field for each of Compute.
type Aggregate struct {
	// By holds positions in the Input, none of them a list.
	By      []int
	Window  Window
	Compute []expression.Aggregate
	// Emit is how often the rows that changed are written, on endless input with no window.
	Emit time.Duration
	// TTL is how long after its last record, in event time, a key of totals or count windows is forgotten. It is 0 for never.
	TTL time.Duration
}

// Kind implements Operation.
func (*Aggregate) Kind() string { return "aggregate" }

func (a *Aggregate) traits(step *Step) []trait {
	var functions []string
	for _, call := range a.Compute {
		functions = append(functions, call.String())
	}
	traits := []trait{
		{"keys", spellFields(step.Output[:len(a.By)])},
		{"window", a.Window.spelling()},
		{"functions", fmt.Sprintf("%q", functions)},
	}
	if a.TTL > 0 && a.Emit > 0 {
		traits = append(traits, trait{`"emit"`, a.Emit.String()})
	}
	return append(traits, ttlTraits(a.TTL)...)
}

func (a *Aggregate) settings(step *Step) []string {
	return append([]string{a.Emit.String()}, step.Output.Names()...)
}

func (a *Aggregate) longestWait() time.Duration { return max(a.Window.Size, a.Window.Gap) }

func (a *Aggregate) splitting() splitting {
	if a.Window.Count > 0 {
		return splitsInVain
	}
	return splits
}

func (p *parser) aggregate(d *draft) *Aggregate {
	p.Keys(d.body, "key", "by", "window", "compute", "emit", "ttl")
	window, compute, emit := d.body.Get("window"), d.body.Get("compute"), d.body.Get("emit")
	if d.updating != nil {
		p.Fail(d.node, "%q has endless input and no window, so it writes a key again whenever it changes, "+
			"and this aggregate would count the key each time; give %[1]q a window", d.updating.Name)
	}

	operation := &Aggregate{By: p.keyFields(d)}
	d.Output = pick(d.Input, operation.By)
	if window != nil {
		operation.Window = p.window(d, window)
		if emit != nil {
			p.Fail(emit, `a window writes its rows once, when it closes; remove "emit" or "window"`)
		}
	} else if operation.Emit = p.Period(emit, defaultEmit); d.Endless {
		d.updating = d.Step
	}
	if ttl := d.body.Get("ttl"); ttl != nil {
		p.lifetime(d, ttl, operation)
	}
	if !operation.Window.Timed() {
		d.timeless = d.Step
	}

	if compute == nil && len(operation.By) == 0 {
		p.Fail(d.body, `an aggregate needs "by", "compute" or both`)
	}
	for _, e := range p.namedValues(compute, "{total: sum(score)}") {
		source := p.expressionText(e.Value)
		if p.Err != nil {
			break
		}
		call, err := expression.CompileAggregate(source, d.Input, p.calls)
		p.accept(e.Value, call.Argument, err)
		p.open(e.Value, call.Argument)
		p.add(d, e.Key, record.Field{Name: e.Key.Text, Type: call.Type})
		operation.Compute = append(operation.Compute, call)
	}
	return operation
}

func (p *parser) lifetime(d *draft, ttl *yaml.Node, aggregate *Aggregate) {
	switch aggregate.TTL = p.Period(ttl, 0); {
	case aggregate.Window.Timed():
		p.Fail(ttl, `a window of time forgets its keys when it closes; remove "ttl"`)
	case d.Endless && aggregate.TTL < aggregate.Emit:
		p.Fail(ttl, `a total would be forgotten before it is written; make "ttl" longer, or set an "emit" of at most %s`, aggregate.TTL)
	}
	p.requireTime(d, ttl)
}
