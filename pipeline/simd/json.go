package simd

import (
	"bytes"
	"encoding/binary"
	"strings"
)

//go:generate go run -C generate ./json -out ../json_amd64.s -pkg simd

// MarkJSON finds where JSON strings end, without knowing where they start, so
// that a broken line cannot mislead it about the next. It fills two sets with
// a bit for each byte of text, the lowest bit first:
//
//   - stops holds every quote, backslash and control byte. A string has no
//     escapes if the first stop after its opening quote is a quote.
//   - ends holds the quotes and control bytes that are not escaped, and the byte
//     after the backslash of each bad escape. A string is valid if the first end
//     after its opening quote is a quote.
//
// text ends with a newline and is padded. Bits past its end mean nothing.
func MarkJSON(text, stops, ends []byte) {
	done, escaped := markJSONBlocks(text, stops, ends)
	markJSONPortable(text, stops, ends, done, escaped)
}

// markJSONPortable marks text from a multiple of 8 on. escaped says that a backslash escapes the byte there.
func markJSONPortable(text, stops, ends []byte, from int, escaped bool) {
	for at := from; at < len(text); at += 8 {
		marks := jsonStops(binary.LittleEndian.Uint64(text[at : at+8]))
		stops[at/8], ends[at/8] = marks, marks
	}
	for at := from; at < len(text); escaped = !escaped {
		if !escaped {
			skip := bytes.IndexByte(text[at:], '\\')
			if skip < 0 {
				return
			}
			at += skip
		}
		ends[at/8] &^= 1 << (at % 8)
		if escaped && !isJSONEscape(text[at:]) {
			ends[at/8] |= 1 << (at % 8)
		}
		at++
	}
}

// jsonStops returns a bit for each byte of word that is a quote, a backslash or a control byte.
func jsonStops(word uint64) byte {
	const (
		each   = 0x0101010101010101
		gather = 0x0102040810204080 // moves the low bit of each byte into the top byte
	)
	// Each sum carries into a byte's high bit unless the byte is of that kind.
	low := word & (0x7f * each)
	plain := (low + 0x60*each) & (low ^ '"'*each + 0x7f*each) & (low ^ '\\'*each + 0x7f*each)
	return byte(^(plain | word) >> 7 & each * gather >> 56)
}

// isJSONEscape reports whether a backslash may come before text.
func isJSONEscape(text []byte) bool {
	if text[0] != 'u' {
		return strings.IndexByte(`"\/bfnrt`, text[0]) >= 0
	}
	for digit := 1; digit <= 4; digit++ {
		if c := text[digit]; c-'0' > 9 && c|0x20-'a' > 'f'-'a' {
			return false
		}
	}
	return true
}
