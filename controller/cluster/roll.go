package cluster

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/transport"
)

// keptRollChanges is how far behind a worker may be, and still be told only what has changed.
const keptRollChanges = 4096

// rollBook says which attempt of each pipeline should run.
type rollBook struct {
	mutex sync.Mutex
	// index is that of the log at the last change, and attempts is as in a transport.Roll.
	index    uint64
	attempts map[string]uint64
	// changes holds all since the index from, the oldest first.
	changes []rollChange
	from    uint64
}

type rollChange struct {
	index    uint64
	pipeline string
}

func newRollBook(state raftstore.State) *rollBook {
	b := &rollBook{index: state.Index, from: state.Index, attempts: map[string]uint64{}}
	for _, record := range state.Pipelines {
		if attempt, listed := onRoll(&record); listed {
			b.attempts[record.ID] = attempt
		}
	}
	return b
}

func onRoll(record *raftstore.Pipeline) (attempt uint64, listed bool) {
	if record.Live() {
		return record.Attempt, true
	}
	return 0, record.Wanted != raftstore.WantDeleted && !record.Discarded
}

// note takes in the pipelines of one commit, which has an index or an earlier one.
func (b *rollBook) note(index uint64, records []raftstore.Pipeline) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for i := range records {
		attempt, listed := onRoll(&records[i])
		b.set(index, records[i].ID, attempt, listed)
	}
}

// noteTrial takes in the attempt of a trial that should run, or with 0 that none should. No other change may have the index.
func (b *rollBook) noteTrial(index uint64, id string, attempt uint64) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.set(index, id, attempt, attempt > 0)
}

func (b *rollBook) set(index uint64, id string, attempt uint64, listed bool) {
	if before, was := b.attempts[id]; before == attempt && was == listed {
		return
	}
	if b.attempts[id] = attempt; !listed {
		delete(b.attempts, id)
	}
	if b.index, b.changes = index, append(b.changes, rollChange{index, id}); len(b.changes) > keptRollChanges {
		b.from, b.changes = b.changes[0].index, b.changes[1:]
	}
}

func (b *rollBook) latest() uint64 {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.index
}

// since returns the roll for a worker that has heard the one of an index, or with 0 none.
func (b *rollBook) since(heard uint64) transport.Roll {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if heard < b.from || heard > b.index {
		return transport.Roll{Index: b.index, Attempts: maps.Clone(b.attempts)}
	}
	roll := transport.Roll{Index: b.index, Since: heard, Attempts: map[string]uint64{}}
	first, _ := slices.BinarySearchFunc(b.changes, heard+1, func(c rollChange, at uint64) int { return cmp.Compare(c.index, at) })
	for _, change := range b.changes[first:] {
		if attempt, listed := b.attempts[change.pipeline]; listed {
			roll.Attempts[change.pipeline] = attempt
		} else {
			roll.Gone = append(roll.Gone, change.pipeline)
		}
	}
	return roll
}
