package pipeline

import (
	"strconv"

	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

// The number of parts of a broadcast operator that states none and has no "parallelism", and the most.
const defaultParts, mostParts = 16, 4096

// Broadcast hands every record to each of the parts of a user's operator. It is alone in its stage, whose tasks share the parts.
type Broadcast struct {
	Use *code.Use
	// Columns holds the position in the Input of each field that the operator reads.
	Columns []int
	// Route is auto, flat, tree, pipeline or bidirectional.
	Route string
	Parts int
	// Sync is set by a Gather that waits for all answers to a record before the next is sent.
	Sync bool
}

// Gather passes on the rows of the Broadcast before it, and has told that how to wait for them.
type Gather struct{}

// Kind implements Operation.
func (*Broadcast) Kind() string { return "process" }

// Kind implements Operation.
func (*Gather) Kind() string { return "gather" }

func (b *Broadcast) traits() []trait {
	return []trait{{"operator", b.Use.Name}, {"number of parts", strconv.Itoa(b.Parts)}}
}

func (b *Broadcast) settings(*Step) []string {
	return []string{b.Use.String(), b.Use.Given, b.Route, strconv.FormatBool(b.Sync)}
}

func (s *Step) broadcasts() bool {
	_, is := s.Operation.(*Broadcast)
	return is
}

// anyProcess reads a process step of either sort.
func (p *parser) anyProcess(d *draft) Operation {
	if !p.Is(d.body, yaml.Mapping) {
		return &Process{}
	}
	operator := d.body.Get("operator")
	if d.body.Get("broadcast") != nil {
		return p.broadcast(d)
	} else if operator != nil && p.calls.Unit(code.OperatorKind, operator.Text) == nil &&
		p.calls.Unit(code.BroadcastKind, operator.Text) != nil {
		p.Fail(operator, `%q is a broadcast operator; give the step "broadcast: auto", and no "by"`, operator.Text)
	}
	return p.process(d)
}

func (p *parser) broadcast(d *draft) *Broadcast {
	if by := d.body.Get("by"); by != nil {
		p.Fail(by, `a broadcast gives every record to all tasks, whatever its key; remove either "by" or "broadcast"`)
	}
	p.Keys(d.body, "key", "operator", "broadcast", "parts", "settings")
	b := &Broadcast{Route: p.Word(d.body.Get("broadcast"), "route", "auto", "flat", "tree", "pipeline", "bidirectional")}
	parts, tasks := int64(defaultParts), d.node.Get("parallelism")
	if tasks != nil && (tasks.Shape == yaml.Scalar || tasks.Get("max") != nil) {
		parts = int64(p.bounds(tasks, MaxParallelism).Max)
	}
	least := p.bounds(tasks, MaxParallelism).Min
	if b.Parts = int(p.Integer(d.body.Get("parts"), max(parts, int64(least)), 1, mostParts)); b.Parts < least {
		p.Fail(d.body.Get("parts"), `%d parts cannot keep %d tasks busy; raise "parts", or lower "parallelism"`, b.Parts, least)
	}
	b.Use, b.Columns = p.operator(d, code.BroadcastKind)
	if d.Output = code.Schema(b.Use.Output); p.Err == nil && len(d.Output) == 0 {
		p.Fail(d.body, "%s writes no fields", b.Use.Title())
	}
	return b
}

func (p *parser) gather(d *draft) *Gather {
	if d.body.Shape != yaml.Nothing {
		p.Keys(d.body, "key", "sync")
	}
	if d.Output = d.Input; len(d.From) != 1 || !d.From[0].broadcasts() {
		p.Fail(d.body, `a gather collects the answers of one process step with "broadcast", and has to follow it directly`)
	} else if p.Boolean(d.body.Get("sync")) {
		d.From[0].Operation.(*Broadcast).Sync = true
	}
	return &Gather{}
}
