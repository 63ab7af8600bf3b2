package pipeline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/pipeline/digest"
	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/label"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

// Member is a pipeline as a group holds it: its shape, and what it has for itself. It is never changed, and shares its slices.
type Member struct {
	Name      string
	Labels    label.Set
	Goals     Goals
	Rejection Rejection
	// Alone says why the pipeline cannot be in a group. Shape is then nil, Source empty, and StateKeys too.
	Alone string
	Shape *Shape
	// Source is equal for the pipelines that can be in one group. It is stored, so its spelling must not change.
	Source string
	// Topic is its MQTT topic filter, if it has one.
	Topic    string
	Literals []record.Literal
	// StepNames and StateKeys go by the places of its steps. A keyed step has the key that it has alone, and the others none.
	StepNames, StateKeys []string
	// Reads has those of lookups too. For MQTT, it is that of a like member.
	Reads []*Read
	// Writes are in the order of their steps.
	Writes []*Write
}

// Shape is what pipelines have in common that differ only in their names, labels, goals, literals,
// topic filters and destinations.
type Shape struct {
	// Spec has a record.MemberField at the start of every schema, and expressions that read their literals from the batch.
	// Its reads and writes are those of one member, and count their positions from after that field.
	// The state key of a keyed step leaves out its literals, and is the same for twins.
	Spec *Spec
	// Decoding is equal for shapes whose reads make the same records of the same input.
	Decoding string
}

// Signature is equal for steps of shapes that do the same to the same fields, given the same literals.
func (s *Step) Signature() string { return s.signature }

// Slots returns the range of a member's literals that a step of its shape reads.
func (s *Step) Slots() (first, end int) { return s.firstSlot, s.endSlot }

// shaping is the state of a parser that makes the Spec of a Shape.
type shaping struct {
	// slots counts the literals so far.
	slots int
}

// operation gives a draft its Output, and returns what it does.
func (p *parser) operation(d *draft) Operation {
	if p.drafts = append(p.drafts, d); p.shaping == nil {
		return d.kind.parse(p, d)
	}
	input := d.Input
	if d.body.Key == "write" {
		d.Input = input[1:]
	}
	d.firstSlot = p.shaping.slots
	operation := d.kind.parse(p, d)
	d.Input, d.endSlot = input, p.shaping.slots

	var does string
	switch operation := operation.(type) {
	case *Read:
		d.Output = slices.Insert(d.Output, 0, record.MemberField())
		does = fmt.Sprint(operation.decoding(), operation.Time, operation.Lateness)
	case *Write:
		does = operation.encoding()
	default:
		does = string(d.body.AppendShape(nil))
	}
	d.signature = digest.Of(operation.Kind(), does, spellFields(d.Input), spellFields(d.Output), fmt.Sprint(d.Endless))
	return operation
}

// withMember returns the positions that a step starts with, of those fields of its input that it keeps or has as keys.
func withMember(input record.Schema) []int {
	if input.HasMember() {
		return []int{0}
	}
	return nil
}

// open has the expression that was compiled from n, if any, take its literals from each row's member.
func (p *parser) open(n *yaml.Node, compiled *expression.Expression) {
	if p.shaping != nil && compiled != nil && !compiled.CallsCode() && n.Parameters == nil {
		n.Parameters = compiled.Open(p.shaping.slots)
		p.shaping.slots = n.Parameters.End()
	}
}

func (r *Read) decoding() string {
	parts := []string{fmt.Sprintf("%s %#v", r.Format, r.Spelling.comparable())}
	for _, field := range r.Fields {
		parts = append(parts, field.spelling())
	}
	if broker := r.Broker(); broker != nil {
		parts = append(parts, fmt.Sprintf("%q", broker.Metadata))
	}
	return digest.Of(parts...)
}

// comparable has the name of the encoding where s has its tables.
func (s Spelling) comparable() Spelling {
	if s.Encoding != nil {
		s.Pattern, s.Encoding = fmt.Sprint(s.Pattern, yaml.Gap, s.Encoding), nil
	}
	return s
}

// encoding spells all that it takes to turn rows into what the place is given, but for where that is.
func (w *Write) encoding() string {
	var spelled strings.Builder
	if spelled.WriteString(string(w.Format)); w.Format != JSON {
		fmt.Fprint(&spelled, w.Spelling)
	}
	if connector, is := w.Connector.(encoder); is {
		spelled.WriteString(" " + connector.encoding())
	} else if !w.IsLocal() {
		fmt.Fprintf(&spelled, " %T", w.Connector)
	}
	return spelled.String()
}
