package statemgr

import (
	"iter"

	"github.com/tsalps/tsalps/partitioner"
	"github.com/tsalps/tsalps/pipeline/record"
)

// shards is how many tables a large store has. They grow one at a time, so that
// growth neither stops the task for long nor needs twice the memory.
const shards = 64

// Store is the keyed state of one task: partials of any number, merged by key.
type Store struct {
	form *Form
	// tables has no element, one, or one for each shard.
	tables []*Table
}

// NewStore returns an empty store, which holds no memory until it is used.
func NewStore(form *Form) *Store { return &Store{form: form} }

// Merge folds partials into the store.
func (s *Store) Merge(partials *record.Batch, arena *record.Arena) {
	if len(s.tables) == shards {
		s.mergeSharded(partials, arena)
		return
	}
	only := s.firstTable()
	if only.Merge(partials, arena); only.Full() {
		s.tables = make([]*Table, shards)
		for shard := range s.tables {
			s.tables[shard] = newTable(s.form, true)
		}
		for held := range only.Drain(arena) {
			s.mergeSharded(held, arena)
		}
	}
}

// Touch makes sure that the one group of a form with no key exists.
func (s *Store) Touch() { s.firstTable().resize() }

func (s *Store) firstTable() *Table {
	if s.tables == nil {
		s.tables = []*Table{newTable(s.form, true)}
	}
	return s.tables[0]
}

func (s *Store) mergeSharded(partials *record.Batch, arena *record.Arena) {
	defer arena.Release(arena.Mark())
	hashes, homes := arena.Words(partials.Rows), arena.Buckets(partials.Rows)
	partitioner.HashKeys(s.form.Keys(partials), hashes)
	for row, hash := range hashes {
		homes[row] = shardOf(hash)
	}
	for shard, part := range partials.Split(homes, shards, arena) {
		s.tables[shard].Merge(part, arena)
	}
}

// shardOf uses bits that have no part in choosing the task. Its curve makes the last
// shard twice as large as the first, so that they do not all grow at the same
// moment, and the memory that one has outgrown fits another.
func shardOf(hash uint64) uint16 {
	const one = 1 << 16
	x := hash >> 24 % one
	return uint16(shards * x * (4*one - x) / (3 * one * one))
}

// Drain yields all that the store held when the loop began, freeing it as it
// goes. The loop may merge partials back in, and those stay.
func (s *Store) Drain(arena *record.Arena) iter.Seq[*record.Batch] {
	return func(yield func(*record.Batch) bool) {
		tables := s.tables
		s.tables = nil
		for i, table := range tables {
			tables[i] = nil
			if !table.export(func(int) bool { return true }, arena, yield) {
				return
			}
		}
	}
}

// Changes yields the groups that have changed since they were last yielded, and
// keeps them. The form must track changes.
func (s *Store) Changes(arena *record.Arena) iter.Seq[*record.Batch] {
	return func(yield func(*record.Batch) bool) {
		for _, table := range s.tables {
			changed := table.changes.changed
			if !table.export(func(group int) bool { return changed[group] }, arena, yield) {
				return
			}
			clear(changed)
		}
	}
}
