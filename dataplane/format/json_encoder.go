package format

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"

	"github.com/tsalps/tsalps/pipeline/record"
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

func (e *jsonEncoder) Append(dst []byte, batch *record.Batch) []byte {
	var times timeWriter
	for row := range batch.Rows {
		dst = append(dst, '{')
		for i, label := range e.labels {
			dst = appendJSONValue(appendPadded(dst, label), &batch.Columns[i], row, &times)
		}
		dst = append(dst, '}', '\n')
	}
	return dst
}

func appendJSONValue(dst []byte, column *record.Column, row int, times *timeWriter) []byte {
	if column.IsNull(row) {
		return append(dst, "null"...)
	}
	switch column.Type {
	case record.String:
		return appendJSONString(dst, column.Bytes(row))
	case record.Int:
		return strconv.AppendInt(dst, column.Ints[row], 10)
	case record.Float:
		return appendFloat(dst, column.Floats[row])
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

// appendFloat writes the fewest digits that read back as value, with an exponent where JavaScript has one.
func appendFloat(dst []byte, value float64) []byte {
	if size := math.Abs(value); size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.AppendFloat(dst, value, 'e', -1, 64)
	}
	return strconv.AppendFloat(dst, value, 'f', -1, 64)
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
