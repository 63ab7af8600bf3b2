package format

import (
	"encoding/binary"
	"math/bits"
	"strconv"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/text"
)

// jsonEncoder writes one object a line.
type jsonEncoder struct {
	// labels holds what comes before each field's value: a comma if needed, its key and a colon.
	labels [][]byte
}

func newJSONEncoder(schema record.Schema) *jsonEncoder {
	e := &jsonEncoder{}
	for i, field := range schema {
		var label []byte
		if i > 0 {
			label = append(label, ',')
		}
		label = append(appendJSONString(label, pad(field.Name)), ':')
		e.labels = append(e.labels, pad(string(label)))
	}
	return e
}

func (*jsonEncoder) envelope() Envelope { return Envelope{} }

func (e *jsonEncoder) Append(dst []byte, batch *record.Batch) []byte {
	var times timeWriter
	for row := range batch.Rows {
		dst = append(e.appendObject(dst, batch, row, &times), '\n')
	}
	return dst
}

func (e *jsonEncoder) AppendRow(dst []byte, batch *record.Batch, row int) []byte {
	return e.appendObject(dst, batch, row, new(timeWriter))
}

func (e *jsonEncoder) appendObject(dst []byte, batch *record.Batch, row int, times *timeWriter) []byte {
	dst = append(dst, '{')
	for i, label := range e.labels {
		dst = appendJSONValue(appendPadded(dst, label), &batch.Columns[i], row, times)
	}
	return append(dst, '}')
}

func appendJSONValue(dst []byte, column *record.Column, row int, times *timeWriter) []byte {
	if column.IsNull(row) {
		return append(dst, "null"...)
	}
	switch column.Type {
	case record.String:
		return appendJSONString(dst, column.Bytes(row))
	case record.Int:
		return appendInt(dst, column.Ints[row])
	case record.Float:
		return text.AppendFloat(dst, column.Floats[row])
	case record.Bool:
		return strconv.AppendBool(dst, column.Bools[row])
	case record.Time:
		return append(times.appendTime(append(dst, '"'), column.Ints[row]), '"')
	case record.List:
		return appendJSONList(dst, column, column.Spans[row])
	default:
		return append(dst, column.Bytes(row)...)
	}
}

func appendJSONList(dst []byte, column *record.Column, list record.Span) []byte {
	dst = append(dst, '[')
	for i, item := range column.Items[list.Start:list.End] {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendJSONString(dst, column.Text[item.Start:item.End])
	}
	return append(dst, ']')
}

// appendJSONString quotes padded, valid UTF-8, and escapes only what JSON requires.
func appendJSONString(dst, text []byte) []byte {
	dst = append(dst, '"')
	for {
		plain := plainPrefix(text)
		dst = appendPadded(dst, text[:plain])
		if plain == len(text) {
			return append(dst, '"')
		}
		dst, text = appendEscape(dst, text[plain]), text[plain+1:]
	}
}

// plainPrefix counts the bytes at the start of padded text that need no escape.
func plainPrefix(text []byte) int {
	for at := 0; at < len(text); at += 8 {
		// A subtraction sets the high bit of the first ASCII byte that is too small, and of none before it.
		word := binary.LittleEndian.Uint64(text[at : at+8])
		quotes, backslashes := word^'"'*eachByte, word^'\\'*eachByte
		if special := ((word - ' '*eachByte) | (quotes - eachByte) | (backslashes - eachByte)) &^ word & highBits; special != 0 {
			return min(at+bits.TrailingZeros64(special)/8, len(text))
		}
	}
	return len(text)
}

func appendEscape(dst []byte, c byte) []byte {
	const hex = "0123456789abcdef"
	switch c {
	case '"', '\\':
		return append(dst, '\\', c)
	case '\n':
		return append(dst, `\n`...)
	case '\r':
		return append(dst, `\r`...)
	case '\t':
		return append(dst, `\t`...)
	}
	return append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&0xf])
}
