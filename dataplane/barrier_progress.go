package dataplane

import (
	"time"

	"github.com/tsalps/tsalps/dataplane/checkpoint"
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
)

// moveRows is about how much state one barrier moves, which bounds how long a task is kept from its records.
const moveRows = 16 << 10

// progress is how far barriers have brought a stage.
type progress struct {
	*stage
	feeds []*source
	checkpoint.KeyedState
	// nextEmit is zero unless the stage writes the rows that changed.
	nextEmit time.Time
	// emitted says that rows were written since the last checkpoint.
	emitted bool
	// emptied says that all the state was written, and that no checkpoint has dropped it yet.
	emptied bool
	// held and journalled are the rows of state at the last barrier, and crowded says that a journal was nearly too long.
	held, journalled int
	crowded          bool
	// moved is how many shards have reached their owners in the seating in force.
	moved int
}

func newProgress(stage *stage) *progress {
	return &progress{stage: stage, KeyedState: checkpoint.KeyedState{ClosedUntil: record.NoTime}}
}

// begin is called once the state is restored and the sources are open, before they are read.
func (p *progress) begin(now time.Time) {
	p.feeds, p.moved = p.sources(), statemgr.Shards
	for _, source := range p.feeds {
		// An edit may have given a stage that had ended more to read.
		p.Ended = p.Ended && source.ended.Load()
	}
	if p.keyed == nil || p.Ended {
		return
	}
	if p.keyed.Trigger == step.ByInterval {
		p.nextEmit = now.Add(p.keyed.Interval)
	}
	for _, source := range p.feeds {
		if source.stirs = source.stirs || p.keyed.Eager; p.keyed.Trigger == step.ByPosition {
			// A source that an edit has added comes after all that has been counted.
			source.numbering.skipTo(p.ClosedUntil)
		}
	}
}

// advance returns the shards that are to move next.
func (p *progress) advance() statemgr.Range {
	count := statemgr.Shards
	if p.keyed != nil {
		together := p.keyed.Form.TableShards()
		count = max(statemgr.Shards*moveRows/max(p.held, 1)/together, 1) * together
	}
	move := statemgr.Range{From: p.moved, To: min(p.moved+count, statemgr.Shards)}
	p.moved = move.To
	return move
}

// due returns what a keyed stage is to write at a barrier, or nil.
func (p *progress) due(b *barrier) *emission {
	if p.Ended {
		return nil
	}
	p.Ended = b.endsAll(p.feeds)
	move := &emission{From: p.ClosedUntil, To: p.ClosedUntil, Due: b.due}
	if frontier, follows := b.frontiers[p.stage]; follows {
		move.To = max(move.From, frontier)
	}
	switch changes := p.keyed.Trigger == step.ByInterval; {
	case changes && p.Ended:
		p.nextEmit, p.emitted = time.Time{}, true
	case p.Ended:
		p.emptied, move.To = true, statemgr.End
	case changes && !b.due.Before(p.nextEmit):
		p.nextEmit, p.emitted = following(p.nextEmit, p.keyed.Interval, b.due), true
	case move.To > move.From || p.keyed.Eager:
		// An eager step has a turn at every barrier, so all that a checkpoint holds of it has had one.
		p.ClosedUntil = move.To
	default:
		return nil
	}
	return move
}

// recap returns the turn that makes a stage forget what its checkpoint has brought back though it was written, or nil.
func (p *progress) recap() *emission {
	if p.keyed.Trigger != step.ByWatermark && p.keyed.Trigger != step.ByPosition {
		return nil
	}
	return &emission{From: p.ClosedUntil, To: p.ClosedUntil}
}

// saving returns whether a checkpoint has to save any of a keyed stage's state, and which shards whole.
func (p *progress) saving(settled receipt) (save bool, whole statemgr.Range) {
	emitted, emptied := p.emitted, p.emptied
	p.emitted, p.emptied = false, false
	switch {
	case emptied:
		return true, statemgr.AllShards()
	case settled.Journalled > 0 || settled.Overflowed:
		return true, p.Ledger.Choose(max(settled.Held, p.held), settled.Journalled, settled.Overflowed)
	case emitted:
		// Nothing has changed, so nothing is left unwritten.
		p.Ledger.Latest = 0
	}
	return false, statemgr.Range{}
}
