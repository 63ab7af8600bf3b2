package statemgr

import (
	"math"

	"github.com/tsalps/tsalps/pipeline/record"
)

const (
	// End is the frontier of input that has ended: everything is due.
	End int64 = math.MaxInt64
	// slackSlots is the waste that a Series always puts up with, so that a small one is not rebuilt all the time.
	slackSlots = 512
)

// SeriesLayout is for a form whose first key after those that are routed orders the rows that
// agree in those. One more key, an integer, may follow as a tie that tells rows apart.
type SeriesLayout struct {
	// Apart keeps rows from merging, unless they have a tie and that is equal too.
	Apart bool
	// Eager makes a key due as soon as it gets a row, and not only when the frontier passes that.
	Eager bool
	// Pairs says that a record is of use only together with one of the other side that has its key.
	Pairs bool
	// sides holds the types of the values of each side's records, if the rows are records.
	sides [][]record.Type
}

// Combines reports whether partials with equal keys may be merged.
func (f *Form) Combines() bool { return f.Series == nil || !f.Series.Apart }

func (f *Form) tied() bool { return len(f.Keys) > f.Routed+1 }

func (f *Form) tiesOf(partials *record.Batch) []int64 {
	if !f.tied() {
		return nil
	}
	return partials.Columns[f.Routed+1].Ints
}

// Series is the state of some keys, each with a list of rows in order, or one for each side of a join.
// It takes rows in any order, and what it does for a frontier costs only as much as is due.
type Series struct {
	form *Form
	tableKeys
	dueTimes
	sides []side
	// slots is the rows of the only side, unless those are records.
	slots *slots
	// ties has that of each slot, if the form has one.
	ties []int64
	// scans is derived from slots, for sliding windows. It is made again when it is lost.
	scans scans
	// used counts the slots given out, live those that are in a list, and strays those that may be an earlier one's twin.
	used, live, strays int
}

// side is the lists of all keys, and the rows that their entries stand for.
type side struct {
	lists
	rows rowStore
	// next is the first free slot. Slots are not used twice, and 0 is None.
	next uint32
}

// rowStore is a *slots or a *records.
type rowStore interface {
	resize(count int)
	merge(slots []uint32, partials []record.Column, arena *record.Arena)
	export(slots []uint32, keyBytes int, arena *record.Arena, yield piece) bool
	textSize() textSize
	bytes() int
}

func newSeries(form *Form) *Series {
	s := &Series{
		form: form, tableKeys: tableKeys{grouper: newGrouper(form.Keys[:form.Routed], true)}, dueTimes: dueTimes{least: End},
		ties: []int64{None: 0},
	}
	for i := range form.Series.sides {
		s.sides = append(s.sides, side{rows: newRecords(form, i), next: 1})
	}
	if s.sides == nil {
		s.slots = newSlots(form)
		s.sides = []side{{rows: s.slots, next: 1}}
	}
	return s
}

func (s *Series) reset() {
	s.grouper.reset()
	for i := range s.sides {
		side := &s.sides[i]
		side.runs, side.pool, side.next = side.runs[:0], side.pool[:0], 1
		side.rows.resize(0)
	}
	s.dueTimes, s.whole, s.ties = dueTimes{s.due[:0], s.pages[:0], End}, s.whole[:0], s.ties[:1]
	s.scans, s.used, s.live, s.strays = scans{}, 0, 0, 0
}

// Len returns the number of rows that it would take to export the series.
func (s *Series) Len() int {
	if s.slots != nil {
		return s.live + s.slots.entries()
	}
	return s.live
}

// Full reports whether the series has outgrown the size at which it is fast. It still takes more.
func (s *Series) Full() bool { return s.Len() >= fullGroups || s.textSize().total >= fullTextBytes }

func (s *Series) textSize() textSize {
	size := s.grouper.textSize()
	for i := range s.sides {
		size.add(s.sides[i].rows.textSize())
	}
	return size
}

// Merge adds partials, which are all of one side.
func (s *Series) Merge(partials *record.Batch, arena *record.Arena) {
	defer arena.Release(arena.Mark())
	if s.add(partials, true, arena); s.strays > s.live/2+slackSlots {
		var twins Folds
		for key := range s.due {
			s.tidy(uint32(key), &twins)
		}
		s.Fold(&twins)
		s.strays = 0
		s.compact(arena)
	}
}

func (s *Series) takeBack(partials *record.Batch, dues []int64, arena *record.Arena) {
	defer arena.Release(arena.Mark())
	keys := s.add(partials, false, arena)
	for row, key := range keys {
		s.Wake(key, dues[row])
	}
	s.markWhole(keys...)
}

// add returns the key of each row. wakes has it make the keys due as their new rows ask for.
func (s *Series) add(partials *record.Batch, wakes bool, arena *record.Arena) []uint32 {
	keys, slots := s.grouper.identify(partials.Columns, partials.Rows, arena), arena.Indexes(partials.Rows)
	newKeys := s.grouper.size() - len(s.due)
	s.extend(s.grouper.size())
	for i := range s.sides {
		s.sides[i].runs = resized(roomFor(s.sides[i].runs, newKeys), len(s.due))
	}
	index, marks := s.form.sideOf(partials)
	side, merges, eager := &s.sides[index], s.form.Combines(), s.form.Series.Eager
	first, ties := side.next, s.form.tiesOf(partials)
	for row, at := range partials.Columns[s.form.Routed].Ints {
		key := keys[row]
		if merges && side.reaches(key, at) {
			if slots[row] = s.twinOf(key, at); slots[row] != None {
				continue
			}
		}
		if ties != nil {
			if slots[row] = s.tiedWith(key, at, ties[row]); slots[row] != None {
				continue
			}
			s.ties = append(s.ties, ties[row])
		}
		entry := Entry{At: at, Slot: side.next}
		if marks != nil && marks[row] {
			entry.Mark = 1
		}
		side.push(key, entry)
		slots[row] = side.next
		side.next++
		if eager {
			at = record.NoTime
		}
		if wakes {
			s.Wake(key, at)
		}
	}
	s.used, s.live = s.used+int(side.next-first), s.live+int(side.next-first)
	side.rows.resize(int(side.next))
	side.rows.merge(slots, partials.Columns, arena)
	return keys
}

// twinOf returns the slot that a partial merges into. If that is None, it is a stray, since it may yet have
// a twin among the entries that are not in order.
func (s *Series) twinOf(key uint32, at int64) uint32 {
	slot := s.sides[0].lastAt(key, at)
	if slot == None {
		slot = s.sides[0].sortedAt(key, at)
	}
	s.strays += oneUnless(slot != None)
	return slot
}

// tiedWith returns the slot of a list's last entry if that has the same place and tie, and else None.
func (s *Series) tiedWith(key uint32, at, tie int64) uint32 {
	if only := &s.sides[0]; only.reaches(key, at) {
		if slot := only.lastAt(key, at); s.ties[slot] == tie {
			return slot
		}
	}
	return None
}

// compact starts afresh with the rows that are left, once most slots are dead. That also forgets the keys that have none.
func (s *Series) compact(arena *record.Arena) {
	if spare := s.used - s.live - s.Len(); spare <= 0 || spare <= slackSlots && !s.Full() {
		return
	}
	fresh := newSeries(s.form)
	defer arena.Release(arena.Mark())
	s.exportKeys(s.allKeys(arena), arena, func(keys []uint32, partials *record.Batch) bool {
		for row, key := range fresh.add(partials, false, arena) {
			if fresh.Wake(key, s.due[keys[row]]); s.isWhole(keys[row]) {
				fresh.markWhole(key)
			}
		}
		return true
	})
	if s.form.Coarse {
		// Input that ends never pauses, so as many rows are about to come again.
		for i := range s.sides {
			fresh.sides[i].inherit(&s.sides[i])
		}
	}
	*s = *fresh
}

// inherit moves a side into the memory of one that is of no more use.
func (s *side) inherit(old *side) {
	s.pool = movedInto(old.pool, s.pool)
	if rows, ok := s.rows.(*records); ok {
		for i := range rows.columns {
			column, room := &rows.columns[i], &old.rows.(*records).columns[i]
			column.nulls, column.words = movedInto(room.nulls, column.nulls), movedInto(room.words, column.words)
			column.text = movedInto(room.text, column.text)
		}
	}
}

// movedInto returns values in the memory of old, unless little of that was in use.
func movedInto[T any](old, values []T) []T {
	if len(old) < cap(old)/4 {
		return values
	}
	return append(old[:0], values...)
}
