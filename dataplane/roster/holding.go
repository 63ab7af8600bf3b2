package roster

import (
	"iter"
	"slices"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
)

// Holding says which task has the state of each key group, and so writes its results. It
// follows the owners of a new plan a few shards at a time.
type Holding struct {
	Tasks []TaskID
	// Version is that of the seating that it has caught up with, or 0 while it is on its way.
	Version uint64
}

func firstHolding(to *Seating) *Holding {
	return (&Holding{Tasks: make([]TaskID, pipeline.KeyGroups)}).Step(statemgr.AllShards(), to)
}

// Step returns a holding that gives some shards to their owners in a seating. Those before them must have been given already.
func (h *Holding) Step(shards statemgr.Range, to *Seating) *Holding {
	next := &Holding{Tasks: slices.Clone(h.Tasks)}
	for group, owner := range to.Owners {
		if shards.Has(statemgr.ShardOf(group)) {
			next.Tasks[group] = to.Seats[owner].Task
		}
	}
	if shards.To == statemgr.Shards {
		next.Version = to.Version
	}
	return next
}

// TakesFrom reports whether a task has lost any key group since an earlier holding.
func (h *Holding) TakesFrom(task TaskID, earlier *Holding) bool {
	for group, holder := range earlier.Tasks {
		if holder == task && h.Tasks[group] != task {
			return true
		}
	}
	return false
}

// Split yields the partials of each holder, given their key groups, which it overwrites.
func (h *Holding) Split(partials *record.Batch, groups []uint16, arena *record.Arena) iter.Seq2[TaskID, *record.Batch] {
	return func(yield func(TaskID, *record.Batch) bool) {
		var holders []TaskID
		for row, group := range groups {
			place := slices.Index(holders, h.Tasks[group])
			if place < 0 {
				place, holders = len(holders), append(holders, h.Tasks[group])
			}
			groups[row] = uint16(place)
		}
		for place, part := range partials.Split(groups, len(holders), arena) {
			if !yield(holders[place], part) {
				return
			}
		}
	}
}
