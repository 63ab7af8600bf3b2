package dataplane

import (
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/member"
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/statemgr"
	"github.com/tsalps/tsalps/transport"
)

// barrier is one walk through a job's stages.
//
// It enters a stage once every stage that feeds it has passed it, so in each
// mailbox it lies behind all that was sent before it. Records overtake it freely,
// unless it cuts a checkpoint. What it does in each stage is fixed before it
// starts, since only what had been read by then is sure to lie ahead of it.
type barrier struct {
	due time.Time
	// frontiers has how far each stage can go that follows the watermark or the position in the input.
	frontiers map[*stage]int64
	ended     map[*source]bool
	// seal has the sinks end a stretch of output, and cut makes that a checkpoint. After the final one nothing is read.
	seal, cut, final bool
	// tick keeps the counts fresh where checkpoints are sparse.
	tick bool
	// stall is the longest that a task was kept from its records by the cut, and work the processor time of all their cuts.
	stall, work time.Duration
	// move has some state go to its new owners.
	move bool
	// whole is filled in on the way, with the shards of each stage that saves state.
	whole map[int]statemgr.Range

	// In a group, ticks has how far the clocks can go, lifts the members that are to leave, and absorbed the group that has joined.
	ticks    []member.Tick
	lifts    []*lift
	absorbed transport.Job
}

// survey returns a barrier that only has the rows written that are due.
func (c *coordinator) survey(now time.Time) *barrier {
	b := &barrier{due: now, frontiers: map[*stage]int64{}, ended: map[*source]bool{}, whole: map[int]statemgr.Range{}}
	// Each clock is read once, so that a window sees the same as the windows that feed it.
	watermarks := map[*clock]int64{}
	for _, stage := range c.stages {
		if stage.clock != nil {
			if _, read := watermarks[stage.clock]; !read {
				watermarks[stage.clock] = stage.clock.watermark()
			}
			b.frontiers[stage] = stage.frontier(watermarks[stage.clock])
		}
	}
	b.ticks = c.members.ticks()
	// A source ends before its clock lets go of it, so this order never closes a window that its last rows are due in.
	for _, source := range c.sources {
		b.ended[source] = source.ended.Load()
	}
	for _, stage := range c.progress {
		if stage.keyed != nil && stage.keyed.Trigger == step.ByPosition {
			b.frontiers[stage.stage] = numberedUntil(stage.feeds, b.ended)
		}
	}
	return b
}

// plan returns the next barrier, with all that it is time for.
func (c *coordinator) plan(now time.Time) *barrier {
	stopped := !slices.ContainsFunc(c.sources, func(s *source) bool { return !s.stopped.Load() })
	b := c.survey(now)
	b.final = stopped && !c.lingers(b)
	c.lastBarrier, c.nextLook = now, time.Time{}
	c.schedule(b)
	b.seal, b.move = b.seal || b.final, !c.nextMove.IsZero() && !now.Before(c.nextMove)
	b.cut = b.seal && c.store != nil
	b.lifts = c.liftable(b)
	return b
}

func (b *barrier) endsAll(sources []*source) bool {
	return !slices.ContainsFunc(sources, func(s *source) bool { return !b.ended[s] })
}

// finished reports whether all the input has been read.
func (b *barrier) finished() bool {
	for _, ended := range b.ended {
		if !ended {
			return false
		}
	}
	return true
}

func (c *coordinator) walk(b *barrier) error {
	for _, source := range c.sources {
		if source.ration.refill(); b.cut {
			source.cut(len(b.lifts) > 0)
		} else {
			source.mark(b)
		}
	}
	return c.traverse(b)
}

// traverse takes a barrier through the stages, once the sources have dealt all that is to lie ahead of it.
func (c *coordinator) traverse(b *barrier) error {
	c.flush()
	for _, stage := range c.progress {
		last := phase{Stage: stage.index, Tick: b.tick, Seal: b.seal, Cut: b.cut, Final: b.final, Finished: b.finished()}
		var move statemgr.Range
		if b.move {
			move = stage.advance()
		}
		if stage.keyed != nil {
			if err := c.prepareKeyed(stage, b, move, &last); err != nil {
				return err
			}
		}
		if stage.cast != nil {
			if err := c.conduct(stage, b, move.From < move.To); err != nil {
				return err
			}
		}
		if len(b.lifts) > 0 && stage.stage == c.group.sink {
			last.errand = func(*task) { c.members.detach(b.lifts) }
		}
		said, err := c.pass(last)
		if err != nil {
			return err
		}
		stage.held, c.read = said.Held, c.read+said.Read
		stage.journalled, stage.crowded = said.Journalled, said.Crowded
		b.stall, b.work = max(b.stall, said.Stall), b.work+said.Work
		c.meter.read.Add(said.Afar)
		c.noteTurn(stage, said.InCode)
		c.hear(stage.source, said.Activity, b.due)
	}
	if b.cut {
		c.round++
		c.awaitTurn()
	}
	return nil
}

// prepareKeyed brings a keyed stage's state to its holders, and fills in what its last phase is to write and save.
func (c *coordinator) prepareKeyed(stage *progress, b *barrier, move statemgr.Range, last *phase) error {
	settled, err := c.settleStage(stage.index, move)
	if err != nil {
		return err
	}
	if last.Emit = c.turn(stage, b); !b.cut {
		return nil
	}
	if last.Emit != nil && stage.keyed.Rewrites {
		if settled, err = c.emitFirst(last); err != nil {
			return err
		}
		c.noteTurn(stage, settled.InCode)
	}
	if last.Save, last.Whole = stage.saving(settled); last.Save {
		b.whole[stage.index] = last.Whole
	}
	return nil
}

// pass takes a phase to the workers that have tasks of its stage. The lead always hears of it, to follow the holding.
func (c *coordinator) pass(ordered phase) (receipt, error) {
	workers := map[string]transport.Worker{c.worker: c.roster.Workers[c.worker]}
	for _, seat := range c.roster.Stages[ordered.Stage].Everyone() {
		workers[seat.Worker] = c.roster.Workers[seat.Worker]
	}
	if c.group != nil && ordered.Emit != nil {
		// A worker has to know the time of the clocks before it is given state.
		workers = c.roster.Workers
	}
	receipts, err := passOrder().toAll(c.running, c.part, workers, ordered)
	var total receipt
	for _, receipt := range receipts {
		total.add(receipt)
	}
	if c.restAfter(c.progress[ordered.Stage], total.Sifted); c.members != nil && !ordered.Settle {
		c.enter(&ordered, &total)
	}
	return total, err
}
