package format

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/tsalps/tsalps/pipeline/record"
)

// Factors and masks that treat a word as eight bytes.
const (
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte
)

// padded is memory that is reached without bounds checks. That is safe because a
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

func (p padded) vectorAt(at int) *[16]byte { return (*[16]byte)(unsafe.Add(p.start, at)) }

// from returns the memory from a position on.
func (p padded) from(at int) padded { return padded{unsafe.Add(p.start, at)} }

// marksAt treats p as one bit for each byte of a chunk, and returns at least 57 of them from a position on.
func (p padded) marksAt(at int) uint64 { return p.wordAt(at>>3) >> (at & 7) }

// nextMark returns the first marked position from at on.
func (p padded) nextMark(at int) int {
	for ; ; at += 56 {
		if marks := p.marksAt(at); marks != 0 {
			return at + bits.TrailingZeros64(marks)
		}
	}
}

// skipDigits looks at a word at a time, so that a number's length costs no mispredicted branch.
func (p padded) skipDigits(at int) int {
	for ; ; at += 8 {
		if others := nonDigits(p.wordAt(at) ^ '0'*eachByte); others != 0 {
			return at + bits.TrailingZeros64(others)>>3
		}
	}
}

// nonDigits sets the high bit of the first byte of word that is above 9, and of none before it.
func nonDigits(word uint64) uint64 { return (word + (0x7f-9)*eachByte | word) & highBits }

// skipSpace skips white space other than a newline.
func (p padded) skipSpace(at int) int {
	for {
		if c := p.byteAt(at); c > ' ' || c != ' ' && c != '\t' && c != '\r' {
			return at
		}
		at++
	}
}

func (p padded) hasPrefix(prefix string) bool {
	return unsafe.String((*byte)(p.start), len(prefix)) == prefix
}

// appendPadded appends padded text. Where it can, it moves a fixed amount, which is much faster than a call of copy.
func appendPadded(dst, text []byte) []byte {
	const short = 32
	if len(text) > short || cap(dst)-len(dst) < short {
		return append(dst, text...)
	}
	to, from := dst[len(dst):][:short], text[:short]
	*(*[short / 2]byte)(to) = [short / 2]byte(from)
	*(*[short / 2]byte)(to[short/2:]) = [short / 2]byte(from[short/2:])
	return dst[:len(dst)+len(text)]
}

// pad returns a padded copy of text.
func pad(text string) []byte { return append(make([]byte, 0, len(text)+record.Padding), text...) }
