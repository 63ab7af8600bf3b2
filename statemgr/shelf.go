package statemgr

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/tsalps/tsalps/pipeline/record"
)

// shelf is a column that grows, with a value for each slot. It has only None as long as it has been given absent columns.
type shelf struct {
	kind  record.Type
	nulls []bool
	// words holds the bits of each value, or where its text ends. The text of a list is its items, each after its length.
	words  []int64
	text   []byte
	widest int
}

func newShelf(kind record.Type) shelf {
	return shelf{kind: kind, nulls: []bool{None: true}, words: []int64{None: 0}}
}

func (s *shelf) reset() { s.nulls, s.words, s.text, s.widest = s.nulls[:1], s.words[:1], s.text[:0], 0 }

func (s *shelf) bare() bool { return len(s.words) == 1 }

// append sets so many slots, from the first that is free. Absent values are zeros.
func (s *shelf) append(first, rows int, column *record.Column) {
	if column.Type == 0 && s.bare() {
		return
	}
	s.words, s.nulls = resized(roomFor(s.words, rows), first+rows), resized(roomFor(s.nulls, rows), first+rows)
	copy(s.nulls[first:], column.Nulls)
	words := s.words[first:]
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
		start := len(s.text)
		switch s.text = roomFor(s.text, span.Len()); {
		case column.IsNull(row):
		case s.kind == record.List:
			for _, item := range column.Items[span.Start:span.End] {
				s.text = appendLong(s.text, column.Text[item.Start:item.End])
			}
		default:
			s.text = append(s.text, column.Text[span.Start:span.End]...)
		}
		words[row], s.widest = int64(len(s.text)), max(s.widest, len(s.text)-start)
	}
}

func (s *shelf) bytes(slot uint32) []byte { return s.text[s.words[max(slot, 1)-1]:s.words[slot]] }

func (s *shelf) take(slots []uint32, arena *record.Arena) record.Column {
	if s.bare() && slices.Max(slots) != None {
		return record.Column{}
	}
	column, nulls := record.NewColumn(s.kind, len(slots), arena), arena.Bools(len(slots))
	for row, slot := range slots {
		nulls[row] = s.nulls[slot]
	}
	if slices.Contains(nulls, true) {
		column.Nulls = nulls
	}
	switch s.kind {
	case record.Float:
		for row, slot := range slots {
			column.Floats[row] = math.Float64frombits(uint64(s.words[slot]))
		}
	case record.Bool:
		for row, slot := range slots {
			column.Bools[row] = s.words[slot] != 0
		}
	case record.String, record.JSON:
		s.takeText(slots, &column, arena)
	case record.List:
		s.takeLists(slots, &column, arena)
	default:
		for row, slot := range slots {
			column.Ints[row] = s.words[slot]
		}
	}
	return column
}

func (s *shelf) textBytes(slots []uint32) (size int) {
	for _, slot := range slots {
		size += len(s.bytes(slot))
	}
	return size
}

// takeText puts a newline after each value, as the text kernels like it.
func (s *shelf) takeText(slots []uint32, column *record.Column, arena *record.Arena) {
	text, end := arena.Text(s.textBytes(slots)+len(slots)), 0
	for row, slot := range slots {
		start := end
		end += copy(text[start:], s.bytes(slot))
		column.Spans[row], text[end] = record.Span{Start: uint32(start), End: uint32(end)}, '\n'
		end++
	}
	column.Text = text
}

func (s *shelf) takeLists(slots []uint32, column *record.Column, arena *record.Arena) {
	size := s.textBytes(slots)
	text, items := arena.Text(size)[:0], arena.Spans(size / lengthBytes)[:0]
	for row, slot := range slots {
		first := len(items)
		for rest := s.bytes(slot); len(rest) > 0; {
			start, end := len(text), lengthBytes+binary.LittleEndian.Uint32(rest)
			text, rest = append(text, rest[lengthBytes:end]...), rest[end:]
			items = append(items, record.Span{Start: uint32(start), End: uint32(len(text))})
			text = append(text, '\n')
		}
		column.Spans[row] = record.Span{Start: uint32(first), End: uint32(len(items))}
	}
	column.Text, column.Items = text, items
}

func (s *shelf) compare(a, b uint32) int {
	switch {
	case s.bare():
		return 0
	case len(s.text) > 0:
		return bytes.Compare(s.bytes(a), s.bytes(b))
	default:
		return cmp.Compare(s.words[a], s.words[b])
	}
}
