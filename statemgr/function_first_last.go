package statemgr

import (
	"bytes"
	"math"

	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/record"
)

// OrderColumns is how many Int columns say when and where a record came, the most telling first.
const OrderColumns = 3

// picker keeps the value of each group's first or last record. Its partials are the value and then the record's order.
type picker struct {
	column int
	kind   record.Type
	// flip is all ones for last, so that the wanted record always has the least order.
	flip  int64
	picks []pick
	// texts holds the values if they are text.
	texts texts
}

type pick struct {
	order [OrderColumns]int64
	bits  uint64
	seen  bool
}

func newPicker(a aggregate) accumulator {
	p := &picker{column: a.value, kind: a.Argument}
	if a.Function == expression.Last {
		p.flip = -1
	}
	return p
}

func (p *picker) holdsText() bool { return p.kind == record.String || p.kind == record.JSON }

func (p *picker) textSize() textSize { return p.texts.textSize() }

func (p *picker) resize(groups int) {
	if p.picks = resized(p.picks, groups); p.holdsText() {
		p.texts.resize(groups)
	}
}

func (p *picker) bytes() int { return bytesOf(p.picks) + p.texts.bytes() }

func (p *picker) merge(groups []uint32, partials []record.Column, _ *record.Arena) {
	values, holdsText := &partials[p.column], p.holdsText()
	times, records, parts := partials[p.column+1].Ints, partials[p.column+2].Ints, partials[p.column+3].Ints
	for row, group := range groups {
		if held := &p.picks[group]; values.IsNull(row) || held.seen && times[row]^p.flip > held.order[0] {
			continue
		}
		rival := pick{order: [OrderColumns]int64{times[row] ^ p.flip, records[row] ^ p.flip, parts[row] ^ p.flip}, seen: true}
		if holdsText {
			p.offer(group, &rival, values.Bytes(row))
		} else {
			rival.bits = bitsAt(values, row)
			p.offer(group, &rival, nil)
		}
	}
}

func (p *picker) offer(group uint32, rival *pick, text []byte) {
	if !p.beats(group, rival, text) {
		return
	}
	if p.picks[group] = *rival; p.holdsText() {
		p.texts.set(group, text)
	}
}

// beats lets the lesser value win between equal orders, as rows have that come from an aggregate.
func (p *picker) beats(group uint32, rival *pick, text []byte) bool {
	held := &p.picks[group]
	for i := range OrderColumns {
		if !held.seen || rival.order[i] != held.order[i] {
			return !held.seen || rival.order[i] < held.order[i]
		}
	}
	switch {
	case p.holdsText():
		return bytes.Compare(text, p.texts.get(group)) < 0
	case p.kind == record.Float:
		return flipNegative(int64(rival.bits)) < flipNegative(int64(held.bits))
	default:
		return int64(rival.bits) < int64(held.bits)
	}
}

func (p *picker) fold(into, from []uint32) {
	for i, source := range from {
		var text []byte
		if p.holdsText() {
			text = p.texts.get(source)
		}
		if rival := p.picks[source]; rival.seen {
			p.offer(into[i], &rival, text)
		}
	}
}

func (p *picker) export(groups []uint32, partials []record.Column, arena *record.Arena) {
	values, order := record.NewColumn(p.kind, len(groups), arena), partials[p.column+1:][:OrderColumns]
	for i := range order {
		order[i] = record.NewColumn(record.Int, len(groups), arena)
	}
	if p.holdsText() {
		p.texts.export(groups, &values, arena)
	}
	for row, group := range groups {
		held := &p.picks[group]
		if !p.holdsText() {
			setBits(&values, row, held.bits)
		}
		for i := range order {
			order[i].Ints[row] = held.order[i] ^ p.flip
		}
		if !held.seen {
			setNull(&values, row, len(groups), arena)
		}
	}
	partials[p.column] = values
}

// bitsAt returns a row of a column that holds no text.
func bitsAt(column *record.Column, row int) uint64 {
	switch {
	case column.Type == record.Float:
		return math.Float64bits(column.Floats[row])
	case column.Type != record.Bool:
		return uint64(column.Ints[row])
	case column.Bools[row]:
		return 1
	default:
		return 0
	}
}

// setBits is the inverse of bitsAt.
func setBits(column *record.Column, row int, bits uint64) {
	switch column.Type {
	case record.Float:
		column.Floats[row] = math.Float64frombits(bits)
	case record.Bool:
		column.Bools[row] = bits != 0
	default:
		column.Ints[row] = int64(bits)
	}
}
