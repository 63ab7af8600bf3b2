package statemgr

import (
	"slices"

	"github.com/tsalps/tsalps/pipeline/record"
)

// exportAll yields the partials of every row, and reports whether yield asked for more.
func (s *Series) exportAll(arena *record.Arena, yield func(*record.Batch) bool) bool {
	defer arena.Release(arena.Mark())
	return s.exportKeys(s.allKeys(arena), arena, keyless(yield))
}

func (s *Series) allKeys(arena *record.Arena) []uint32 {
	return countFrom(0, arena.Indexes(len(s.due)))
}

func (s *Series) exportKeys(wanted []uint32, arena *record.Arena, yield piece) bool {
	var (
		keys    []uint32
		entries []Entry
	)
	for index := range s.sides {
		side := &s.sides[index]
		for _, key := range wanted {
			for some := range slices.Chunk(side.entries(key), exportRows) {
				for entries = append(entries, some...); len(keys) < len(entries); {
					keys = append(keys, key)
				}
				if len(keys) >= exportRows {
					if !s.export(index, keys, entries, arena, yield) {
						return false
					}
					keys, entries = keys[:0], entries[:0]
				}
			}
		}
		if !s.export(index, keys, entries, arena, yield) {
			return false
		}
		keys, entries = keys[:0], entries[:0]
	}
	return true
}

func (s *Series) export(side int, keys []uint32, entries []Entry, arena *record.Arena, yield piece) bool {
	defer arena.Release(arena.Mark())
	slots, keyBytes := AppendSlots(arena.Indexes(len(entries))[:0], entries), s.grouper.textSize().widest
	return s.sides[side].rows.export(slots, keyBytes, arena, func(positions []uint32, partials *record.Batch) bool {
		some, marks := arena.Indexes(len(positions)), record.NewColumn(record.Bool, len(positions), arena)
		ats := record.NewColumn(s.form.Keys[s.form.Routed], len(positions), arena)
		for row, position := range positions {
			some[row], ats.Ints[row], marks.Bools[row] = keys[position], entries[position].At, entries[position].Mark != 0
		}
		s.grouper.export(some, partials.Columns, arena)
		if partials.Columns[s.form.Routed] = ats; s.slots == nil {
			partials.Columns[s.form.markColumn(side)] = marks
		}
		if s.form.tied() {
			ties := record.NewColumn(record.Int, len(positions), arena)
			for row, position := range positions {
				ties.Ints[row] = s.ties[slots[position]]
			}
			partials.Columns[s.form.Routed+1] = ties
		}
		return yield(some, partials)
	})
}
