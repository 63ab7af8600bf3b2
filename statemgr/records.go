package statemgr

import (
	"slices"

	"github.com/tsalps/tsalps/pipeline/record"
)

// None is the slot of a record whose values are all null.
const None uint32 = 0

// NewRecordForm lays out partials that are whole records, for a join: the keys, a time, and for each side a
// mark and values of the given types. A batch holds records of one side, and the other sides' columns are absent.
func NewRecordForm(keys []record.Type, sides [][]record.Type, series SeriesLayout, coarse bool) *Form {
	series.Apart, series.sides = true, sides
	form := NewForm(Layout{
		Keys: append(slices.Clone(keys), record.Time), Routed: len(keys), Coarse: coarse,
		Series: &series,
	})
	form.width = form.markColumn(len(sides))
	return form
}

// markColumn returns the first column of a side.
func (f *Form) markColumn(side int) int {
	column := len(f.Keys)
	for _, values := range f.Series.sides[:side] {
		column += 1 + len(values)
	}
	return column
}

// sideOf returns the side of partials and, if they are records, their marks.
func (f *Form) sideOf(partials *record.Batch) (side int, marks []bool) {
	for side := range f.Series.sides {
		if column := &partials.Columns[f.markColumn(side)]; column.Type != 0 {
			return side, column.Bools
		}
	}
	return 0, nil
}

// LiftRecords returns the columns of partials that hold records of one side. keys ends with their time.
func (f *Form) LiftRecords(side int, keys, values []record.Column, arena *record.Arena) []record.Column {
	columns, first := arena.Columns(f.width), f.markColumn(side)
	copy(columns, keys)
	columns[first] = record.NewColumn(record.Bool, len(keys[f.Routed].Ints), arena)
	clear(columns[first].Bools)
	copy(columns[first+1:], values)
	return columns
}

// records holds the values of one side's records, a slot for each.
type records struct {
	width, first int
	columns      []recordColumn
}

func newRecords(form *Form, side int) *records {
	r := &records{width: form.width, first: form.markColumn(side) + 1}
	for _, kind := range form.Series.sides[side] {
		r.columns = append(r.columns, newRecordColumn(kind))
	}
	return r
}

// resize has only to drop all records, since each takes the next slot by itself.
func (r *records) resize(count int) {
	for i := 0; count == 0 && i < len(r.columns); i++ {
		r.columns[i].reset()
	}
}

func (r *records) merge(slots []uint32, partials []record.Column, _ *record.Arena) {
	for i := range r.columns {
		r.columns[i].append(int(slots[0]), len(slots), &partials[r.first+i])
	}
}

func (r *records) textSize() (size textSize) {
	for i := range r.columns {
		size.add(textSize{len(r.columns[i].text), r.columns[i].widest})
	}
	return size
}

func (r *records) export(slots []uint32, keyBytes int, arena *record.Arena, yield piece) bool {
	mark, from := arena.Mark(), 0
	for some := range slices.Chunk(slots, rowsOf(keyBytes+r.textSize().widest)) {
		partials := record.Batch{Rows: len(some), Columns: arena.Columns(r.width)}
		for i := range r.columns {
			partials.Columns[r.first+i] = r.columns[i].take(some, arena)
		}
		if !yield(countFrom(from, arena.Indexes(len(some))), &partials) {
			return false
		}
		arena.Release(mark)
		from += len(some)
	}
	return true
}

// rowsOf returns how many rows a batch may have, if each has so much text.
func rowsOf(textBytes int) int { return min(exportRows, 1+exportBytes/(1+textBytes)) }

// BatchRows returns how many rows, each of a key and a record of every side, make a batch of moderate size.
// With records of the usual length it stays in a processor's cache.
func (s *Series) BatchRows() int {
	const cachedBytes = 256 << 10
	usual := 1
	for i := range s.sides {
		usual += s.sides[i].rows.textSize().total / int(s.sides[i].next)
	}
	return min(rowsOf(s.textSize().widest), 1+cachedBytes/usual)
}

// Keys returns the columns of some keys.
func (s *Series) Keys(keys []uint32, arena *record.Arena) []record.Column {
	columns := arena.Columns(s.form.Routed)
	s.grouper.export(keys, columns, arena)
	return columns
}

func (s *Series) column(side, value int) *recordColumn {
	return &s.sides[side].rows.(*records).columns[value]
}

// Values returns one value of some records of a side. The column is absent if it always came so.
func (s *Series) Values(side, value int, slots []uint32, arena *record.Arena) record.Column {
	return s.column(side, value).take(slots, arena)
}

// Has reports whether a record's value is not null.
func (s *Series) Has(side, value int, slot uint32) bool { return !s.column(side, value).nulls[slot] }

// Compare orders two records by one value: integers and times by size, and others in some way that never changes.
func (s *Series) Compare(side, value int, a, b uint32) int {
	return s.column(side, value).compare(a, b)
}

// Int returns a value of one record, which must be an integer or a time and not absent.
func (s *Series) Int(side, value int, slot uint32) int64 { return s.column(side, value).words[slot] }

// Bytes returns a value of one record, which must be a string and not absent. It stays good until the loop goes on.
func (s *Series) Bytes(side, value int, slot uint32) []byte { return s.column(side, value).bytes(slot) }

// IsNull reports whether a value of one record is null or absent.
func (s *Series) IsNull(side, value int, slot uint32) bool {
	return s.column(side, value).bare() || !s.Has(side, value, slot)
}
