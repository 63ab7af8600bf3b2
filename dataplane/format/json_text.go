package format

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/simd"
)

// padded is memory that is read without bounds checks. That is safe because a
// chunk ends with a newline, which stops every scan, and because record.Padding
// bytes follow it, so a word can be loaded wherever a scan stands.
type padded struct{ start unsafe.Pointer }

func newPadded(text []byte) padded {
	return padded{unsafe.Pointer(unsafe.SliceData(text[:len(text)+record.Padding]))}
}

func (p padded) byteAt(at int) byte { return *(*byte)(unsafe.Add(p.start, at)) }

func (p padded) wordAt(at int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(p.start, at))[:])
}

// nextMark treats p as one bit for each byte of a chunk, and returns the first marked position from at on.
func (p padded) nextMark(at int) int {
	marks := p.wordAt(at>>3) >> (at & 7)
	for marks == 0 {
		at = at&^7 + 64
		marks = p.wordAt(at >> 3)
	}
	return at + bits.TrailingZeros64(marks)
}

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
// its quotes, and returns its length. dst needs room for to-from bytes.
func (t *jsonText) unescape(dst []byte, from, to int) int {
	size := 0
	for {
		stop := t.stops.nextMark(from)
		size += copy(dst[size:], t.bytes[from:stop])
		if stop == to {
			return size
		}
		if letter := t.text.byteAt(stop + 1); letter != 'u' {
			dst[size] = escapedByte(letter)
			size, from = size+1, stop+len(`\n`)
			continue
		}
		var character rune
		character, from = t.escapedRune(stop)
		size += utf8.EncodeRune(dst[size:], character)
	}
}

// escapedByte returns what a backslash followed by letter stands for.
func escapedByte(letter byte) byte {
	switch letter {
	case 'b':
		return '\b'
	case 'f':
		return '\f'
	case 'n':
		return '\n'
	case 'r':
		return '\r'
	case 't':
		return '\t'
	}
	return letter
}

// escapedRune reads a \u escape, or a surrogate pair of them. Half a pair becomes U+FFFD.
func (t *jsonText) escapedRune(at int) (character rune, end int) {
	const size = len(`\u0000`)
	character, end = hexRune(t.text.wordAt(at+2)), at+size
	if !utf16.IsSurrogate(character) {
		return character, end
	}
	if t.text.byteAt(end) == '\\' && t.text.byteAt(end+1) == 'u' {
		if pair := utf16.DecodeRune(character, hexRune(t.text.wordAt(end+2))); pair != utf8.RuneError {
			return pair, end + size
		}
	}
	return utf8.RuneError, end
}

// hexRune reads the four hexadecimal digits at the start of word.
func hexRune(word uint64) rune {
	// A letter has bit 6 set, and its low four bits are 9 short of its value.
	digits := word&0x0f0f0f0f + 9*(word>>6&0x01010101)
	pairs := digits<<4 | digits>>8
	return rune(pairs&0xff<<8 | pairs>>16&0xff)
}
