package statemgr

import (
	"bytes"
	"math"

	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/record"
)

func extremeFunction(argument record.Type) function {
	extreme := function{columns: 1, newAccumulator: newNumberExtreme, takes: heldLike(argument)}
	if argument == record.String {
		extreme.newAccumulator = newStringExtreme
	}
	return extreme
}

// numberExtreme is the least or the greatest of integers, times or floats.
type numberExtreme struct {
	nullable
	kind record.Type
	// A value's bits, with those of flip flipped, are its rank. The wanted value
	// has the highest, and none is below zero, where a new group starts.
	flip  uint64
	ranks []uint64
}

func newNumberExtreme(a aggregate) accumulator {
	extreme := &numberExtreme{nullable: nullable{column: a.value}, kind: a.Argument, flip: math.MaxInt64}
	if a.Function == expression.Max {
		extreme.flip = ^extreme.flip
	}
	return extreme
}

// flipNegative maps the bits of a float to an integer in the same order, and back.
func flipNegative(bits int64) int64 { return bits ^ bits>>63&math.MaxInt64 }

func (e *numberExtreme) resize(groups int) {
	e.nullable.resize(groups)
	e.ranks = resized(e.ranks, groups)
}

func (e *numberExtreme) bytes() int { return bytesOf(e.seen) + bytesOf(e.ranks) }

func (e *numberExtreme) merge(groups []uint32, partials []record.Column, arena *record.Arena) {
	groups, values := e.note(groups, &partials[e.column], arena)
	if e.kind == record.Float {
		values.Ints = arena.Ints(len(groups))
		for row, value := range values.Floats {
			values.Ints[row] = flipNegative(int64(math.Float64bits(value)))
		}
	}
	ranks, flip, numbers := e.ranks, e.flip, values.Ints[:len(groups)]
	for row, group := range groups {
		ranks[group] = max(ranks[group], uint64(numbers[row])^flip)
	}
}

func (e *numberExtreme) fold(into, from []uint32) {
	e.nullable.fold(into, from)
	for i, source := range from {
		e.ranks[into[i]] = max(e.ranks[into[i]], e.ranks[source])
	}
}

func (e *numberExtreme) export(groups []uint32, partials []record.Column, arena *record.Arena) {
	column := record.NewColumn(e.kind, len(groups), arena)
	column.Nulls = e.nulls(groups, arena)
	for row, group := range groups {
		switch number := int64(e.ranks[group] ^ e.flip); {
		case e.kind != record.Float:
			column.Ints[row] = number
		case column.IsNull(row):
			// A rank of zero is no finite float.
			column.Floats[row] = 0
		default:
			column.Floats[row] = math.Float64frombits(uint64(flipNegative(number)))
		}
	}
	partials[e.column] = column
}

// stringExtreme is the first or the last string in byte order.
type stringExtreme struct {
	texts
	column   int
	greatest bool
	seen     []bool
}

func newStringExtreme(a aggregate) accumulator {
	return &stringExtreme{column: a.value, greatest: a.Function == expression.Max}
}

func (e *stringExtreme) resize(groups int) {
	e.texts.resize(groups)
	e.seen = resized(e.seen, groups)
}

func (e *stringExtreme) bytes() int { return bytesOf(e.seen) + e.texts.bytes() }

func (e *stringExtreme) merge(groups []uint32, partials []record.Column, _ *record.Arena) {
	values := &partials[e.column]
	for row, group := range groups {
		if !values.IsNull(row) {
			e.offer(group, values.Bytes(row))
		}
	}
}

func (e *stringExtreme) offer(group uint32, value []byte) {
	if order := bytes.Compare(value, e.get(group)); !e.seen[group] || order != 0 && order > 0 == e.greatest {
		e.set(group, value)
		e.seen[group] = true
	}
}

func (e *stringExtreme) fold(into, from []uint32) {
	for i, source := range from {
		if e.seen[source] {
			e.offer(into[i], e.get(source))
		}
	}
}

func (e *stringExtreme) export(groups []uint32, partials []record.Column, arena *record.Arena) {
	column := record.NewColumn(record.String, len(groups), arena)
	e.texts.export(groups, &column, arena)
	column.Nulls = arena.Bools(len(groups))
	for row, group := range groups {
		column.Nulls[row] = !e.seen[group]
	}
	partials[e.column] = column
}
