package statemgr

import (
	"iter"

	"github.com/tsalps/tsalps/pipeline/record"
)

// visitKeys is how many keys an operator is given at a time.
const visitKeys = 4096

// Due yields the keys that have work before a frontier, with their lists in order. The
// loop drops what it is done with and wakes the keys that it wants again. At End, all is forgotten.
func (s *Store) Due(frontier int64, arena *record.Arena) iter.Seq2[*Series, []uint32] {
	return func(yield func(*Series, []uint32) bool) {
		frontier = max(frontier, record.NoTime+1)
		s.turn(frontier, arena, func(each table) bool { return each.(*Series).visit(frontier, arena, yield) })
	}
}

func (s *Series) visit(frontier int64, arena *record.Arena, yield func(*Series, []uint32) bool) bool {
	var twins Folds
	mark := arena.Mark()
	s.least = End
	for page := 0; page < len(s.pages); arena.Release(mark) {
		keys := arena.Indexes(min(visitKeys, len(s.due)))[:0]
		for ; page < len(s.pages) && len(keys)+duePage <= visitKeys; page++ {
			keys = s.takeDue(keys, page, frontier)
		}
		for _, key := range keys {
			s.tidy(key, &twins)
		}
		if s.Fold(&twins); !yield(s, keys) {
			return false
		}
	}
	if frontier != End {
		s.compact(arena)
	}
	return true
}

// tidy sorts a key's lists, and leaves one entry of those that are to merge.
func (s *Series) tidy(key uint32, twins *Folds) {
	if !s.form.Combines() {
		twins = nil
	}
	for i := range s.sides {
		s.live -= s.sides[i].sort(key, twins)
	}
}

// Entries returns a list of a key that is due. The caller may overwrite its entries, as long as they stay in order.
func (s *Series) Entries(key uint32, side int) []Entry { return s.sides[side].entries(key) }

// News returns the end of a list, from the first entry that may have come since the last call.
func (s *Series) News(key uint32, side int) []Entry {
	r := &s.sides[side].runs[key]
	news := s.Entries(key, side)[r.seen:]
	r.seen = r.sorted
	return news
}

// Drop takes the first entries off a list. Their slots can be read until the loop goes on.
func (s *Series) Drop(key uint32, side, count int) {
	s.sides[side].drop(key, count)
	s.live -= count
}

// Folds lists slots that are to be merged into others.
type Folds struct{ into, from []uint32 }

// Add lists one more. from is of no use afterwards.
func (f *Folds) Add(into, from uint32) { f.into, f.from = append(f.into, into), append(f.from, from) }

// thin lists each of some entries, which are in order, that has the At of the one before.
// It moves the others to the front, and returns how many those are.
func (f *Folds) thin(entries []Entry) int {
	kept := 0
	for _, entry := range entries[1:] {
		if entry.At == entries[kept].At {
			f.Add(entries[kept].Slot, entry.Slot)
		} else {
			kept++
			entries[kept] = entry
		}
	}
	return kept + 1
}

// Fold does the merges that are listed, and empties the list.
func (s *Series) Fold(folds *Folds) {
	if len(folds.from) > 0 {
		s.slots.fold(folds.into, folds.from)
		folds.into, folds.from = folds.into[:0], folds.from[:0]
	}
}

// Tie returns that of a slot.
func (s *Series) Tie(slot uint32) int64 { return s.ties[slot] }

// Peek returns what some slots hold for an aggregate. It and all before it must be counts, or extremes of integers or times.
func (s *Series) Peek(aggregate int, slots []uint32, arena *record.Arena) []int64 {
	columns := arena.Columns(s.form.width)
	s.slots.accumulators[aggregate].export(slots, columns, arena)
	return columns[len(s.form.Keys)+aggregate].Ints
}

// Conclude is Report for slots that are of no use afterwards.
func (s *Series) Conclude(keys, slots []uint32, arena *record.Arena, yield func(from int, partials *record.Batch)) {
	s.Report(keys, slots, arena, yield)
	s.Release(slots)
}

// Release frees what has been collected in slots that are dropped.
func (s *Series) Release(slots []uint32) { s.slots.release(slots) }

// Report yields what Form.Results needs for some slots. Each batch has
// the routed keys, and comes with the position in slots of its first row.
func (s *Series) Report(keys, slots []uint32, arena *record.Arena, yield func(from int, partials *record.Batch)) {
	s.slots.conclude(slots, s.grouper.textSize().widest, arena, func(positions []uint32, partials *record.Batch) bool {
		from := int(positions[0])
		s.grouper.export(keys[from:from+partials.Rows], partials.Columns, arena)
		yield(from, partials)
		return true
	})
}

// Move gives another At to the only entry of a list, and wakes its key then.
func (s *Series) Move(key uint32, side int, at int64) {
	s.Entries(key, side)[0].At, s.sides[side].runs[key].newest = at, at
	s.Wake(key, at)
}
