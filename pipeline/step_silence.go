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

func (s *Silence) traits(step *Step) []trait { return s.traitsWith(step) }

func (s *Silence) settings(*Step) []string { return []string{strconv.FormatBool(s.Ends)} }

// lagTraits is for a step that goes by the watermark after a silence, whose "for" says how far behind that it runs.
func (s *Step) lagTraits() []trait {
	aggregate, aggregates := s.Operation.(*Aggregate)
	if s.lag == 0 || !s.Endless || aggregates && !aggregate.Window.Timed() && aggregate.TTL == 0 {
		return nil
	}
	return []trait{{`wait for the silence step before it`, s.lag.String()}}
}

// outputLag returns the longest "for" of the silence steps up to this one.
func (s *Step) outputLag() time.Duration {
	if silence, is := s.Operation.(*Silence); is {
		return silence.For
	}
	return s.lag
}

func (p *parser) silence(d *draft) *Silence {
	s := &Silence{Ordering: p.ordering(d, true, "for", "ends"), Ends: p.Boolean(d.body.Get("ends"))}
	if s.For = p.Period(p.Require(d.body, "for"), 0); s.For < LeastSilence {
		p.Fail(d.body.Get("for"), `"for" must be %s or more`, LeastSilence)
	}
	if d.shuffled != nil {
		p.Fail(d.node, "a silence step compares each key with its source, so it has to come before %q", d.shuffled.Name)
	}
	if s.TTL > 0 && len(p.List(d.body.Get("by"))) == 0 {
		p.Fail(d.body.Get("ttl"), `this step has no "by", so it has no keys to forget; remove "ttl"`)
	}
	p.addWait(d, &s.Ordering, s.For, "for")
	d.Output = pick(d.Input, s.By)
	p.addOwn(d, record.String, "silence")
	p.addOwn(d, record.Time, "silence_since", "silence_at")
	return s
}
