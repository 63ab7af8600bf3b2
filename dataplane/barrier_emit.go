package dataplane

import (
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/step"
)

func (s *stage) listens() bool { return s.keyed != nil && s.keyed.Listens }

// hear passes what the tasks of a source have noted to the steps that listen to it.
func (c *coordinator) hear(from *source, noted step.Activity, now time.Time) {
	for _, stage := range c.progress {
		if stage.listens() && slices.Contains(stage.feeds, from) {
			stage.Pulse.Hear(&stage.keyed.Schedule, noted, now)
		}
	}
}

// turn returns what a keyed stage is to write at a barrier, with what it has to know of its sources, or nil.
func (c *coordinator) turn(p *progress, b *barrier) *emission {
	move := p.due(b)
	if move != nil && p.listens() {
		move.Heard = p.Pulse.Tell(&p.keyed.Schedule, move.From, move.To, b.due)
	}
	if move != nil && c.members != nil {
		c.members.turn(p, b, move)
	}
	return move
}

// emitFirst gives a step that rewrites its state its turn ahead of a cut, and returns what there is to save after it.
func (c *coordinator) emitFirst(last *phase) (receipt, error) {
	turn := phase{Stage: last.Stage, Emit: last.Emit}
	last.Emit = nil
	return c.pass(turn)
}
