package dataplane

import "github.com/tsalps/tsalps/statemgr"

// leaving is state that a compartment has yet to hand over.
type leaving struct {
	statemgr.Departure
	from *compartment
}

// sendLeaving hands over a portion, and reports whether more is left. Moving state needs
// no credit, so it is the barrier, by coming again, that keeps it from piling up in mailboxes.
func (t *task) sendLeaving() (more bool) {
	for len(t.leaving) > 0 {
		next := t.leaving[0]
		if next.from.handOver(next.Portion(t.arena)); !next.Done() {
			return true
		}
		t.leaving[0], t.leaving = nil, t.leaving[1:]
	}
	return false
}

// settleStage brings all of a keyed stage's state to its holders, after some shards have changed hands.
func (c *coordinator) settleStage(stage int, move statemgr.Range) (receipt, error) {
	settled, err := c.pass(phase{Stage: stage, Settle: true, Move: move})
	for err == nil && settled.Leaving {
		settled, err = c.pass(phase{Stage: stage, Settle: true, Again: true})
	}
	return settled, err
}
