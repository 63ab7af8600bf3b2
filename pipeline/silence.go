package pipeline

import (
	"strconv"
	"time"

	"github.com/tsalps/tsalps/pipeline/record"
)

// LeastSilence is the shortest silence that a step can watch for.
const LeastSilence = 100 * time.Millisecond

// Silence writes a row for each key that has had no record for some time while its source had others,
// and one for the source when that has had none. Its Output is the fields of By, then silence, silence_since and silence_at.
type Silence struct {
	Ordering
	For time.Duration
	// Ends asks for a row at the end of each silence too.
	Ends bool
}

// Kind implements Operation.
func (*Silence) Kind() string { return "silence" }

func (s *Silence) traits(step *Step) []trait {
	return s.traitsWith(step, trait{`"for"`, s.For.String()}, trait{`"ends"`, strconv.FormatBool(s.Ends)})
}

func (p *parser) silence(d *draft) *Silence {
	s := &Silence{Ordering: p.ordering(d, true, "for", "ends"), Ends: p.boolean(d.body.get("ends"))}
	if s.For = p.period(p.require(d.body, "for"), 0); s.For < LeastSilence {
		p.fail(d.body.get("for"), `"for" must be %s or more`, LeastSilence)
	}
	if d.shuffled != nil {
		p.fail(d.node, "a silence step compares each key with its source, so it has to come before %q", d.shuffled.Name)
	}
	if s.TTL > 0 && len(p.list(d.body.get("by"))) == 0 {
		p.fail(d.body.get("ttl"), `this step has no "by", so it has no keys to forget; remove "ttl"`)
	}
	p.checkOutlives(d, s.TTL, s.For, "for")
	d.Output = pick(d.Input, s.By)
	p.addOwn(d, record.String, "silence")
	p.addOwn(d, record.Time, "silence_since", "silence_at")
	return s
}
