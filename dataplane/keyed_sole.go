package dataplane

import (
	"slices"

	"github.com/tsalps/tsalps/partitioner"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
)

// soleState is the keeper of a pipeline's keyed stage: one compartment with one store.
type soleState struct {
	compartment
	store *statemgr.Store
}

func newSoleState(t *task) *soleState {
	store := t.tenant.NewStore(t.stage.keyed.Form)
	return &soleState{newCompartment(t, t.stage.keyed, store, t.stage.holding), store}
}

func (k *soleState) emit(move *emission) {
	t, form, own := k.task, k.step.Form, *move
	// As in SQL, an aggregate of the whole input has a row even if there was none.
	if len(form.Keys) == 0 && !form.TracksChanges {
		if hash := form.Hashes(&record.Batch{Rows: 1}, t.arena)[0]; k.holding.Tasks[partitioner.GroupOf(hash)] == t.id {
			k.store.Touch()
		}
	}
	if k.holding.Tasks[0] != t.id {
		own.Heard.News = nil
	}
	k.turn(k.store, &own, t, t.chain)
}

func (k *soleState) report(said *receipt) {
	said.Held += k.store.Len()
	k.reportJournal(said)
}

func (k *soleState) cut(whole statemgr.Range) []statemgr.Block {
	return k.journal.Cut(slices.Values([]*statemgr.Store{k.store}), whole, k.task.arena)
}
