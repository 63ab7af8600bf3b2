package step

import (
	"math/bits"

	"github.com/tsalps/tsalps/pipeline"
)

// stateMachine is the step "states".
type stateMachine struct {
	*pipeline.States
	conditions
	step *pipeline.Step
	// exits has, for each state, a bit for each transition that leaves it, and timeouts the one that time takes, or nil.
	exits    []uint64
	timeouts []*pipeline.Transition
}

func newStateMachine(step *pipeline.Step, states *pipeline.States) *stateMachine {
	c := &stateMachine{
		States: states, conditions: conditions{fields: states.Fields}, step: step, exits: make([]uint64, len(states.Names)),
	}
	for bit, transition := range c.Transitions {
		c.tests = append(c.tests, test{transition.When, true})
		for _, state := range transition.From {
			c.exits[state] |= 1 << bit
		}
	}
	for state := range c.Names {
		c.timeouts = append(c.timeouts, c.Timeout(state))
	}
	return c
}

func (c *stateMachine) needs(step *pipeline.Step, output Needs, saved bool) []Needs {
	return c.needsPassingOn(step, &c.Ordering, output, saved)
}

func (c *stateMachine) keyed(step *pipeline.Step) *Keyed {
	return newOrdered(step, &c.Ordering, c.types(step), c)
}

func (c *stateMachine) Run(visit *Visit) {
	out := newOutbox(visit, c.step.Output)
	drive(&walker{stateMachine: c, out: out}, out)
}

// walker takes one key after another through a stateMachine.
type walker struct {
	*stateMachine
	out *outbox
	// begun is set from a key's first record on.
	begun bool
	state int
	since int64
	last  lastRecord
}

func (w *walker) load(state packed) {
	if w.begun = len(state) > 0; w.begun {
		w.state, w.since = state.number(), state.word()
		w.last = lastRecord{noRecord, state}
	}
}

func (w *walker) save(state *packed) {
	state.addNumber(w.state)
	if state.addWord(w.since); w.timeouts[w.state] != nil {
		w.last.addTo(state, w.out.Visit)
	}
}

func (w *walker) wake() int64 {
	if timeout := w.timeouts[w.state]; w.begun && timeout != nil {
		return Shift(w.since, timeout.After)
	}
	return Never
}

func (w *walker) fire() { w.follow(w.timeouts[w.state], w.wake(), noRecord) }

func (w *walker) take(row int) {
	now := w.out.Records.Times[row]
	if w.last.row = row; !w.begun {
		w.begun, w.state, w.since = true, 0, now
	}
	if open := w.out.met(row) & w.exits[w.state]; open != 0 {
		w.follow(&w.Transitions[bits.TrailingZeros64(open)], now, row)
	}
}

func (w *walker) follow(transition *pipeline.Transition, now int64, cause int) {
	w.write(w.Names[transition.To], now, cause)
	w.state, w.since = transition.To, now
}

// expire says nothing of a key that rests where it would start again.
func (w *walker) expire(now int64) {
	if w.state != 0 || w.timeouts[0] != nil {
		w.last = blankRecord(len(w.Fields))
		w.write(expired, now, noRecord)
	}
}

func (w *walker) write(to string, now int64, cause int) {
	values := &w.out.values
	w.last.addTo(values, w.out.Visit)
	values.addString(w.Names[w.state])
	values.addString(to)
	values.addTime(w.since)
	values.addTime(now)
	w.out.end(now, cause)
}
