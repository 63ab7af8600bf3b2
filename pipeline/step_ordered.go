package pipeline

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/tsalps/tsalps/pipeline/yaml"
)

// orderedFormat is the version of what ordered steps store.
const orderedFormat = "1"

// Ordering is part of each operation that takes the records of a key in order.
type Ordering struct {
	// By holds the positions of the keys in the Input, none of them a list.
	By []int
	// ByInput is set for the order of the input. Otherwise it is that of event time, and then of the input.
	ByInput bool
	// TTL is how long after its last record, in event time, a key is forgotten. It is 0 for never.
	TTL time.Duration
	// waits are the other durations of the operation.
	waits []time.Duration
}

// Durations spells all that the step's timers are set by. They are no traits: after an edit of them, the timers are set anew.
func (o *Ordering) Durations() string { return fmt.Sprint(o.TTL, o.waits) }

// durations is empty for a step that is not ordered.
func (s *Step) durations() string {
	if ordered, is := s.Operation.(interface{ Durations() string }); is {
		return ordered.Durations()
	}
	return ""
}

func (*Ordering) splitting() splitting { return neverSplits }

// traitsWith returns the traits of the ordering, and then those of its operation.
func (o *Ordering) traitsWith(step *Step, own ...trait) []trait {
	keys := trait{"keys", spellFields(pick(step.Input, o.By))}
	order := trait{`"order"`, strconv.FormatBool(o.ByInput)}
	return slices.Concat([]trait{{"stored format", orderedFormat}, keys, order}, own)
}

// ttlTraits has none for a step with no ttl, whose state key is older than that setting.
func ttlTraits(ttl time.Duration) []trait {
	if ttl == 0 {
		return nil
	}
	return []trait{{`"ttl"`, ttl.String()}}
}

// ordering checks the keys of an ordered step, which are its own and "by", "order" and "ttl".
// timed says that the step has timers, which need the order of time.
func (p *parser) ordering(d *draft, timed bool, own ...string) Ordering {
	p.Keys(d.body, "key", slices.Concat([]string{"by"}, own, []string{"order", "ttl"})...)
	o, order := Ordering{By: p.keyFields(d), TTL: p.Period(d.body.Get("ttl"), 0)}, d.body.Get("order")
	if timed = timed || o.TTL > 0; order != nil {
		o.ByInput = p.Word(order, "order", "time", "input") == "input"
	} else {
		// The two orders are then the same, and this one does not keep all records until the input ends.
		o.ByInput = !timed && !d.Endless && d.shuffled == nil && !namesTime(d.Step)
	}
	switch {
	case o.ByInput && timed:
		p.Fail(order, `this step waits for time to pass, so it takes records in the order of their time; remove "order"`)
	case o.ByInput && d.shuffled != nil:
		p.Fail(order, `the rows of %q have no order but that of their time; remove "order"`, d.shuffled.Name)
	case o.ByInput && d.Endless:
		d.timeless = d.Step
	case !o.ByInput:
		p.requireTime(d, d.node)
	}
	return o
}

// addWait notes one of an ordered step's durations, and refuses a ttl that would forget a key before that is over.
func (p *parser) addWait(d *draft, o *Ordering, wait time.Duration, key string) {
	if o.waits = append(o.waits, wait); o.TTL > 0 && o.TTL <= wait {
		p.Fail(d.body.Get("ttl"), `"ttl" must be longer than %q, or a key would be forgotten while the step waits`, key)
	}
}

// requireTime refuses a step that goes by event time, if its input has none.
func (p *parser) requireTime(d *draft, at *yaml.Node) {
	if d.timeless != nil {
		p.Fail(at, "this step goes by event time, which the rows of %q do not have; put it before that step, "+
			"or have that go by time", d.timeless.Name)
	}
}

// namesTime reports whether any source of a step names the field with its event time.
func namesTime(step *Step) bool {
	return slices.ContainsFunc(endsOf(step, func(step *Step) []*Step { return step.From }), func(source *Step) bool {
		read, reads := source.Operation.(*Read)
		return reads && read.Time >= 0
	})
}

func (o *Ordering) longestWait() time.Duration {
	return slices.Max(append([]time.Duration{0}, o.waits...))
}
