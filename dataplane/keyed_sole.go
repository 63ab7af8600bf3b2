package dataplane

import (
	"slices"

	"github.com/tsalps/tsalps/partitioner"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
)

// soleState is the keyedState of a pipeline's keyed stage: one compartment with one store.
type soleState struct {
	compartment
	store *statemgr.Store
	// awaits is set until the task has had its chance to begin the watch for a first record.
	awaits bool
}

func newSoleState(t *task) *soleState {
	store := t.tenant.NewStore(t.stage.keyed.Form)
	k := &soleState{newCompartment(t, t.stage.keyed, store, t.stage.holding), store, t.stage.keyed.Awaits()}
	// A job's first checkpoint saves all its state, and input that ends would fill the journal before then.
	if k.journal != nil && t.round == 0 && k.step.Form.Coarse {
		k.journal.Forgo()
	}
	return k
}

// expect prepares for the task's share of so many restored rows. Those are saved already, so a journal is of use after all.
func (k *soleState) expect(rows int) {
	k.store.Reserve(rows, func(group int) bool { return k.holding.Tasks[group] == k.task.id })
	k.journal.Clear()
}

func (k *soleState) emit(move *emission) {
	t, form, own := k.task, k.step.Form, *move
	// As in SQL, an aggregate of the whole input has a row even if there was none.
	if len(form.Keys) == 0 && !form.TracksChanges && k.holdsOnlyKey() {
		k.store.Touch()
	}
	if k.awaits && move.Heard.Begun() {
		if k.awaits = false; k.holdsOnlyKey() {
			k.absorb(new(k.step.Await(nil, max(move.Heard.First, move.From), t.arena)), 0)
		}
	}
	if k.holding.Tasks[0] != t.id {
		own.Heard.News = nil
	}
	k.turn(k.store, &own, t, t.chain)
}

// holdsOnlyKey is for a step with no "by".
func (k *soleState) holdsOnlyKey() bool {
	hash := k.step.Form.Hashes(&record.Batch{Rows: 1}, k.task.arena)[0]
	return k.holding.Tasks[partitioner.GroupOf(hash)] == k.task.id
}

func (k *soleState) report(said *receipt) {
	said.Held += k.store.Len()
	k.reportJournal(said)
}

func (k *soleState) cut(whole statemgr.Range) []statemgr.Block {
	return k.journal.Cut(slices.Values([]*statemgr.Store{k.store}), whole, k.task.arena)
}
