package pipeline

import (
	"fmt"
	"slices"
	"time"

	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

// States is a state machine for each key, which writes a row for each transition. Its Output
// is the fields of By, those of Fields, and then from_state, to_state, state_since and state_at.
type States struct {
	Ordering
	// Fields holds the positions in the Input of all but the keys.
	Fields []int
	// Names has that of each state. A key starts in the first.
	Names       []string
	Transitions []Transition
}

// Transition leads from any of some states to one, at a record that meets When or, if that is nil, After so long in the state.
type Transition struct {
	From  []int
	To    int
	When  *expression.Expression
	After time.Duration
}

// Kind implements Operation.
func (*States) Kind() string { return "states" }

// Timeout returns the transition that leaves a state when no record does, or nil.
func (s *States) Timeout(state int) (soonest *Transition) {
	for i, t := range s.Transitions {
		if t.When == nil && slices.Contains(t.From, state) && (soonest == nil || t.After < soonest.After) {
			soonest = &s.Transitions[i]
		}
	}
	return soonest
}

func (s *States) traits(step *Step) []trait {
	transitions := fmt.Appendf(nil, "%q", s.Names)
	for _, t := range s.Transitions {
		transitions = fmt.Appendln(transitions, t.From, t.To, t.When == nil)
	}
	return s.traitsWith(step,
		trait{"input's fields", spellFields(pick(step.Input, s.Fields))}, trait{"transitions", string(transitions)})
}

func (s *States) settings(*Step) (conditions []string) {
	for _, t := range s.Transitions {
		conditions = append(conditions, fmt.Sprint(t.When))
	}
	return conditions
}

func (p *parser) states(d *draft) *States {
	timed := slices.ContainsFunc(p.List(d.body.Get("transitions")), func(n *yaml.Node) bool { return n.Get("after") != nil })
	s := &States{Ordering: p.ordering(d, timed, "start", "transitions"), Names: []string{p.Text(p.Require(d.body, "start"))}}
	items := p.conditionList(d, "transitions")
	for _, item := range items {
		p.Keys(item, "key", "from", "to", "when", "after")
		if name := p.Text(p.Require(item, "to")); !slices.Contains(s.Names, name) {
			s.Names = append(s.Names, name)
		}
	}
	for _, item := range items {
		s.Transitions = append(s.Transitions, p.transition(d, s, item))
	}
	if p.Err == nil && s.TTL == 0 {
		p.checkRests(d, s)
	}
	s.Fields = d.passOn(s.By)
	p.addOwn(d, record.String, "from_state", "to_state")
	p.addOwn(d, record.Time, "state_since", "state_at")
	return s
}

func (p *parser) transition(d *draft, s *States, item *yaml.Node) Transition {
	from, when, after := item.Get("from"), item.Get("when"), item.Get("after")
	t := Transition{To: slices.Index(s.Names, p.Text(item.Get("to"))), After: p.Period(after, 0)}
	if (when == nil) == (after == nil) {
		p.Fail(item, `a transition has either "when", with a condition, or "after", with a time`)
	} else if when != nil {
		t.When = p.condition(when, d.Input)
	}
	p.addWait(d, &s.Ordering, t.After, "after")
	for _, name := range p.List(from) {
		// A state that is neither the start nor any transition's end is a typing error.
		t.From = append(t.From, slices.Index(s.Names, p.Word(name, "state", s.Names...)))
	}
	for state := range s.Names {
		if from == nil && state != t.To {
			t.From = append(t.From, state)
		}
	}
	if len(t.From) == 0 {
		p.Fail(item, `this transition leaves no state; name one in "from"`)
	}
	return t
}

// checkRests refuses timeouts that lead round in a circle.
func (p *parser) checkRests(d *draft, s *States) {
	for state := range s.Names {
		for hops := 0; s.Timeout(state) != nil; hops++ {
			if state = s.Timeout(state).To; hops > len(s.Names) {
				p.Fail(d.body.Get("transitions"), `time alone leads from %q back to it, so a key that is gone would write rows for ever; `+
					`add a "ttl", such as 1d`, s.Names[state])
				return
			}
		}
	}
}
