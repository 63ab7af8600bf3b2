package dataplane

import (
	"time"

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
	aggregateState
	// nextEmit is zero unless the stage writes the rows that changed.
	nextEmit time.Time
	// emitted says that rows were written since the last checkpoint.
	emitted bool
	// emptied says that all the state was written, and that no checkpoint has dropped it yet.
	emptied bool
	// held is the rows of state at the last barrier.
	held int
	// moved is how many shards have reached their owners in the seating in force.
	moved int
}

func newProgress(stage *stage) *progress {
	return &progress{stage: stage, aggregateState: aggregateState{ClosedUntil: record.NoTime}}
}

// begin is called once the sources are open and the state is restored.
func (p *progress) begin(now time.Time) {
	p.feeds, p.moved = p.sources(), statemgr.Shards
	for _, source := range p.feeds {
		// An edit may have given a stage that had ended more to read.
		p.Ended = p.Ended && source.ended.Load()
	}
	if p.aggregation != nil && p.aggregation.EmitsChanges() && !p.Ended {
		p.nextEmit = now.Add(p.aggregation.Emit)
	}
}

// advance returns the shards that are to move next.
func (p *progress) advance() statemgr.Range {
	count := statemgr.Shards
	if p.aggregation != nil {
		count = max(statemgr.Shards*moveRows/max(p.held, 1), 1)
	}
	move := statemgr.Range{From: p.moved, To: min(p.moved+count, statemgr.Shards)}
	p.moved = move.To
	return move
}

// due returns the rows that a keyed stage is to write at a barrier.
func (p *progress) due(b *barrier) emission {
	if p.Ended {
		return emitNothing
	}
	p.Ended = b.endsAll(p.feeds)
	changes, closedUntil := p.aggregation.EmitsChanges(), record.NoTime
	if p.clock != nil {
		closedUntil = step.ClosedUntil(b.watermarks[p.clock], p.aggregation.Tumble)
	}
	switch {
	case changes && p.Ended:
		p.nextEmit, p.emitted = time.Time{}, true
		return emitChanges
	case p.Ended:
		p.emptied = true
		return emitAll
	case changes && !b.due.Before(p.nextEmit):
		p.nextEmit, p.emitted = following(p.nextEmit, p.aggregation.Emit, b.due), true
		return emitChanges
	case closedUntil > p.ClosedUntil:
		p.ClosedUntil = closedUntil
		return emitClosed
	default:
		return emitNothing
	}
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
