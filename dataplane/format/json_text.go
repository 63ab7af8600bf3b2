package format

import (
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/simd"
)

// jsonText is a chunk of lines, with the marks of simd.MarkJSON.
type jsonText struct {
	bytes             []byte
	text, stops, ends padded
}

func markJSON(text []byte, arena *record.Arena) jsonText {
	size := (len(text) + 7) / 8
	stops, ends := arena.Text(size), arena.Text(size)
	simd.MarkJSON(text, stops, ends)
	return jsonText{bytes: text, text: newPadded(text), stops: newPadded(stops), ends: newPadded(ends)}
}

// unescape writes the value of the valid string that lies in [from, to), between
// its quotes, and returns its length. dst has room for to-from bytes, and is padded.
func (t *jsonText) unescape(dst []byte, from, to int) int {
	const stride = 48
	text, out, size := t.text, newPadded(dst), 0
	for {
		// Copy a stride whatever it holds, and then see how much of it was plain.
		*out.vectorAt(size) = *text.vectorAt(from)
		*out.vectorAt(size + 16) = *text.vectorAt(from + 16)
		*out.vectorAt(size + 32) = *text.vectorAt(from + 32)
		stops := t.stops.marksAt(from) & (1<<stride - 1)
		if stops == 0 {
			size, from = size+stride, from+stride
			continue
		}
		plain := bits.TrailingZeros64(stops)
		if size, from = size+plain, from+plain; from == to {
			return size
		}
		for text.byteAt(from) == '\\' {
			if letter := text.byteAt(from + 1); letter != 'u' {
				dst[size] = escapedByte(letter)
				size, from = size+1, from+len(`\n`)
				continue
			}
			character := hexRune(text.wordAt(from + 2))
			if from += len(`\u0000`); utf16.IsSurrogate(character) {
				character, from = t.completePair(character, from)
			}
			size += utf8.EncodeRune(dst[size:], character)
		}
	}
}

// completePair joins a surrogate with the escape at a position. Half a pair becomes U+FFFD.
func (t *jsonText) completePair(first rune, at int) (character rune, end int) {
	if t.text.byteAt(at) == '\\' && t.text.byteAt(at+1) == 'u' {
		if pair := utf16.DecodeRune(first, hexRune(t.text.wordAt(at+2))); pair != utf8.RuneError {
			return pair, at + len(`\u0000`)
		}
	}
	return utf8.RuneError, at
}

// escapedByte returns what a backslash followed by letter stands for.
func escapedByte(letter byte) byte {
	const fromB = "\b...\f.......\n...\r.\t" // by distance from b
	if at := int(letter - 'b'); at < len(fromB) {
		return fromB[at]
	}
	return letter
}

// hexRune reads the four hexadecimal digits at the start of word.
func hexRune(word uint64) rune {
	// A letter has bit 6 set, and its low four bits are 9 short of its value.
	digits := word&0x0f0f0f0f + 9*(word>>6&0x01010101)
	pairs := digits<<4 | digits>>8
	return rune(pairs&0xff<<8 | pairs>>16&0xff)
}
