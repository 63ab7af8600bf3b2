package text

import (
	"unicode"
	"unicode/utf8"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/simd"
)

// Lower returns each row in lower case, as strings.ToLower would.
func Lower(column *record.Column, arena *record.Arena) record.Column {
	result, stretch := ordered(column, arena)
	if stretch.Len() == 0 {
		return result
	}
	// The new text keeps the offsets of the old, so the spans are shared.
	lowered := arena.Text(int(stretch.End))
	simd.LowerASCII(lowered[stretch.Start:], result.Text[stretch.Start:stretch.End])
	if !lowerWide(lowered[stretch.Start:], arena) {
		return lowerResizing(&result, stretch.Len(), arena)
	}
	result.Text = lowered
	return result
}

// lowerWide lowers the characters beyond ASCII in place. It gives up at one
// whose lower case has another length, such as İ.
func lowerWide(text []byte, arena *record.Arena) bool {
	var lowers memo[rune]
	for _, at := range findWide(text, arena) {
		character, size := utf8.DecodeRune(text[at:])
		if lower := lowers.get(character, unicode.ToLower); lower != character {
			if utf8.RuneLen(lower) != size {
				return false
			}
			utf8.EncodeRune(text[at:], lower)
		}
	}
	return true
}

func lowerResizing(column *record.Column, size int, arena *record.Arena) record.Column {
	// At worst two bytes become three.
	lowered, spans := arena.Text(size + size/2 + 1)[:0], arena.Spans(len(column.Spans))
	for row := range spans {
		start := len(lowered)
		for value := column.Bytes(row); len(value) > 0; {
			character, width := utf8.DecodeRune(value)
			lowered, value = utf8.AppendRune(lowered, unicode.ToLower(character)), value[width:]
		}
		spans[row] = record.Span{Start: uint32(start), End: uint32(len(lowered))}
		lowered = append(lowered, '\n')
	}
	return record.Column{Type: record.String, Nulls: column.Nulls, Spans: spans, Text: lowered}
}
