package dataplane

import (
	"iter"
	"time"

	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/partitioner"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
)

// keyedState is what a task of an aggregate holds.
type keyedState struct {
	task        *task
	aggregation *step.Aggregation
	// owned holds only keys that are this task's under owning. Results come from it alone.
	owned  *statemgr.Store
	owning *layout
	// guests holds the rest until the next barrier takes it to its owners: shares
	// of split keys, and whatever was routed by a newer or an older layout.
	guests *statemgr.Store
}

func newKeyedState(t *task) *keyedState {
	form := t.stage.aggregation.Form
	return &keyedState{task: t, aggregation: t.stage.aggregation, owned: statemgr.NewStore(form), guests: statemgr.NewStore(form)}
}

// partials is the input of a keyed stage.
type partials struct {
	parcel
	// ownedUnder is the layout by which the receiver owns these keys, if any.
	ownedUnder *layout
}

func (p *partials) deliver(t *task) {
	t.pay(p.batch.Rows)
	if p.ownedUnder == t.keyed.owning {
		t.keyed.owned.Merge(&p.batch, t.arena)
	} else {
		t.keyed.guests.Merge(&p.batch, t.arena)
	}
	t.job.meter.arrived(p.batch.Arrival, p.batch.Rows)
}

// handover is state on its way to its owner. It pays no cost.
type handover struct{ parcel }

func (h *handover) deliver(t *task) {
	// This may come just before the task's own turn to settle, which leaves these keys where they are.
	t.keyed.owned.Merge(&h.batch, t.arena)
	t.meter.merged(h.batch.Rows)
}

// settle sends away all that the task does not own under a layout.
func (k *keyedState) settle(current *layout) {
	if current != k.owning && !current.sameOwners(k.owning) {
		k.handOver(k.owned, current)
	}
	k.owning = current
	k.handOver(k.guests, current)
}

func (k *keyedState) handOver(store *statemgr.Store, to *layout) {
	arena := k.task.arena
	for held := range store.Drain(arena) {
		hashes, owners := arena.Words(held.Rows), arena.Buckets(held.Rows)
		partitioner.HashKeys(k.aggregation.Keys(held), hashes)
		for row, hash := range hashes {
			owners[row] = uint16(to.owners.Of(hash))
		}
		for index, part := range held.Split(owners, len(to.tasks), arena) {
			if owner := to.tasks[index]; owner == k.task {
				k.owned.Merge(part, arena)
			} else {
				owner.post(envelope{message: &handover{k.task.job.wrap(part)}})
			}
		}
	}
}

// emitChanges writes the rows that have changed since they were last written.
func (k *keyedState) emitChanges(due time.Time) { k.emit(k.owned.Changes(k.task.arena), due) }

// emitAll writes every row and forgets it.
func (k *keyedState) emitAll(due time.Time) {
	// As in SQL, an aggregate of the whole input has a row even if there was none.
	if len(k.aggregation.By) == 0 && k.aggregation.Tumble == 0 {
		var hash [1]uint64
		if partitioner.HashKeys(nil, hash[:]); k.owning.tasks[k.owning.owners.Of(hash[0])] == k.task {
			k.owned.Touch()
		}
	}
	k.emit(k.owned.Drain(k.task.arena), due)
}

// emitClosed writes the rows of the windows that have ended by the watermark, and forgets them.
func (k *keyedState) emitClosed(watermark int64, due time.Time) {
	arena := k.task.arena
	k.emit(func(yield func(*record.Batch) bool) {
		for held := range k.owned.Drain(arena) {
			closed, open := k.aggregation.SplitClosed(held, watermark, arena)
			k.owned.Merge(&open, arena)
			if closed.Rows > 0 && !yield(&closed) {
				return
			}
		}
	}, due)
}

func (k *keyedState) emit(complete iter.Seq[*record.Batch], due time.Time) {
	for held := range complete {
		rows := k.aggregation.Finish(held, k.task)
		rows.Arrival = due
		k.task.chain(&rows)
	}
}
