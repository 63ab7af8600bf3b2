package dataplane

import (
	"iter"
	"time"

	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/partitioner"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
)

// keyedState is what a task of a keyed stage holds.
type keyedState struct {
	task *task
	step *step.Keyed
	// held has only the keys that holding gives to this task. Results come from it alone.
	held    *statemgr.Store
	holding *holding
	// guests has the rest until the next barrier takes it to its holders: shares of
	// split keys, and keys that are routed here though their state has not yet moved.
	guests *statemgr.Store
	// journal is nil if the job takes no checkpoints.
	journal *statemgr.Journal
}

func newKeyedState(t *task) *keyedState {
	form := t.stage.keyed.Form
	k := &keyedState{
		task: t, step: t.stage.keyed, holding: t.stage.holding,
		held: statemgr.NewStore(form), guests: statemgr.NewStore(form),
	}
	if t.part.store != nil {
		k.journal = statemgr.NewJournal(form)
	}
	return k
}

// absorb takes the stage's input.
func (k *keyedState) absorb(m *mail) {
	arena := k.task.arena
	if k.journal != nil {
		k.journal.Add(&m.batch, arena)
	}
	if m.HeldUnder != 0 && m.HeldUnder == k.holding.Version {
		k.held.Merge(&m.batch, arena)
	} else {
		const guest, own = 0, 1
		stores, homes := []*statemgr.Store{guest: k.guests, own: k.held}, arena.Buckets(m.batch.Rows)
		for row, hash := range k.step.Form.Hashes(&m.batch, arena) {
			if homes[row] = guest; k.holding.Tasks[partitioner.GroupOf(hash)] == k.task.id {
				homes[row] = own
			}
		}
		for home, part := range m.batch.Split(homes, len(stores), arena) {
			stores[home].Merge(part, arena)
		}
	}
	k.task.part.meter.arrived(m.batch.Arrival, m.batch.Rows)
}

// takeOver takes state. It may come just before the task's own turn to settle, which leaves these keys where they are.
func (k *keyedState) takeOver(partials *record.Batch) {
	k.held.Merge(partials, k.task.arena)
	k.task.meter.merged(partials.Rows)
}

// settle sends away all that the task does not hold, where only some shards can have changed hands.
func (k *keyedState) settle(next *holding, moving statemgr.Range) {
	loses := moving.From < moving.To && next.takesFrom(k.task.id, k.holding)
	if k.holding = next; loses {
		k.handOver(k.held.Drain(moving, k.task.arena))
	}
	k.handOver(k.guests.Drain(statemgr.AllShards(), k.task.arena))
}

func (k *keyedState) handOver(state iter.Seq[*record.Batch]) {
	t := k.task
	for partials := range state {
		groups := t.arena.Buckets(partials.Rows)
		for row, hash := range k.step.Form.Hashes(partials, t.arena) {
			groups[row] = uint16(partitioner.GroupOf(hash))
		}
		for holder, part := range k.holding.split(partials, groups, t.arena) {
			if holder == t.id {
				k.held.Merge(part, t.arena)
			} else {
				t.send(t.part.recipient(holder), t.part.wrap(kindHandover, part))
			}
		}
	}
}

// emission is a move of a keyed stage's frontier, which has it write the rows that are due.
type emission struct {
	From, To int64
	// Due is when the rows fell due. It is zero after a restore, when they have been written before.
	Due   time.Time
	Heard step.Heard
}

func (k *keyedState) emit(move *emission) {
	t, form := k.task, k.step.Form
	// As in SQL, an aggregate of the whole input has a row even if there was none.
	if len(form.Keys) == 0 && !form.TracksChanges {
		if hash := form.Hashes(&record.Batch{Rows: 1}, t.arena)[0]; k.holding.Tasks[partitioner.GroupOf(hash)] == t.id {
			k.held.Touch()
		}
	}
	turn := step.Turn{From: move.From, To: move.To, Task: t, Heard: move.Heard}
	if k.holding.Tasks[0] != t.id {
		turn.Heard.News = nil
	}
	if k.journal != nil {
		turn.Journal = func(partials *record.Batch) { k.journal.Add(partials, t.arena) }
	}
	if !move.Due.IsZero() {
		turn.Write = func(rows *record.Batch) {
			rows.Arrival = move.Due
			t.chain(rows)
		}
	}
	k.step.Emit(k.held, turn)
}
