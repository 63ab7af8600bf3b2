package pipeline

import (
	"fmt"
	"strconv"
	"time"

	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/record"
)

// Alert writes one row for each episode in which a condition holds. Its Output is
// the fields of By, those of Fields, and then alert, alert_since and alert_at.
type Alert struct {
	Ordering
	// Fields holds the positions in the Input of all but the keys.
	Fields []int
	// When has to stay true for For. The episode then lasts until a record meets Until or, if that is nil, makes When false.
	When, Until *expression.Expression
	For         time.Duration
	// Ends asks for a row at the end of each episode too.
	Ends bool
}

// Kind implements Operation.
func (*Alert) Kind() string { return "alert" }

func (a *Alert) traits(step *Step) []trait {
	return a.traitsWith(step, trait{"input's fields", spellFields(pick(step.Input, a.Fields))})
}

func (a *Alert) settings(*Step) []string {
	return []string{fmt.Sprint(a.When), fmt.Sprint(a.Until), strconv.FormatBool(a.Ends)}
}

func (p *parser) alert(d *draft) *Alert {
	a := &Alert{For: p.Duration(d.body.Get("for")), Ends: p.Boolean(d.body.Get("ends"))}
	a.Ordering = p.ordering(d, a.For > 0, "when", "for", "until", "ends")
	a.When, a.Fields = p.condition(p.Require(d.body, "when"), d.Input), d.passOn(a.By)
	if until := d.body.Get("until"); until != nil {
		a.Until = p.condition(until, d.Input)
	}
	p.addWait(d, &a.Ordering, a.For, "for")
	p.addOwn(d, record.String, "alert")
	p.addOwn(d, record.Time, "alert_since", "alert_at")
	return a
}
