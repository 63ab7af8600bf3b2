package statemgr

import (
	"math"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/simd"
)

// Missing is the number of a key that an Index does not have.
const Missing = math.MaxUint32

// Index numbers keys from 0. Once all have been added, any number of goroutines may search it.
type Index struct{ grouper grouper }

// NewIndex returns an empty index of keys that have at least one column.
func NewIndex(kinds []record.Type) *Index { return &Index{newGrouper(kinds, false)} }

// Len returns the number of keys.
func (x *Index) Len() int { return x.grouper.size() }

// Add returns the number of each row's key, adding those that are new.
func (x *Index) Add(keys []record.Column, rows int, arena *record.Arena) []uint32 {
	return x.grouper.identify(keys, rows, arena)
}

// Find returns the number of each row's key, or Missing. As in SQL, a key with a null equals none.
func (x *Index) Find(columns []record.Column, rows int, arena *record.Arena) []uint32 {
	return x.grouper.find(columns, rows, arena)
}

func (g grouper) find(columns []record.Column, rows int, arena *record.Arena) []uint32 {
	numbers, ids := arena.Indexes(rows), arena.Indexes(rows)
	keys := recast[key](rows, arena)
	clear(numbers)
	// No pair holds Missing, so a row that misses on one level misses on the rest.
	for i, level := range g {
		column := &columns[i]
		if level.strings == nil {
			level.pair(column, numbers, keys, arena)
		} else {
			simd.Pack(keys, column.Text, column.Spans)
			if level.strings.find(keys, column, ids); level.pairs == nil {
				copy(numbers, ids)
				continue
			}
			for row, id := range ids {
				keys[row] = key{Low: uint64(id), High: uint64(numbers[row])}
			}
		}
		level.pairs.find(keys, nil, numbers)
	}
	for i := range g {
		for row, null := range columns[i].Nulls {
			if null {
				numbers[row] = Missing
			}
		}
	}
	return numbers
}

// find is identify that adds nothing.
func (d *dictionary) find(keys []key, strings *record.Column, ids []uint32) {
	var missed [lookUpRows]uint32
	for from := 0; from < len(keys); from += lookUpRows {
		to := min(from+lookUpRows, len(keys))
		for _, miss := range d.LookUp(keys[from:to], ids[from:to], missed[:]) {
			var slot uint64
			row := from + int(miss)
			if keys[row].High == tagUnresolved {
				slot = d.seekLong(strings.Bytes(row), d.hashLong(strings.Bytes(row)))
			} else {
				slot = d.seekShort(keys[row])
			}
			// An empty slot holds 0, which makes Missing.
			ids[row] = d.Slots[slot] - 1
		}
	}
}
