package statemgr

import (
	"cmp"
	"math"
	"slices"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/simd"
)

// grouper numbers the distinct values of a key of several columns. It takes one
// column at a time: each level numbers the pairs of an id from the level before
// and a value of its own column, so every lookup is of 16 bytes, whatever the key.
type grouper []level

type level struct {
	kind record.Type
	// strings turns the strings of a text column into numbers.
	strings *dictionary
	// pairs is nil for a first level of strings, whose numbers are its ids already.
	pairs *dictionary
}

func newGrouper(kinds []record.Type, compact bool) grouper {
	levels := make(grouper, len(kinds))
	for i, kind := range kinds {
		levels[i].kind = kind
		if kind == record.String || kind == record.JSON {
			levels[i].strings = newDictionary(compact)
		}
		if i > 0 || levels[i].strings == nil {
			levels[i].pairs = newDictionary(compact)
		}
	}
	return levels
}

// size returns the number of groups. A key of no columns has exactly one.
func (g grouper) size() int {
	if len(g) == 0 {
		return 1
	}
	return g.last().size()
}

// last returns the dictionary that numbers the groups.
func (g grouper) last() *dictionary {
	level := g[len(g)-1]
	return cmp.Or(level.pairs, level.strings)
}

// textSize returns the size of the strings that do not fit a key.
func (g grouper) textSize() (size textSize) {
	for _, level := range g {
		if level.strings != nil {
			size.add(textSize{len(level.strings.long), level.strings.longest})
		}
	}
	return size
}

func (g grouper) reset() {
	for _, level := range g {
		if level.strings != nil {
			level.strings.reset()
		}
		if level.pairs != nil {
			level.pairs.reset()
		}
	}
}

// identify returns the group of each row, adding those that are new.
func (g grouper) identify(columns []record.Column, rows int, arena *record.Arena) []uint32 {
	groups := arena.Indexes(rows)
	keys := recast[key](rows, arena)
	if len(g) == 0 || g[0].pairs != nil {
		clear(groups)
	}
	for i, level := range g {
		column := &columns[i]
		if level.pairs == nil {
			level.identifyStrings(column, keys, groups)
			continue
		}
		level.pair(column, groups, keys, arena)
		level.pairs.identify(keys, nil, groups)
	}
	return groups
}

func (l *level) identifyStrings(column *record.Column, keys []key, ids []uint32) {
	simd.Pack(keys, column.Text, column.Spans)
	for row, null := range column.Nulls {
		if null {
			keys[row] = key{High: tagNull}
		}
	}
	l.strings.identify(keys, column, ids)
}

// pair sets keys to the values of column, each with the row's group so far.
func (l *level) pair(column *record.Column, groups []uint32, keys []key, arena *record.Arena) {
	switch l.kind {
	case record.String, record.JSON:
		ids := arena.Indexes(len(keys))
		l.identifyStrings(column, keys, ids)
		for row, id := range ids {
			keys[row] = key{Low: uint64(id), High: uint64(groups[row])}
		}
		return
	case record.Float:
		for row, value := range column.Floats {
			// Adding zero turns -0 into 0.
			keys[row] = key{Low: math.Float64bits(value + 0), High: uint64(groups[row])}
		}
	case record.Bool:
		for row, value := range column.Bools {
			keys[row] = key{High: uint64(groups[row])}
			if value {
				keys[row].Low = 1
			}
		}
	default:
		for row, value := range column.Ints {
			keys[row] = key{Low: uint64(value), High: uint64(groups[row])}
		}
	}
	for row, null := range column.Nulls {
		if null {
			keys[row] = key{High: tagNull | uint64(groups[row])}
		}
	}
}

// export sets columns to the keys of the given groups.
func (g grouper) export(groups []uint32, columns []record.Column, arena *record.Arena) {
	ids := arena.Indexes(len(groups))
	copy(ids, groups)
	for i, level := range slices.Backward(g) {
		if level.pairs == nil {
			columns[i] = level.strings.strings(level.kind, ids, arena)
		} else {
			columns[i] = level.unpair(ids, arena)
		}
	}
}

// unpair returns the level's column, and replaces ids by those of the level before.
func (l *level) unpair(ids []uint32, arena *record.Arena) record.Column {
	if l.strings != nil {
		stringIDs := arena.Indexes(len(ids))
		for row, id := range ids {
			k := l.pairs.key(id)
			stringIDs[row], ids[row] = uint32(k.Low), uint32(k.High)
		}
		return l.strings.strings(l.kind, stringIDs, arena)
	}
	column := record.NewColumn(l.kind, len(ids), arena)
	for row, id := range ids {
		k := l.pairs.key(id)
		ids[row] = uint32(k.High)
		setBits(&column, row, k.Low)
		if k.High&tagMask == tagNull {
			setNull(&column, row, len(ids), arena)
		}
	}
	return column
}
