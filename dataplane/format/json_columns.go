package format

import (
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// convert builds the column of a field from the values that were found in its slot.
func (c *jsonChunk) convert(column *record.Column, field *pipeline.SourceField, slot int) {
	*column = record.NewColumn(field.Type, len(c.lines), c.arena)
	if field.Type == record.String || field.Type == record.JSON {
		c.copyText(column, field, slot)
	} else {
		c.parseScalars(column, field, slot)
	}
}

// valueAt returns where a row's value lies, and its first byte, which for a missing value is that of null.
func (c *jsonChunk) valueAt(row, slot int) (from, to int, first byte) {
	span := c.found[row*c.slots+slot]
	if span.End == 0 {
		return 0, 0, 'n'
	}
	return int(span.Start), int(span.End), c.text.byteAt(int(span.Start))
}

// copyText lays the values out in order with a newline after each, as the text kernels like them.
func (c *jsonChunk) copyText(column *record.Column, field *pipeline.SourceField, slot int) {
	rows, room := len(c.lines), 0
	for row := range rows {
		room += c.found[row*c.slots+slot].Len() + 1
	}
	text, end := c.arena.Text(room), 0
	verbatim := field.Type == record.JSON
	for row := range rows {
		start := end
		switch from, to, first := c.valueAt(row, slot); {
		case first == '"' && !verbatim:
			end += c.unescape(text[end:], from+1, to-1)
		case first == 'n':
			c.setNull(column, row)
		case (first == '{' || first == '[') && !verbatim:
			c.fail(row, notScalar.reason(field, c.bytes[from:to]))
		default:
			end += copy(text[end:], c.bytes[from:to])
		}
		column.Spans[row] = record.Span{Start: uint32(start), End: uint32(end)}
		text[end] = '\n'
		end++
	}
	column.Text = text[:end]
}

func (c *jsonChunk) parseScalars(column *record.Column, field *pipeline.SourceField, slot int) {
	rows := c.rowsWithKey(column, slot)
	if field.Type == record.Int {
		rows = c.parseShortInts(column.Ints, rows, slot)
	}
	for _, listed := range rows {
		row := int(listed)
		from, to, first := c.valueAt(row, slot)
		text := c.bytes[from:to]
		if first == '"' {
			text = c.unquote(from+1, to-1)
		}
		if first == 'n' || len(text) == 0 {
			c.setNull(column, row)
		} else if p := parseScalar(column, row, text, field); p != 0 {
			if first == '{' || first == '[' {
				p = notScalar
			}
			c.fail(row, p.reason(field, text))
		}
	}
}

// rowsWithKey returns the rows that have a value in a slot, and makes the others null.
// It has no branch for each, since where records are of several kinds that would often be mispredicted.
func (c *jsonChunk) rowsWithKey(column *record.Column, slot int) []uint32 {
	rows, nulls, count := c.arena.Indexes(len(c.lines)), c.arena.Bools(len(c.lines)), 0
	found, slots := c.found, c.slots
	for row := range nulls {
		end := found[row*slots+slot].End
		rows[count], nulls[row] = uint32(row), end == 0
		count += int(min(end, 1))
	}
	if count < len(rows) {
		column.Nulls = nulls
		clear(column.Floats)
	}
	return rows[:count]
}

// parseShortInts sets those of some rows that are just digits, and at most two words of them. It returns the others.
func (c *jsonChunk) parseShortInts(values []int64, rows []uint32, slot int) []uint32 {
	found, slots, text, others := c.found, c.slots, c.text, rows[:0]
	for _, row := range rows {
		span := found[int(row)*slots+slot]
		word := firstDigits(text.from(int(span.Start)), span.Len())
		value, faults := eightDigits(word), nonDigits(word)
		if span.Len() > 8 {
			word = firstDigits(text.from(int(span.End)-8), 8)
			value, faults = value*1e8+eightDigits(word), faults|nonDigits(word)
		}
		if values[row] = value; faults != 0 || span.Len() > 16 {
			others = append(others, row)
		}
	}
	return others
}

// unquote returns the value of the string in [from, to), which it copies only if there are escapes.
func (c *jsonChunk) unquote(from, to int) []byte {
	if c.stops.nextMark(from) == to {
		return c.bytes[from:to]
	}
	text := c.arena.Text(to - from)
	return text[:c.unescape(text, from, to)]
}
