package code

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"

	"github.com/tsalps/tsalps/pipeline/record"
)

// A packed row holds several fields in one string, which is how they wait in a keyed step. Each is there by its
// name and type, so that state outlives a version of the code that reads other fields. Nulls are left out.
//
//	field   a tag in 4 bytes, and the value
//	number  8 bytes, for a time and a bool too; its tag is even
//	text    its length in 4 bytes, and its bytes; its tag is odd. A list is a text that is made of texts
//
// Checkpoints hold this encoding, so a change to it needs a new version of theirs.
const tagBytes, lengthBytes, numberBytes = 4, 4, 8

func tagOf(field record.Field) uint32 {
	tag := crc32.ChecksumIEEE([]byte(field.Type.String() + " " + field.Name))
	if field.Type == record.String || field.Type == record.JSON || field.Type == record.List {
		return tag | 1
	}
	return tag &^ 1
}

// Pack returns a String column with the packed rows of some columns. An int may stand for a field that is a float.
func Pack(fields record.Schema, columns []record.Column, rows int, arena *record.Arena) record.Column {
	tags := arena.Indexes(len(fields))
	for i, field := range fields {
		tags[i] = tagOf(field)
	}
	packed := record.NewColumn(record.String, rows, arena)
	size := (&record.Batch{Rows: rows, Columns: columns}).Size() + rows*len(fields)*tagBytes
	data := arena.Text(size)[:0]
	for row := range rows {
		start := len(data)
		for i := range columns {
			if column := &columns[i]; !column.IsNull(row) {
				data = appendValue(binary.LittleEndian.AppendUint32(data, tags[i]), column, row, fields[i].Type)
			}
		}
		packed.Spans[row] = record.Span{Start: uint32(start), End: uint32(len(data))}
	}
	packed.Text = slices.Grow(data, record.Padding)
	return packed
}

func appendValue(data []byte, column *record.Column, row int, as record.Type) []byte {
	var bits uint64
	switch {
	case as == record.List:
		start := len(data)
		data = append(data, make([]byte, lengthBytes)...)
		for _, item := range column.Items[column.Spans[row].Start:column.Spans[row].End] {
			data = appendText(data, column.Text[item.Start:item.End])
		}
		binary.LittleEndian.PutUint32(data[start:], uint32(len(data)-start-lengthBytes))
		return data
	case as == record.String || as == record.JSON:
		return appendText(data, column.Bytes(row))
	case as == record.Bool:
		if column.Bools[row] {
			bits = 1
		}
	case column.Type == record.Float:
		bits = math.Float64bits(column.Floats[row])
	case as == record.Float:
		bits = math.Float64bits(float64(column.Ints[row]))
	default:
		bits = uint64(column.Ints[row])
	}
	return binary.LittleEndian.AppendUint64(data, bits)
}

func appendText(data, text []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(data, uint32(len(text))), text...)
}

// Unpack is the inverse of Pack. A field that a row was packed without is null.
func Unpack(fields record.Schema, packed *record.Column, arena *record.Arena) []record.Column {
	columns := arena.Columns(len(fields))
	for i, field := range fields {
		column, tag := record.NewColumn(field.Type, len(packed.Spans), arena), tagOf(field)
		if column.Spans != nil {
			column.Text = packed.Text
		}
		for row, whole := range packed.Spans {
			value, found := find(packed.Text, whole, tag)
			if !found && column.Nulls == nil {
				column.Nulls = arena.Bools(len(packed.Spans))
				clear(column.Nulls)
			}
			if setValue(&column, row, packed.Text, value); !found {
				column.Nulls[row] = true
			}
		}
		columns[i] = column
	}
	return columns
}

// find returns where the value with a tag lies in a row.
func find(data []byte, row record.Span, wanted uint32) (value record.Span, found bool) {
	for at := row.Start; at < row.End; at = value.End {
		tag := binary.LittleEndian.Uint32(data[at:])
		if value = (record.Span{Start: at + tagBytes, End: at + tagBytes + numberBytes}); tag&1 != 0 {
			value = textAt(data, at+tagBytes)
		}
		if tag == wanted {
			return value, true
		}
	}
	return record.Span{}, false
}

func textAt(data []byte, at uint32) record.Span {
	return record.Span{Start: at + lengthBytes, End: at + lengthBytes + binary.LittleEndian.Uint32(data[at:])}
}

func setValue(column *record.Column, row int, data []byte, value record.Span) {
	var bits uint64
	if column.Spans == nil && value.Len() > 0 {
		bits = binary.LittleEndian.Uint64(data[value.Start:])
	}
	switch column.Type {
	case record.List:
		first := len(column.Items)
		for at := value.Start; at < value.End; at = column.Items[len(column.Items)-1].End {
			column.Items = append(column.Items, textAt(data, at))
		}
		column.Spans[row] = record.Span{Start: uint32(first), End: uint32(len(column.Items))}
	case record.String, record.JSON:
		column.Spans[row] = value
	case record.Bool:
		column.Bools[row] = bits != 0
	case record.Float:
		column.Floats[row] = math.Float64frombits(bits)
	default:
		column.Ints[row] = int64(bits)
	}
}
