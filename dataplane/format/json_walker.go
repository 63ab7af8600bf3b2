package format

import (
	"math/bits"

	"github.com/tsalps/tsalps/pipeline/record"
)

// maxDepth is how deeply objects and arrays may nest, the line's own object included.
const maxDepth = 1000

// invalid is returned in place of a position when the grammar is broken.
const invalid = -1

// walker checks the grammar of a line, and notes where the declared values lie.
// Each method takes the position of a value's first byte and returns the
// position after its last, or invalid. None steps over a newline, so no line
// can affect another.
type walker struct {
	jsonText
	arena *record.Arena
	// found holds the line's values by slot. An empty span is a missing value.
	found []record.Span
	// tooDeep is the position of the bracket that passed maxDepth, or 0.
	tooDeep int
}

// object walks an object, within which node's children are sought. node may be nil.
func (w *walker) object(at int, node *pathNode, depth int) int {
	text := w.text
	if at = text.skipSpace(at + 1); text.byteAt(at) == '}' {
		return at + 1
	}
	for text.byteAt(at) == '"' {
		var child *pathNode
		key, end := at+1, w.stops.nextMark(at+1)
		if text.byteAt(end) != '"' {
			if child, end = w.escapedKey(key, node); end == invalid {
				return invalid
			}
		} else if node != nil && node.mayHave(text.byteAt(key), end-key) {
			child = node.child(w.bytes[key:end])
		}
		if at = text.skipSpace(end + 1); text.byteAt(at) != ':' {
			return invalid
		}
		at = text.skipSpace(at + 1)
		if child != nil {
			end = w.declared(at, child, depth)
		} else {
			end = w.value(at, nil, depth)
		}
		if end == invalid {
			return invalid
		}
		if at = text.skipSpace(end); text.byteAt(at) != ',' {
			return text.after(at, '}')
		}
		at = text.skipSpace(at + 1)
	}
	return invalid
}

// escapedKey looks up a key that holds escapes, and returns the position of its closing quote.
func (w *walker) escapedKey(from int, node *pathNode) (child *pathNode, end int) {
	if end = w.ends.nextMark(from); w.text.byteAt(end) != '"' {
		return nil, invalid
	}
	if node != nil {
		mark := w.arena.Mark()
		key := w.arena.Text(end - from)
		child = node.child(key[:w.unescape(key, from, end)])
		w.arena.Release(mark)
	}
	return child, end
}

// declared walks the value of node and notes it.
func (w *walker) declared(at int, node *pathNode, depth int) int {
	if len(node.children) > 0 {
		// Of duplicate keys the last wins, with all that is inside it.
		clear(w.found[node.slot:node.slotsEnd])
	}
	end := w.value(at, node, depth)
	w.found[node.slot] = record.Span{Start: uint32(at), End: uint32(end)}
	return end
}

func (w *walker) array(at, depth int) int {
	text := w.text
	if at = text.skipSpace(at + 1); text.byteAt(at) == ']' {
		return at + 1
	}
	for {
		if at = w.value(at, nil, depth); at == invalid {
			return invalid
		}
		if at = text.skipSpace(at); text.byteAt(at) != ',' {
			return text.after(at, ']')
		}
		at = text.skipSpace(at + 1)
	}
}

// The literals, as little-endian words.
const (
	nullWord  = 'n' | 'u'<<8 | 'l'<<16 | 'l'<<24
	trueWord  = 't' | 'r'<<8 | 'u'<<16 | 'e'<<24
	falseWord = 'f' | 'a'<<8 | 'l'<<16 | 's'<<24 | 'e'<<32
)

// value walks any value that lies inside depth objects and arrays.
func (w *walker) value(at int, node *pathNode, depth int) int {
	word := w.text.wordAt(at)
	switch first := byte(word); {
	case first == '"':
		return w.text.after(w.ends.nextMark(at+1), '"')
	case first <= '9':
		return w.text.number(at)
	case uint32(word) == nullWord, uint32(word) == trueWord:
		return at + len("null")
	case word&(1<<40-1) == falseWord:
		return at + len("false")
	case first != '{' && first != '[':
		return invalid
	case depth == maxDepth:
		w.tooDeep = at
		return invalid
	case first == '{':
		return w.object(at, node, depth+1)
	}
	return w.array(at, depth+1)
}

func (p padded) number(at int) int {
	if p.byteAt(at) == '-' {
		at++
	}
	end := p.skipDigits(at)
	if end == at || p.byteAt(at) == '0' && end > at+1 {
		return invalid
	}
	if p.byteAt(end) == '.' {
		if at, end = end+1, p.skipDigits(end+1); end == at {
			return invalid
		}
	}
	if p.byteAt(end)|0x20 == 'e' {
		if at = end + 1; p.byteAt(at) == '+' || p.byteAt(at) == '-' {
			at++
		}
		if end = p.skipDigits(at); end == at {
			return invalid
		}
	}
	return end
}

// skipDigits looks at a word at a time, so that a number's length costs no mispredicted branch.
func (p padded) skipDigits(at int) int {
	for ; ; at += 8 {
		word := p.wordAt(at) ^ '0'*eachByte
		if others := (word + (0x7f-9)*eachByte | word) & highBits; others != 0 {
			return at + bits.TrailingZeros64(others)>>3
		}
	}
}

// skipSpace skips white space other than a newline.
func (p padded) skipSpace(at int) int {
	for {
		if c := p.byteAt(at); c > ' ' || c != ' ' && c != '\t' && c != '\r' {
			return at
		}
		at++
	}
}

// after returns the position after the byte at, which must be want.
func (p padded) after(at int, want byte) int {
	if p.byteAt(at) != want {
		return invalid
	}
	return at + 1
}

// Factors and masks that treat a word as eight bytes.
const (
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte
)
