package format

import (
	"github.com/tsalps/tsalps/pipeline/record"
)

// maxDepth is how deeply objects and arrays may nest, the line's own object included.
const maxDepth = 1000

// invalid is returned in place of a position when the grammar is broken.
const invalid = -1

// walker checks the grammar of a line, and notes where the declared values lie.
// Its methods return the position at which they ended, or invalid. None steps
// over a newline, so no line can affect another.
type walker struct {
	jsonText
	arena *record.Arena
	// found holds the line's values by slot. An empty span is a missing value.
	found []record.Span
	// tooDeep is the position of the bracket that passed maxDepth, or 0.
	tooDeep int
}

// lowerCase is the bit that makes an ASCII letter small.
const lowerCase = 0x20

// leadingZero is the start of a number such as 07, with the low bits of its second digit masked off.
const leadingZero = '0' | '0'<<8

// The literals, as little-endian words.
const (
	nullWord  = 'n' | 'u'<<8 | 'l'<<16 | 'l'<<24
	trueWord  = 't' | 'r'<<8 | 'u'<<16 | 'e'<<24
	falseWord = 'f' | 'a'<<8 | 'l'<<16 | 's'<<24 | 'e'<<32
)

// container walks the object or array that opens at a position, so many levels
// deep. It seeks the children of node, which may be nil, among an object's keys.
//
//nolint:gocognit,funlen // A call for each key or value shows in every profile.
func (w *walker) container(at int, node *pathNode, depth int) int {
	if depth > maxDepth {
		w.tooDeep = at
		return invalid
	}
	text := w.text
	closer := text.byteAt(at) + ('}' - '{') // the square brackets are as far apart
	if at = text.skipSpace(at + 1); text.byteAt(at) == closer {
		return at + 1
	}
	for {
		var child *pathNode
		if closer == '}' {
			if text.byteAt(at) != '"' {
				return invalid
			}
			key := at + 1
			if at = w.stops.nextMark(key); text.byteAt(at) != '"' {
				if child, at = w.escapedKey(key, node); at == invalid {
					return invalid
				}
			} else if node != nil && node.mayHave(text.byteAt(key), at-key) {
				child = node.child(text.from(key), fingerprintOf(text.from(key), at-key))
			}
			if at++; text.byteAt(at) != ':' {
				if at = text.skipSpace(at); text.byteAt(at) != ':' {
					return invalid
				}
			}
			at = text.skipSpace(at + 1)
		}

		if child != nil && len(child.children) > 0 {
			// Of duplicate keys the last wins, with all that is inside it.
			clear(w.found[child.slot:child.slotsEnd])
		}
		start := at
		switch first := text.byteAt(at); {
		case first == '"':
			if at = w.ends.nextMark(at + 1); text.byteAt(at) != '"' {
				return invalid
			}
			at++
		case first <= '9':
			if first == '-' {
				at++
			}
			digits := at
			if at = text.skipDigits(at); at == digits || text.wordAt(digits)&0xf0ff == leadingZero {
				return invalid
			}
			if next := text.byteAt(at); next == '.' || next|lowerCase == 'e' {
				if at = w.numberTail(at); at == invalid {
					return invalid
				}
			}
		case uint32(text.wordAt(at)) == nullWord, uint32(text.wordAt(at)) == trueWord:
			at += len("null")
		case text.wordAt(at)&(1<<40-1) == falseWord:
			at += len("false")
		case first == '{', first == '[':
			if at = w.container(at, child, depth+1); at == invalid {
				return invalid
			}
		default:
			return invalid
		}
		if child != nil {
			w.found[child.slot] = record.Span{Start: uint32(start), End: uint32(at)}
		}

		if text.byteAt(at) != ',' {
			if at = text.skipSpace(at); text.byteAt(at) == closer {
				return at + 1
			} else if text.byteAt(at) != ',' {
				return invalid
			}
		}
		at = text.skipSpace(at + 1)
	}
}

// escapedKey looks up a key that holds escapes, and returns the position of its closing quote.
func (w *walker) escapedKey(from int, node *pathNode) (child *pathNode, end int) {
	if end = w.ends.nextMark(from); w.text.byteAt(end) != '"' {
		return nil, invalid
	}
	if node != nil {
		mark := w.arena.Mark()
		room := w.arena.Text(end - from)
		key, size := newPadded(room), w.unescape(room, from, end)
		child = node.child(key, fingerprintOf(key, size))
		w.arena.Release(mark)
	}
	return child, end
}

// numberTail walks the fraction and the exponent of a number.
func (w *walker) numberTail(at int) int {
	text := w.text
	if text.byteAt(at) == '.' {
		digits := at + 1
		if at = text.skipDigits(digits); at == digits {
			return invalid
		}
	}
	if text.byteAt(at)|lowerCase == 'e' {
		digits := at + 1
		if sign := text.byteAt(digits); sign == '+' || sign == '-' {
			digits++
		}
		if at = text.skipDigits(digits); at == digits {
			return invalid
		}
	}
	return at
}
