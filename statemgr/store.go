package statemgr

import (
	"iter"
	"math/bits"

	"github.com/tsalps/tsalps/partitioner"
	"github.com/tsalps/tsalps/pipeline/record"
)

const (
	// unshardedRows is the most that a store which has to keep its pauses short holds in one table.
	unshardedRows = 16 << 10
	// Where input ends, a store splits sooner unless the budget has roomPerUnshardedRow bytes for each row.
	roomPerUnshardedRow = 16 << 10
	// Up to tinyRows, a store stays in one table even if only some shards are asked for.
	tinyRows = 2 << 10
	// weighedGrains is how far a sharded store may grow before all its tables are weighed again.
	weighedGrains = 8
)

// Store is the keyed state of one task: partials of any number, merged by key.
type Store struct {
	form   *Form
	tenant *Tenant
	// shards has no element, one for all shards, or one for each run of TableShards. An element may be nil.
	shards  []*shard
	backlog backlog
	// unweighed is the size of what has been merged since the shards were last weighed.
	unweighed int
}

// table is a *Table or, for a form that asks for it, a *Series.
type table interface {
	Len() int
	Full() bool
	Merge(partials *record.Batch, arena *record.Arena)
	// reset empties it, and keeps its memory.
	reset()
	exportAll(arena *record.Arena, yield func(*record.Batch) bool) bool
	// exportKeys yields the partials of some keys, each batch in their order and with the key of each row.
	exportKeys(keys []uint32, arena *record.Arena, yield piece) bool
	// takeBack merges all that some keys had on disk, and makes each row's key due when it was.
	takeBack(partials *record.Batch, dues []int64, arena *record.Arena)

	keys() *tableKeys
	bytes() int
	// dueOf returns what the frontier has to pass for a key to have work, and earliest at most the least of those.
	dueOf(key uint32) int64
	earliest() int64
	dueKeys(frontier int64) []uint32
}

// NewStore returns an empty store, which holds no memory until it is used. One that is dropped has to be cleared.
func (t *Tenant) NewStore(form *Form) *Store {
	s := &Store{form: form, tenant: t}
	s.backlog.store = s
	return s
}

// TableShards returns how many shards share a table in a large store, and so are best moved together.
// A series spreads each row over more arrays than a table does, so it needs longer batches.
func (f *Form) TableShards() int {
	shards := 1
	for _, coarser := range [...]bool{f.Coarse, f.Series != nil} {
		if coarser {
			shards *= coarseShards
		}
	}
	return shards
}

func (f *Form) shift() int { return bits.TrailingZeros(uint(f.TableShards())) }

func (f *Form) newTable() table {
	if f.Series != nil {
		return newSeries(f)
	}
	return newTable(f, true)
}

// takesTurns reports whether state is read before the input ends.
func (f *Form) takesTurns() bool { return !f.Coarse && (f.Series != nil || f.TracksChanges) }

// all yields the shards that exist.
func all(shards []*shard) iter.Seq[*shard] {
	return func(yield func(*shard) bool) {
		for _, s := range shards {
			if s != nil && !yield(s) {
				return
			}
		}
	}
}

// Len returns at least the number of keys, and about the number of rows that Drain would yield.
func (s *Store) Len() int {
	rows := s.backlog.rows
	for shard := range all(s.shards) {
		rows += shard.len()
	}
	return rows
}

// Earliest returns a point that the frontier has to pass before any key has work. It is End if none ever will.
func (s *Store) Earliest() int64 {
	if s.backlog.rows > 0 {
		return record.NoTime
	}
	earliest := End
	for shard := range all(s.shards) {
		if shard.hot != nil {
			earliest = min(earliest, shard.hot.earliest())
		}
		if shard.cold.rows > 0 {
			earliest = min(earliest, shard.cold.earliest)
		}
	}
	return earliest
}

// Clear forgets everything.
func (s *Store) Clear() {
	for shard := range all(s.shards) {
		shard.clear()
	}
	s.shards = nil
	s.backlog.clear()
}

// Merge folds partials into the store.
func (s *Store) Merge(partials *record.Batch, arena *record.Arena) {
	if partials.Rows == 0 {
		return
	}
	if len(s.shards) > 1 {
		s.mergeSharded(partials, arena)
		return
	}
	only := s.shard(0)
	only.table().Merge(partials, arena)
	if only.weigh(); only.hot.Full() || only.len() > s.mostUnsharded() {
		s.split(arena)
	}
	s.tenant.balance(arena)
}

func (s *Store) mostUnsharded() int {
	if !s.form.Coarse {
		return unshardedRows * s.form.TableShards()
	}
	// A backlog serves as well as one table, which is in memory twice while it is split.
	if s.tenant == nil {
		return unshardedRows
	}
	return int(min(max(s.tenant.account.room()/roomPerUnshardedRow, Shards), unshardedRows))
}

// Touch makes sure that the one group of a form with no key exists.
func (s *Store) Touch() {
	if s.Len() == 0 {
		s.Clear()
		s.shard(0).table().(*Table).resize()
	}
}

func (s *Store) shard(index int) *shard {
	if s.shards == nil {
		s.shards = make([]*shard, 1)
	}
	if s.shards[index] == nil {
		s.shards[index] = &shard{form: s.form, tenant: s.tenant}
	}
	return s.shards[index]
}

// split spreads a store of one table over many.
func (s *Store) split(arena *record.Arena) {
	for held := range s.Drain(AllShards(), arena) {
		if len(s.shards) <= 1 {
			s.shards = make([]*shard, Shards>>s.form.shift())
		}
		s.mergeSharded(held, arena)
	}
}

func (s *Store) mergeSharded(partials *record.Batch, arena *record.Arena) {
	defer arena.Release(arena.Mark())
	homes, shift := arena.Buckets(partials.Rows), s.form.shift()
	for row, hash := range s.form.Hashes(partials, arena) {
		homes[row] = uint16(ShardOf(partitioner.GroupOf(hash)) >> shift)
	}
	if s.backlog.accepts() {
		s.backlog.add(partials, homes, arena)
	} else {
		for index, part := range partials.Split(homes, len(s.shards), arena) {
			s.shard(index).merge(part, arena)
		}
	}
	if s.unweighed += partials.Size(); s.tenant != nil && s.unweighed >= weighedGrains*int(s.tenant.grain()) {
		s.weigh(arena)
	}
}

// weigh tells the tenant what all shards take now, and spills if that is too much.
func (s *Store) weigh(arena *record.Arena) {
	if s.tenant == nil {
		return
	}
	s.unweighed = 0
	for shard := range all(s.shards) {
		shard.weigh()
		shard.trim(arena)
	}
	s.tenant.balance(arena)
}

// within returns the store's own slice of what holds these shards, and in a coarse or tiny store others too.
func (s *Store) within(shards Range, arena *record.Arena) []*shard {
	if shards.From == shards.To {
		return nil
	}
	if len(s.shards) == 1 && shards != AllShards() && s.Len() > tinyRows {
		s.split(arena)
	}
	if s.backlog.mergeAll(arena); len(s.shards) <= 1 {
		return s.shards
	}
	return s.shards[shards.From>>s.form.shift() : (shards.To-1)>>s.form.shift()+1]
}

// turn is shard.turn for all of them.
func (s *Store) turn(frontier int64, arena *record.Arena, use func(table) bool) {
	defer s.tenant.endTurn()
	if frontier == End {
		defer s.Clear()
	}
	for shard := range s.backlog.mergeEach(frontier == End, arena) {
		if !shard.turn(frontier, arena, use) {
			return
		}
	}
}

// Conclude yields what Form.Results needs for every group, and leaves the store empty. The form must not be of a series.
func (s *Store) Conclude(arena *record.Arena) iter.Seq[*record.Batch] {
	return func(yield func(*record.Batch) bool) {
		s.turn(End, arena, func(each table) bool { return each.(*Table).concludeAll(arena, yield) })
	}
}

// Changes is Conclude for the groups that have changed since they were last yielded, and
// keeps them. The form must track changes.
func (s *Store) Changes(arena *record.Arena) iter.Seq[*record.Batch] {
	return func(yield func(*record.Batch) bool) {
		s.turn(unwrittenDue+1, arena, func(each table) bool {
			table := each.(*Table)
			if !table.conclude(table.changes.list, arena, yield) {
				return false
			}
			table.changes.forget()
			return true
		})
	}
}
