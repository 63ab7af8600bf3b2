package step

import (
	"encoding/binary"
	"math"

	"github.com/tsalps/tsalps/pipeline/record"
)

// packed is values one after another, as an ordered step's state has them. It is part of the stored format.
//
// A word is eight bytes, and a number a varint. A field's value is a byte that is 0 for null, and otherwise is followed by a
// word, or by a length and text, or by a count and so many texts. Whoever reads it knows the types.
type packed []byte

func (p *packed) addWord(value int64) { *p = binary.LittleEndian.AppendUint64(*p, uint64(value)) }

func (p *packed) addNumber(value int) { *p = binary.AppendUvarint(*p, uint64(value)) }

func (p *packed) addBytes(text []byte) {
	p.addNumber(len(text))
	*p = append(*p, text...)
}

func (p *packed) addNull() { *p = append(*p, 0) }

// addInt adds the value of a field that is an integer.
func (p *packed) addInt(value int64) {
	*p = append(*p, 1)
	p.addWord(value)
}

func (p *packed) addTime(instant int64) {
	if instant == record.NoTime {
		p.addNull()
	} else {
		p.addInt(instant)
	}
}

func (p *packed) addString(text string) {
	*p = append(*p, 1)
	p.addNumber(len(text))
	*p = append(*p, text...)
}

// addValue adds a row of a column, which is null if the column is absent.
func (p *packed) addValue(column *record.Column, row int) {
	switch {
	case column.Type == 0 || column.IsNull(row):
		p.addNull()
	case column.Type == record.Float:
		p.addInt(int64(math.Float64bits(column.Floats[row])))
	case column.Type == record.Bool && column.Bools[row]:
		p.addInt(1)
	case column.Type == record.Bool:
		p.addInt(0)
	case column.Type == record.List:
		*p = append(*p, 1)
		p.addNumber(column.Spans[row].Len())
		for _, item := range column.Items[column.Spans[row].Start:column.Spans[row].End] {
			p.addBytes(column.Text[item.Start:item.End])
		}
	case column.Ints != nil:
		p.addInt(column.Ints[row])
	default:
		*p = append(*p, 1)
		p.addBytes(column.Bytes(row))
	}
}

// take and the methods after it read from the front.
func (p *packed) take(length int) packed {
	taken := (*p)[:length:length]
	*p = (*p)[length:]
	return taken
}

func (p *packed) word() int64 { return int64(binary.LittleEndian.Uint64(p.take(8))) }

func (p *packed) number() int {
	value, length := binary.Uvarint(*p)
	p.take(length)
	return int(value)
}

func (p *packed) bytes() packed { return p.take(p.number()) }

// value returns a field's value as it is packed.
func (p *packed) value(kind record.Type) packed {
	whole := *p
	switch {
	case p.number() == 0:
	case kind == record.List:
		for range p.number() {
			p.bytes()
		}
	case kind == record.String || kind == record.JSON:
		p.bytes()
	default:
		p.word()
	}
	return whole[:len(whole)-len(*p)]
}

// unpack returns the columns of so many rows of fields.
func (p *packed) unpack(fields record.Schema, rows int, arena *record.Arena) []record.Column {
	columns, rest := arena.Columns(len(fields)), *p
	for i, field := range fields {
		columns[i] = record.NewColumn(field.Type, rows, arena)
	}
	text := func() record.Span {
		length := len(rest.bytes())
		end := len(*p) - len(rest)
		return record.Span{Start: uint32(end - length), End: uint32(end)}
	}
	for row := range rows {
		for i := range columns {
			switch column := &columns[i]; {
			case rest.number() == 0:
				setNull(column, row, rows, arena)
			case column.Type == record.Float:
				column.Floats[row] = math.Float64frombits(uint64(rest.word()))
			case column.Type == record.Bool:
				column.Bools[row] = rest.word() != 0
			case column.Type == record.List:
				first := len(column.Items)
				for range rest.number() {
					column.Items = append(column.Items, text())
				}
				column.Spans[row] = record.Span{Start: uint32(first), End: uint32(len(column.Items))}
			case column.Ints != nil:
				column.Ints[row] = rest.word()
			default:
				column.Spans[row] = text()
			}
		}
	}
	for i := range columns {
		if columns[i].Spans != nil {
			columns[i].Text = *p
			columns[i] = columns[i].Clone(arena)
		}
	}
	return columns
}

func setNull(column *record.Column, row, rows int, arena *record.Arena) {
	if column.Nulls == nil {
		column.Nulls = arena.Bools(rows)
		clear(column.Nulls)
	}
	value := column.Slice(row, row+1)
	clear(value.Ints)
	clear(value.Floats)
	clear(value.Bools)
	clear(value.Spans)
	column.Nulls[row] = true
}
