package statemgr

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/tsalps/tsalps/pipeline/record"
)

// recordColumn is a column that grows, with a value for each slot. It has only None as long as it has been given absent columns.
type recordColumn struct {
	kind  record.Type
	nulls []bool
	// words holds the bits of each value, or where its text ends. The text of a list is its items, each after its length.
	words  []int64
	text   []byte
	widest int
}

func newRecordColumn(kind record.Type) recordColumn {
	return recordColumn{kind: kind, nulls: []bool{None: true}, words: []int64{None: 0}}
}

func (c *recordColumn) reset() {
	c.nulls, c.words, c.text, c.widest = c.nulls[:1], c.words[:1], c.text[:0], 0
}

func (c *recordColumn) bare() bool { return len(c.words) == 1 }

// append sets so many slots, from the first that is free. Absent values are zeros.
func (c *recordColumn) append(first, rows int, column *record.Column) {
	if column.Type == 0 && c.bare() {
		return
	}
	c.words, c.nulls = resized(roomFor(c.words, rows), first+rows), resized(roomFor(c.nulls, rows), first+rows)
	copy(c.nulls[first:], column.Nulls)
	words := c.words[first:]
	copy(words, column.Ints)
	for row, value := range column.Floats {
		words[row] = int64(math.Float64bits(value))
	}
	for row, value := range column.Bools {
		if value {
			words[row] = 1
		}
	}
	for row, span := range column.Spans {
		start := len(c.text)
		switch c.text = roomFor(c.text, span.Len()); {
		case column.IsNull(row):
		case c.kind == record.List:
			for _, item := range column.Items[span.Start:span.End] {
				c.text = appendLong(c.text, column.Text[item.Start:item.End])
			}
		default:
			c.text = append(c.text, column.Text[span.Start:span.End]...)
		}
		words[row], c.widest = int64(len(c.text)), max(c.widest, len(c.text)-start)
	}
}

func (c *recordColumn) bytes(slot uint32) []byte {
	return c.text[c.words[max(slot, 1)-1]:c.words[slot]]
}

func (c *recordColumn) take(slots []uint32, arena *record.Arena) record.Column {
	if c.bare() && slices.Max(slots) != None {
		return record.Column{}
	}
	column, nulls := record.NewColumn(c.kind, len(slots), arena), arena.Bools(len(slots))
	for row, slot := range slots {
		nulls[row] = c.nulls[slot]
	}
	if slices.Contains(nulls, true) {
		column.Nulls = nulls
	}
	switch c.kind {
	case record.Float:
		for row, slot := range slots {
			column.Floats[row] = math.Float64frombits(uint64(c.words[slot]))
		}
	case record.Bool:
		for row, slot := range slots {
			column.Bools[row] = c.words[slot] != 0
		}
	case record.String, record.JSON:
		c.takeText(slots, &column, arena)
	case record.List:
		c.takeLists(slots, &column, arena)
	default:
		for row, slot := range slots {
			column.Ints[row] = c.words[slot]
		}
	}
	return column
}

func (c *recordColumn) textBytes(slots []uint32) (size int) {
	for _, slot := range slots {
		size += len(c.bytes(slot))
	}
	return size
}

// takeText puts a newline after each value, as the text kernels like it.
func (c *recordColumn) takeText(slots []uint32, column *record.Column, arena *record.Arena) {
	text, end := arena.Text(c.textBytes(slots)+len(slots)), 0
	for row, slot := range slots {
		start := end
		end += copy(text[start:], c.bytes(slot))
		column.Spans[row], text[end] = record.Span{Start: uint32(start), End: uint32(end)}, '\n'
		end++
	}
	column.Text = text
}

func (c *recordColumn) takeLists(slots []uint32, column *record.Column, arena *record.Arena) {
	size := c.textBytes(slots)
	text, items := arena.Text(size)[:0], arena.Spans(size / lengthBytes)[:0]
	for row, slot := range slots {
		first := len(items)
		for rest := c.bytes(slot); len(rest) > 0; {
			start, end := len(text), lengthBytes+binary.LittleEndian.Uint32(rest)
			text, rest = append(text, rest[lengthBytes:end]...), rest[end:]
			items = append(items, record.Span{Start: uint32(start), End: uint32(len(text))})
			text = append(text, '\n')
		}
		column.Spans[row] = record.Span{Start: uint32(first), End: uint32(len(items))}
	}
	column.Text, column.Items = text, items
}

func (c *recordColumn) compare(a, b uint32) int {
	switch {
	case c.bare():
		return 0
	case len(c.text) > 0:
		return bytes.Compare(c.bytes(a), c.bytes(b))
	default:
		return cmp.Compare(c.words[a], c.words[b])
	}
}
