package step

import "github.com/tsalps/tsalps/pipeline"

// What a record can mean to an alert. These are the bits of its tests.
const (
	holds uint64 = 1 << iota
	fails
	clears
)

// alerting is a step that writes a row for each episode. A key has state only while its condition holds or its alert stands.
type alerting struct {
	*pipeline.Alert
	conditions
	step *pipeline.Step
}

func newAlerting(step *pipeline.Step, alert *pipeline.Alert) *alerting {
	clearing := test{alert.When, false}
	if alert.Until != nil {
		clearing = test{alert.Until, true}
	}
	return &alerting{alert, conditions{[]test{{alert.When, true}, {alert.When, false}, clearing}, alert.Fields}, step}
}

func (a *alerting) needs(step *pipeline.Step, output Needs, saved bool) []Needs {
	return a.needsPassingOn(step, &a.Ordering, output, saved)
}

func (a *alerting) keyed(step *pipeline.Step) *Keyed {
	return newOrdered(step, &a.Ordering, a.types(step), a)
}

func (a *alerting) Run(visit *Visit) {
	out := newOutbox(visit, a.step.Output)
	drive(&episode{Alert: a.Alert, out: out}, out)
}

// The phases of an episode.
const (
	calm = iota
	holding
	raised
)

// episode is the machine of an alert.
type episode struct {
	*pipeline.Alert
	out   *outbox
	phase int
	since int64
	last  lastRecord
}

func (e *episode) load(state packed) {
	if e.phase = calm; len(state) > 0 {
		e.phase, e.since = state.number(), state.word()
		e.last = lastRecord{noRecord, state}
	}
}

func (e *episode) save(state *packed) {
	if e.phase == calm {
		return
	}
	state.addNumber(e.phase)
	if state.addWord(e.since); e.phase == holding {
		e.last.addTo(state, e.out.Visit)
	}
}

func (e *episode) wake() int64 {
	if e.phase == holding {
		return Shift(e.since, e.For)
	}
	return Never
}

func (e *episode) fire() {
	e.write("raised", e.wake(), noRecord)
	e.phase = raised
}

func (e *episode) take(row int) {
	switch met, now := e.out.met(row), e.out.Records.Times[row]; {
	case met&holds != 0:
		if e.last.row = row; e.phase != calm {
			return
		}
		if e.phase, e.since = holding, now; e.For == 0 {
			e.phase = raised
			e.write("raised", now, row)
		}
	case e.phase == holding && met&fails != 0:
		e.phase = calm
	case e.phase == raised && met&clears != 0:
		if e.phase, e.last.row = calm, row; e.Ends {
			e.write("cleared", now, row)
		}
	}
}

func (e *episode) expire(now int64) {
	if e.phase == raised && e.Ends {
		e.last = blankRecord(len(e.Fields))
		e.write(expired, now, noRecord)
	}
}

func (e *episode) write(event string, now int64, cause int) {
	values := &e.out.values
	e.last.addTo(values, e.out.Visit)
	values.addString(event)
	values.addTime(e.since)
	values.addTime(now)
	e.out.end(now, cause)
}
