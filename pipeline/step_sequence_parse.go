package pipeline

import (
	"go/token"
	"slices"

	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

// These bound the partial matches of one key. Each record of the key is shown to all of them.
const defaultPartialMatches, maxPartialMatches = 100, 10_000

// sequenceDraft is a sequence while it is being checked.
type sequenceDraft struct {
	*Sequence
	*parser
	input record.Schema
	// names holds those of the steps, and offered says where each column of the Scope after the Input comes from.
	names   []string
	offered []Capture
}

func (p *parser) sequence(d *draft) *Sequence {
	s := &Sequence{
		Within: p.Period(d.body.Get("within"), 0), Overlap: p.Boolean(d.body.Get("overlap")), Scope: slices.Clone(d.Input),
		Limit: int(p.Integer(d.body.Get("limit"), defaultPartialMatches, 1, maxPartialMatches)),
	}
	s.Ordering = p.ordering(d, s.Within > 0, "steps", "within", "contiguity", "overlap", "limit", "compute")
	p.addWait(d, &s.Ordering, s.Within, "within")
	draft, items := &sequenceDraft{Sequence: s, parser: p, input: d.Input}, p.conditionList(d, "steps")
	strict := p.strict(d.body, false)
	for _, item := range items {
		draft.addStep(item, strict)
	}
	if p.Err == nil {
		draft.checkEnds(items)
	}
	d.Output = pick(d.Input, s.By)
	p.addOwn(d, record.Time, "match_start", "match_end")
	for _, e := range p.namedValues(d.body.Get("compute"), "{peak: spike.pressure}") {
		if value := draft.result(e.Value); value != nil {
			s.Compute = append(s.Compute, value)
			p.add(d, e.Key, record.Field{Name: e.Key.Text, Type: value.Type()})
		}
	}
	return s
}

func (p *parser) strict(parent *yaml.Node, fallback bool) bool {
	if n := parent.Get("contiguity"); n != nil {
		return p.Word(n, "contiguity", "relaxed", "strict") == "strict"
	}
	return fallback
}

// repetition reads how many records a step takes.
func (p *parser) repetition(n *yaml.Node) (least, most int) {
	if n == nil || n.Shape == yaml.Scalar {
		exactly := int(p.Integer(n, 1, 1, AnyTimes))
		return exactly, exactly
	}
	p.Keys(n, "key", "min", "max")
	least, most = int(p.Integer(n.Get("min"), 1, 0, AnyTimes)), int(p.Integer(n.Get("max"), AnyTimes, 1, AnyTimes))
	if least > most {
		p.Fail(n, `"min" is %d, which is more than the "max" of %d`, least, most)
	}
	return least, most
}

func (s *sequenceDraft) addStep(item *yaml.Node, strict bool) {
	s.Keys(item, "key", "name", "when", "times", "optional", "absent", "contiguity")
	step := SequenceStep{Name: s.Text(item.Get("name")), Strict: s.strict(item, strict), Absent: s.Boolean(item.Get("absent"))}
	if step.Least, step.Most = s.repetition(item.Get("times")); s.Boolean(item.Get("optional")) {
		if step.Least > 1 {
			s.Fail(item.Get("optional"), `an optional step has no least number of records; write times: {max: %d}`, step.Least)
		}
		step.Least = 0
	}
	if step.Absent && (item.Get("times") != nil || item.Get("optional") != nil || item.Get("contiguity") != nil) {
		s.Fail(item, `an absent step takes no record, so it has no "times", "optional" or "contiguity"`)
	}
	if step.Name != "" && !step.Absent {
		s.offer(item.Get("name"), step.Name)
	}
	when := s.Require(item, "when")
	if step.When = s.compile(when); step.When != nil && slices.ContainsFunc(step.When.Fields(), s.isEarlier) {
		step.Refers = true
		s.keep(step.When)
	} else {
		step.When = s.expression(when, s.input)
	}
	s.truth(when, step.When)
	s.Steps = append(s.Steps, step)
}

// offer puts what the next step takes in the Scope.
func (s *sequenceDraft) offer(at *yaml.Node, name string) {
	switch {
	case !token.IsIdentifier(name) && !token.IsKeyword(name):
		s.Fail(at, "expressions refer to a step by its name, so that must be a word of letters, digits and _, not %q", name)
	case slices.Contains(s.names, name):
		s.Fail(at, "an earlier step is also named %q", name)
	case s.input.Index(name) >= 0:
		s.Fail(at, "a field is also named %q; give the step another name", name)
	}
	s.names = append(s.names, name)
	add := func(field int, as record.Field) {
		s.offered, s.Scope = append(s.offered, Capture{len(s.Scope), len(s.Steps), field}), append(s.Scope, as)
	}
	for column, field := range s.input {
		add(column, record.Field{Name: expression.FieldOf(name, field.Name), Type: field.Type})
	}
	add(-1, record.Field{Name: expression.CountOf(name), Type: record.Int})
}

func (s *sequenceDraft) isEarlier(column int) bool { return column >= len(s.input) }

// compile returns nil after an error.
func (s *sequenceDraft) compile(n *yaml.Node) *expression.Expression {
	source := s.expressionText(n)
	if s.Err != nil {
		return nil
	}
	compiled, err := expression.CompileWithEarlier(source, s.Scope, s.names, s.calls)
	s.accept(n, compiled, err)
	return compiled
}

// keep has partial matches hold, and records bring, what an expression uses.
func (s *sequenceDraft) keep(e *expression.Expression) {
	for _, column := range e.Fields() {
		if s.isEarlier(column) {
			capture := s.offered[column-len(s.input)]
			if column = capture.Field; !slices.Contains(s.Captures, capture) {
				s.Captures = append(s.Captures, capture)
			}
		}
		if column >= 0 && !slices.Contains(s.Fields, column) && !slices.Contains(s.By, column) {
			s.Fields = append(s.Fields, column)
		}
	}
}

func (s *sequenceDraft) result(n *yaml.Node) *expression.Expression {
	value := s.compile(n)
	if value == nil {
		return nil
	}
	if fields := value.Fields(); len(fields) > 0 && !s.isEarlier(fields[0]) {
		s.Fail(n, `a match has several records; give a step a "name", and write NAME.%s`, s.input[fields[0]].Name)
	}
	s.keep(value)
	return value
}

func (s *sequenceDraft) checkEnds(items []*yaml.Node) {
	first := slices.IndexFunc(s.Steps, func(step SequenceStep) bool { return step.Least > 0 })
	if first >= 0 && s.Steps[first].Absent {
		s.Fail(items[first], "a match starts with a record, so put a step that must take one before this absent one; "+
			"for a key with no records at all, use a silence step")
		return
	}
	switch last := s.Last(); {
	case s.Steps[last].Least == 0:
		s.Fail(items[last], "the last step that takes records cannot be optional, since a match would not wait for it")
	case last < len(s.Steps)-1 && s.Within == 0:
		s.Fail(items[last+1], `say how long this step has to stay absent, with a "within" beside "steps"`)
	case last == len(s.Steps)-1 && s.Steps[last].Least < s.Steps[last].Most:
		s.Fail(items[last].Get("times"), "a match is written as soon as it is whole, so the last step takes a fixed number; "+
			"write times: %d, or add a step that ends the run", s.Steps[last].Least)
	}
}
