package dataplane

import (
	"slices"
	"time"

	"github.com/tsalps/tsalps/statemgr"
)

const (
	// After a barrier that sifted the disk for some keys, records flow siftRest times as long, up to longestSiftRest.
	// The next one then reads no more and finds more, so sifting cannot crowd out the records.
	siftRest        = 4
	longestSiftRest = 15 * time.Second
)

// newTenant returns the task's place in the budget. Its mail needs no credit, and no round holds it back.
func (t *task) newTenant() *statemgr.Tenant {
	return t.part.memory.NewTenant(func() { t.receive(&mail{label: label{Kind: kindNudge}}) })
}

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

// restAfter puts off a stage's next turn, if its tasks have just spent so long sifting the disk. Only
// totals can sit out a barrier: those that follow the others count on them to have reached the frontier.
func (c *coordinator) restAfter(stage *progress, sifted time.Duration) {
	if sifted == 0 {
		return
	}
	rest := min(siftRest*sifted, longestSiftRest)
	for _, source := range stage.feeds {
		// A ration for a short turn would leave the source waiting all through the rest.
		if source.ration != nil {
			source.ration.target = max(source.ration.target, rest)
		}
	}
	switch until := time.Now().Add(rest); {
	case stage.nextEmit.IsZero() && until.After(c.restUntil):
		c.restUntil = until
	case !stage.nextEmit.IsZero() && until.After(stage.nextEmit):
		stage.nextEmit, c.putOff = until, until
	}
}

// awaitTurn has the checkpoint after this one wait for a turn of totals that was put off, unless other output
// needs it. Each one before then would have nothing to publish, and would list all the unwritten keys once more.
func (c *coordinator) awaitTurn() {
	const oneAndRejects = 2
	if c.members == nil && len(c.sinks) == oneAndRejects && c.putOff.After(c.nextCommit) {
		c.nextCommit = c.putOff
	}
}

// rested returns when a barrier may come that is due at some time.
func (c *coordinator) rested(due time.Time) time.Time {
	if due.Before(c.restUntil) && slices.ContainsFunc(c.sources, func(s *source) bool { return !s.stopped.Load() }) {
		return c.restUntil
	}
	return due
}
