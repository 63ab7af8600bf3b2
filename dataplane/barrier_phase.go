package dataplane

import (
	"context"
	"sync"
	"time"

	"github.com/tsalps/tsalps/dataplane/checkpoint"
	"github.com/tsalps/tsalps/dataplane/cputime"
	"github.com/tsalps/tsalps/dataplane/mail"
	"github.com/tsalps/tsalps/dataplane/member"
	"github.com/tsalps/tsalps/dataplane/roster"
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/statemgr"
)

// phase is what a barrier has the tasks of one stage do, behind the mail that they have.
type phase struct {
	Stage int
	// Settle has keyed tasks give the shards in Move to their owners, and their guests to their holders.
	// Again has them only go on with what was too much for one phase.
	Settle, Again bool
	Move          statemgr.Range

	// Otherwise tasks write the rows that are due, if Emit is set, and empty their combiners.
	Emit *emission
	// Tick has them report their counts, as a cut does.
	Tick bool
	// Seal ends a sink's stretch of output, which is its last if Final is set, and that of all the input if Finished is.
	// Cut starts the next round, after keyed tasks, if Save is set, have cut their journals and the shards in Whole.
	Seal, Cut, Save bool
	Final, Finished bool
	Whole           statemgr.Range

	// errand is something that each task does first. It never leaves its worker.
	errand func(*task)
}

// receipt adds up what some tasks have to say after a phase.
type receipt struct {
	// Held and Journalled are in rows, and Overflowed says that a journal was given up, as a Crowded one soon will be.
	Held, Journalled    int
	Overflowed, Crowded bool
	// Stall is the longest that a cut has kept a task from its records, and Work the processor time that the cuts took.
	Stall, Work time.Duration
	// Leaving says that state is yet to be handed over.
	Leaving bool
	// Sifted is the longest that a task has searched the disk.
	Sifted time.Duration
	// Read counts the records decoded since the last cut or tick, and Afar those of them on other workers than the lead.
	Read, Afar int64
	// InCode is the time that the tasks have spent in a user's operator since the last barrier.
	InCode time.Duration
	// Activity is when the records were that a read has decoded since the last barrier, if a step listens for that.
	Activity step.Activity
	// In a group, Tally is what was done for the members, and Early how long before the end of time a row may fall due.
	Tally member.Tally
	Early int64
}

func (r *receipt) add(other receipt) {
	r.Held, r.Journalled, r.Read = r.Held+other.Held, r.Journalled+other.Journalled, r.Read+other.Read
	r.Overflowed, r.Afar = r.Overflowed || other.Overflowed, r.Afar+other.Afar
	r.Leaving, r.Sifted = r.Leaving || other.Leaving, max(r.Sifted, other.Sifted)
	r.InCode, r.Crowded = r.InCode+other.InCode, r.Crowded || other.Crowded
	r.Stall, r.Work = max(r.Stall, other.Stall), r.Work+other.Work
	r.Activity = append(r.Activity, other.Activity...)
	r.Tally.Add(other.Tally)
	r.Early = max(r.Early, other.Early)
}

// localPhase is a phase at work on one worker.
type localPhase struct {
	phase
	holding *roster.Holding
	done    chan struct{}

	lock      sync.Mutex
	remaining int
	receipt   receipt
	blocks    []statemgr.Block
}

// pass has this worker's tasks go through a phase, and returns once all that they sent has arrived.
func (p *part) pass(ctx context.Context, ordered phase) (receipt, error) {
	stage := p.stages[ordered.Stage]
	if ordered.Move.From < ordered.Move.To {
		stage.holding = stage.holding.Step(ordered.Move, &stage.layout.Load().Seating)
	}
	if ordered.Emit != nil && ordered.Emit.Group != nil {
		p.group.table.Advance(ordered.Emit.Group.Ticks)
	}
	if len(stage.members) == 0 {
		return receipt{}, nil
	}
	local := &localPhase{phase: ordered, holding: stage.holding, remaining: len(stage.members), done: make(chan struct{})}
	// An ordered step does the work of its records in its turns.
	works := ordered.Emit != nil && stage.keyed.Rewrites
	for _, each := range stage.members {
		each.receive(&mail.Message{Label: mail.Label{Kind: mail.Phase}, Works: works, Errand: func() { local.run(each) }})
	}
	if !p.threads.Receive(ctx, local.done) {
		return receipt{}, context.Cause(ctx)
	}
	if ordered.Save {
		stage.cut = checkpoint.Cut{Blocks: local.blocks}
	}
	if stage.keyed != nil && stage.keyed.InCode != nil {
		local.receipt.InCode = time.Duration(stage.keyed.InCode.Swap(0))
	}
	if stage.layout.Load().lead.Name != p.worker {
		local.receipt.Afar = local.receipt.Read
	}
	if stage.Stage != nil {
		p.flush()
	}
	return local.receipt, context.Cause(p.running)
}

func (l *localPhase) run(t *task) {
	var (
		said   receipt
		blocks []statemgr.Block
	)
	if l.errand != nil {
		l.errand(t)
	}
	if l.Settle {
		if !l.Again {
			t.keyed.settle(l.holding, l.Move)
		}
		said.Leaving = t.sendLeaving()
	} else {
		blocks = l.conclude(t, &said)
		said.Activity, t.activity = t.activity, nil
		if t.runner != nil {
			said.Tally = t.runner.tally.Take()
		}
	}
	if t.keyed != nil {
		t.keyed.report(&said)
		t.meter.holds(said.Held)
		said.Sifted = t.tenant.Sifted()
	}
	l.lock.Lock()
	defer l.lock.Unlock()
	l.receipt.add(said)
	l.blocks = append(l.blocks, blocks...)
	if l.remaining--; l.remaining == 0 {
		close(l.done)
	}
}

func (l *localPhase) conclude(t *task, said *receipt) (blocks []statemgr.Block) {
	if l.Emit != nil {
		t.keyed.emit(l.Emit)
	}
	t.emptyCombiners()
	began := time.Now()
	if sink := t.stage.sink; sink != nil && l.Seal {
		t.part.check(sink.seal(t, l.Final, l.Finished))
	} else if sink != nil && l.Tick {
		t.part.check(sink.collectRefusals(t))
	}
	if l.Save {
		said.Work = cputime.Of(func() { blocks = t.keyed.cut(l.Whole) })
	}
	if l.Cut || l.Tick {
		said.Read, t.read = t.read, 0
	}
	if l.Cut {
		t.round++
		said.Stall = t.mailbox.Open() + time.Since(began)
	}
	return blocks
}
