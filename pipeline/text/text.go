// Package text holds the kernels on columns of strings. Each works on the whole
// stretch of text that a column covers, a vector at a time, and then visits
// only the characters beyond ASCII one by one.
package text

import (
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/simd"
)

// Lines cuts text, which ends with a newline, into lines without their LF or CRLF.
func Lines(text []byte, arena *record.Arena) []record.Span {
	ends := find(text, simd.Class{Low: '\n', High: '\n'}, arena)
	lines := arena.Spans(len(ends))
	var start uint32
	for i, end := range ends {
		lines[i] = record.Span{Start: start, End: end}
		start = end + 1
		// Before an empty line comes a newline, so this never reaches into another line.
		if text[max(end, 1)-1] == '\r' {
			lines[i].End--
		}
	}
	return lines
}

// Lengths returns the number of characters in each row.
func Lengths(column *record.Column, arena *record.Arena) []int64 {
	lengths := arena.Ints(len(column.Spans))
	simd.Characters(lengths, column.Text, column.Spans)
	return lengths
}

// find returns the offsets of the bytes of text that are in class.
func find(text []byte, class simd.Class, arena *record.Arena) []uint32 {
	masks := simd.Match(text, class, arena)
	count := simd.Count(masks)
	if count == 0 {
		return nil
	}
	return simd.Positions(masks, arena.Indexes(count+64))
}

// sparseBytesPerRow is about how many bytes a kernel scans in the time that it takes to copy one row.
const sparseBytesPerRow = 128

// isSparse reports whether it is cheaper to copy the rows than to scan a stretch of so many bytes.
func isSparse(spans []record.Span, stretch int) bool {
	copying := sparseBytesPerRow * len(spans)
	for _, span := range spans {
		copying += 2 * span.Len()
	}
	return copying < stretch
}

// ordered returns column, or a copy if need be, with its rows in order, apart
// from each other and not far apart. It also returns the stretch that they cover.
func ordered(column *record.Column, arena *record.Arena) (record.Column, record.Span) {
	spans := column.Spans
	if len(spans) == 0 {
		return *column, record.Span{}
	}
	stretch := record.Span{Start: spans[0].Start, End: spans[len(spans)-1].End}
	inOrder := true
	for i := 1; i < len(spans) && inOrder; i++ {
		inOrder = spans[i-1].End < spans[i].Start
	}
	if inOrder && (stretch.Len() <= sparseBytesPerRow*len(spans) || !isSparse(spans, stretch.Len())) {
		return *column, stretch
	}
	dense := column.Clone(arena)
	return dense, record.Span{End: dense.Spans[len(spans)-1].End}
}
