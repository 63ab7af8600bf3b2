package statemgr

import (
	"slices"

	"github.com/tsalps/tsalps/pipeline/record"
)

// Buffer is a batch of partials that grows, in memory of its own. The zero Buffer is empty.
type Buffer struct{ batch record.Batch }

// Batch returns the partials, which live until the buffer changes.
func (b *Buffer) Batch() *record.Batch { return &b.batch }

// Takes reports whether partials have the same columns as those that it holds.
func (b *Buffer) Takes(partials *record.Batch) bool {
	return b.batch.Rows == 0 ||
		slices.EqualFunc(b.batch.Columns, partials.Columns, func(x, y record.Column) bool { return x.Type == y.Type })
}

// Add copies partials that it takes. The first take no more memory than they need.
func (b *Buffer) Add(partials *record.Batch) {
	b.batch.Columns = resized(b.batch.Columns, len(partials.Columns))
	for i := range partials.Columns {
		to, from := &b.batch.Columns[i], &partials.Columns[i]
		if to.Type != from.Type {
			*to = record.Column{Type: from.Type}
		}
		if from.Type != 0 {
			appendColumn(to, from, b.batch.Rows, partials.Rows)
		}
	}
	b.batch.Rows += partials.Rows
}

// Reset empties the buffer, and keeps its memory.
func (b *Buffer) Reset() {
	for i := range b.batch.Columns {
		c := &b.batch.Columns[i]
		c.Nulls, c.Ints, c.Floats, c.Bools = c.Nulls[:0], c.Ints[:0], c.Floats[:0], c.Bools[:0]
		c.Spans, c.Items, c.Text = c.Spans[:0], c.Items[:0], c.Text[:0]
	}
	b.batch.Rows = 0
}

// Bytes returns about how much memory the buffer takes.
func (b *Buffer) Bytes() int {
	bytes := bytesOf(b.batch.Columns)
	for i := range b.batch.Columns {
		c := &b.batch.Columns[i]
		bytes += len(c.Nulls) + len(c.Bools) + len(c.Text) + 8*(len(c.Ints)+len(c.Floats)+len(c.Spans)+len(c.Items))
	}
	return bytes
}

// appendColumn adds more rows to a column that has so many.
func appendColumn(to, from *record.Column, rows, more int) {
	if from.Nulls != nil || to.Nulls != nil {
		to.Nulls = resized(to.Nulls, rows+more)
		copy(to.Nulls[rows:], from.Nulls)
	}
	to.Ints, to.Floats = append(to.Ints, from.Ints...), append(to.Floats, from.Floats...)
	to.Bools = append(to.Bools, from.Bools...)
	switch from.Type {
	case record.String, record.JSON:
		to.Spans, to.Text = appendTexts(to.Spans, to.Text, from.Spans, from.Text)
	case record.List:
		for _, list := range from.Spans {
			first := len(to.Items)
			to.Items, to.Text = appendTexts(to.Items, to.Text, from.Items[list.Start:list.End], from.Text)
			to.Spans = append(to.Spans, record.Span{Start: uint32(first), End: uint32(len(to.Items))})
		}
	default:
	}
}

// appendTexts adds the values that some spans cut out of a source. Those
// that lie in a row with a byte between, as a decoder leaves them, are copied at once.
func appendTexts(spans []record.Span, text []byte, more []record.Span, source []byte) ([]record.Span, []byte) {
	size := record.Padding
	for _, span := range more {
		size += span.Len() + 1
	}
	spans, text = slices.Grow(spans, len(more)), slices.Grow(text, size)
	for len(more) > 0 {
		count := 1
		for count < len(more) && more[count].Start == more[count-1].End+1 {
			count++
		}
		shift := uint32(len(text)) - more[0].Start
		for _, span := range more[:count] {
			spans = append(spans, record.Span{Start: span.Start + shift, End: span.End + shift})
		}
		text, more = append(text, source[more[0].Start:more[count-1].End]...), more[count:]
	}
	return spans, text
}
