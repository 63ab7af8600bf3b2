package dataplane

import (
	"iter"
	"time"

	"github.com/tsalps/tsalps/dataplane/mail"
	"github.com/tsalps/tsalps/dataplane/roster"
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/partitioner"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
)

// keyedState is the state of a task of a keyed stage: a *soleState, or the *groupState of a group.
type keyedState interface {
	// absorb takes the stage's input, of which the task holds all if heldUnder is the version of its holding.
	absorb(partials *record.Batch, heldUnder uint64)
	// takeOver takes state. It may come just before the task's own turn to settle, which leaves these keys where they are.
	takeOver(partials *record.Batch)
	// settle lists as leaving all that the task does not hold, where only some shards can have changed hands.
	settle(next *roster.Holding, moving statemgr.Range)
	emit(move *emission)
	// report adds how much is held and journalled.
	report(said *receipt)
	// cut returns the journal and some shards whole.
	cut(whole statemgr.Range) []statemgr.Block
}

// emission is a move of a keyed stage's frontier, which has it write the rows that are due.
type emission struct {
	From, To int64
	// Due is when the rows fell due. It is zero after a restore, when they have been written before.
	Due   time.Time
	Heard step.Heard
	Group *groupTurn
}

// compartment is what a task has of one keyed step.
type compartment struct {
	task *task
	step *step.Keyed
	// held has only the keys that holding gives to this task. Results come from it alone.
	held    keyedStore
	holding *roster.Holding
	// guests has the rest until the next barrier takes it to its holders: shares of
	// split keys, and keys that are routed here though their state has not yet moved.
	guests *statemgr.Store
	// journal is nil if the job takes no checkpoints.
	journal *statemgr.Journal
}

// keyedStore is a *statemgr.Store, or several that act as one.
type keyedStore interface {
	Merge(partials *record.Batch, arena *record.Arena)
	Leave(shards statemgr.Range, into *statemgr.Departure, arena *record.Arena)
}

func newCompartment(t *task, keyed *step.Keyed, held keyedStore, holding *roster.Holding) compartment {
	k := compartment{task: t, step: keyed, holding: holding, held: held, guests: t.tenant.NewStore(keyed.Form)}
	if t.part.store != nil {
		k.journal = t.tenant.NewJournal(keyed.Form)
	}
	return k
}

func (k *compartment) absorb(partials *record.Batch, heldUnder uint64) {
	arena := k.task.arena
	if k.journal != nil {
		k.journal.Add(partials, arena)
	}
	if heldUnder != 0 && heldUnder == k.holding.Version {
		k.held.Merge(partials, arena)
	} else {
		const guest, own = 0, 1
		stores, homes := []keyedStore{guest: k.guests, own: k.held}, arena.Buckets(partials.Rows)
		for row, hash := range k.step.Form.Hashes(partials, arena) {
			if homes[row] = guest; k.holding.Tasks[partitioner.GroupOf(hash)] == k.task.id {
				homes[row] = own
			}
		}
		for home, part := range partials.Split(homes, len(stores), arena) {
			stores[home].Merge(part, arena)
		}
	}
}

func (k *compartment) takeOver(partials *record.Batch) {
	k.held.Merge(k.step.Retime(partials), k.task.arena)
}

func (k *compartment) settle(next *roster.Holding, moving statemgr.Range) {
	loses := moving.From < moving.To && next.TakesFrom(k.task.id, k.holding)
	var departure statemgr.Departure
	if k.holding = next; loses {
		k.held.Leave(moving, &departure, k.task.arena)
	}
	if k.guests.Leave(statemgr.AllShards(), &departure, k.task.arena); !departure.Done() {
		k.task.leaving = append(k.task.leaving, &leaving{departure, k})
	}
}

func (k *compartment) handOver(state iter.Seq[*record.Batch]) {
	t := k.task
	for partials := range state {
		groups := t.arena.Buckets(partials.Rows)
		for row, hash := range k.step.Form.Hashes(partials, t.arena) {
			groups[row] = uint16(partitioner.GroupOf(hash))
		}
		for holder, part := range k.holding.Split(partials, groups, t.arena) {
			if holder == t.id {
				k.held.Merge(part, t.arena)
			} else {
				t.send(t.part.recipient(holder), t.part.parcels.Wrap(mail.Handover, part))
			}
		}
	}
}

// turn has the step write what is due in one of its stores.
func (k *compartment) turn(held *statemgr.Store, move *emission, task step.Context, next step.Consumer) {
	turn := step.Turn{From: move.From, To: move.To, Task: task, Heard: move.Heard}
	if k.journal != nil {
		turn.Journal = func(partials *record.Batch) { k.journal.Add(partials, k.task.arena) }
	}
	if due := move.Due; !due.IsZero() {
		turn.Write = func(rows *record.Batch) {
			rows.Arrival = due
			next(rows)
		}
	}
	k.step.Emit(held, turn)
}

func (k *compartment) reportJournal(said *receipt) {
	if k.journal != nil {
		rows, overflowed := k.journal.Size()
		said.Journalled, said.Overflowed = said.Journalled+rows, said.Overflowed || overflowed
		said.Crowded = said.Crowded || k.journal.Crowded()
	}
}
