package statemgr

import (
	"iter"
	"math/bits"

	"github.com/tsalps/tsalps/partitioner"
	"github.com/tsalps/tsalps/pipeline/record"
)

// unshardedRows is the most that a store which has to keep its pauses short holds in one table.
const unshardedRows = 16 << 10

// Store is the keyed state of one task: partials of any number, merged by key.
type Store struct {
	form *Form
	// tables has no element, one for all shards, or one for each run of 1<<shift.
	tables []*Table
	shift  int
}

// NewStore returns an empty store, which holds no memory until it is used.
func NewStore(form *Form) *Store {
	store := &Store{form: form}
	if form.Coarse {
		store.shift = bits.TrailingZeros(coarseShards)
	}
	return store
}

// Len returns the number of groups.
func (s *Store) Len() int {
	groups := 0
	for _, table := range s.tables {
		groups += table.Len()
	}
	return groups
}

// Merge folds partials into the store.
func (s *Store) Merge(partials *record.Batch, arena *record.Arena) {
	if len(s.tables) > 1 {
		s.mergeSharded(partials, arena)
		return
	}
	only := s.firstTable()
	if only.Merge(partials, arena); only.Full() || !s.form.Coarse && only.Len() > unshardedRows {
		s.shard(arena)
	}
}

// Touch makes sure that the one group of a form with no key exists.
func (s *Store) Touch() {
	if s.Len() == 0 {
		s.tables = nil
		s.firstTable().resize()
	}
}

func (s *Store) firstTable() *Table {
	if s.tables == nil {
		s.tables = []*Table{newTable(s.form, true)}
	}
	return s.tables[0]
}

func (s *Store) shard(arena *record.Arena) {
	only := s.tables[0]
	s.tables = make([]*Table, Shards>>s.shift)
	for shard := range s.tables {
		s.tables[shard] = newTable(s.form, true)
	}
	for held := range only.Drain(arena) {
		s.mergeSharded(held, arena)
	}
}

func (s *Store) mergeSharded(partials *record.Batch, arena *record.Arena) {
	defer arena.Release(arena.Mark())
	homes := arena.Buckets(partials.Rows)
	for row, hash := range s.form.Hashes(partials, arena) {
		homes[row] = uint16(ShardOf(partitioner.GroupOf(hash)) >> s.shift)
	}
	for shard, part := range partials.Split(homes, len(s.tables), arena) {
		s.tables[shard].Merge(part, arena)
	}
}

// within returns the store's own slice of the tables that hold these shards, and in a coarse store their neighbours.
func (s *Store) within(shards Range, arena *record.Arena) []*Table {
	switch {
	case s.tables == nil || shards == AllShards():
		return s.tables
	case shards.From == shards.To:
		return nil
	case len(s.tables) == 1:
		s.shard(arena)
	}
	return s.tables[shards.From>>s.shift : (shards.To-1)>>s.shift+1]
}

// Drain yields all that the tables of some shards held when the loop began, freeing it as it
// goes. The loop may merge partials back in, and those stay.
func (s *Store) Drain(shards Range, arena *record.Arena) iter.Seq[*record.Batch] {
	return func(yield func(*record.Batch) bool) {
		tables := s.within(shards, arena)
		all := shards == AllShards()
		if all {
			s.tables = nil
		}
		for i, table := range tables {
			if tables[i] = nil; !all {
				tables[i] = newTable(s.form, true)
			}
			if !table.exportAll(arena, yield) {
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
			if !table.export(table.changes.list, arena, yield) {
				return
			}
			table.changes.forget()
		}
	}
}
