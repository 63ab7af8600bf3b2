package text

import (
	"unicode"
	"unicode/utf8"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/simd"
)

// Case puts strings in lower or upper case, as package strings would. It is safe for concurrent use.
type Case struct {
	convert func(rune) rune
	// firstASCII is the first of the 26 ASCII letters that change, and changing has all the characters that do.
	firstASCII byte
	changing   characterSet
}

// LowerCase returns a new Case, which is worth keeping.
func LowerCase() *Case { return newCase(unicode.ToLower, 'A') }

// UpperCase returns a new Case, which is worth keeping.
func UpperCase() *Case { return newCase(unicode.ToUpper, 'a') }

func newCase(convert func(rune) rune, firstASCII byte) *Case {
	c := &Case{convert: convert, firstASCII: firstASCII}
	for _, cased := range unicode.CaseRanges {
		for character := rune(cased.Lo); character <= rune(cased.Hi); character++ {
			if convert(character) != character {
				c.changing.add(character)
			}
		}
	}
	return c
}

// Convert returns each row in the case.
func (c *Case) Convert(column record.Column, arena *record.Arena) record.Column {
	result, stretch := ordered(&column, arena)
	if stretch.Len() == 0 {
		return result
	}
	// The new text keeps the offsets of the old, so the spans are shared.
	converted := arena.Text(int(stretch.End))
	simd.SwapCase(converted[stretch.Start:], result.Text[stretch.Start:stretch.End], c.firstASCII)
	if !c.convertWide(converted[stretch.Start:], result.Text[stretch.Start:stretch.End], arena) {
		return c.convertResizing(&result, stretch.Len(), arena)
	}
	result.Text = converted
	return result
}

// convertWide converts the characters of text that are beyond ASCII. It gives up at one that changes its length, such as İ.
func (c *Case) convertWide(converted, text []byte, arena *record.Arena) bool {
	var known memo
	for _, at := range c.changing.sift(text, findWide(text, arena)) {
		character, size := utf8.DecodeRune(text[at:])
		if other := known.get(character, c.convert); other != character {
			if utf8.RuneLen(other) != size {
				return false
			}
			utf8.EncodeRune(converted[at:], other)
		}
	}
	return true
}

func (c *Case) convertResizing(column *record.Column, size int, arena *record.Arena) record.Column {
	var known memo
	// At worst two bytes become three.
	converted, spans := arena.Text(size + size/2 + 1)[:0], arena.Spans(len(column.Spans))
	for row := range spans {
		start := len(converted)
		for value := column.Bytes(row); len(value) > 0; {
			character, width := utf8.DecodeRune(value)
			converted, value = utf8.AppendRune(converted, known.get(character, c.convert)), value[width:]
		}
		spans[row] = record.Span{Start: uint32(start), End: uint32(len(converted))}
		converted = append(converted, '\n')
	}
	return record.Column{Type: record.String, Nulls: column.Nulls, Spans: spans, Text: converted}
}

// memo remembers what characters were converted to, since a text uses few of them. Its zero entries are true of NUL.
type memo [256]struct{ from, to rune }

func (m *memo) get(character rune, convert func(rune) rune) rune {
	entry := &m[uint8(character)]
	if entry.from != character {
		entry.from, entry.to = character, convert(character)
	}
	return entry.to
}
