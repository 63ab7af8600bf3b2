package expression

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/tsalps/tsalps/pipeline/record"
)

// headBytes is how much of a string one load compares.
const headBytes = 8

// anchor says which part of a string a literal must equal.
type anchor uint8

const (
	whole anchor = iota
	prefix
	suffix
)

// literalMatcher compares strings with a literal: first their length and head,
// with no branch, and then the rest of the few that are left if the literal is long.
type literalMatcher struct {
	literal []byte
	anchor  anchor
	// onMatch is the result for a string that matches.
	onMatch bool
}

func matchLiteral(strings *term, p literalMatcher) *term {
	return predicate(strings, func(out []bool, in record.Column, arena *record.Arena) {
		text := padded(&in, arena)
		if p.anchor == suffix {
			p.testTails(out, in.Spans, text)
		} else {
			p.testHeads(out, in.Spans, text)
		}
		if len(p.literal) > headBytes {
			p.confirm(out, &in)
		}
	})
}

func (p *literalMatcher) testHeads(out []bool, spans []record.Span, text []byte) {
	length, mask, head, onMiss := uint64(len(p.literal)), headMask(len(p.literal)), headOf(p.literal), !p.onMatch
	var slack uint64
	if p.anchor == prefix {
		slack = math.MaxUint32
	}
	out = out[:len(spans)]
	for row, span := range spans {
		// A string that is too short wraps around, which sets bits above the slack.
		extra := uint64(span.End-span.Start) - length
		out[row] = (extra&^slack|(load(text, span.Start)&mask^head) == 0) != onMiss
	}
}

func (p *literalMatcher) testTails(out []bool, spans []record.Span, text []byte) {
	length, mask, head, onMiss := int64(len(p.literal)), headMask(len(p.literal)), headOf(p.literal), !p.onMatch
	out = out[:len(spans)]
	for row, span := range spans {
		extra := int64(span.End-span.Start) - length
		tooShort := extra >> 63
		out[row] = (uint64(tooShort)|(load(text, span.Start+uint32(extra&^tooShort))&mask^head) == 0) != onMiss
	}
}

func (p *literalMatcher) confirm(out []bool, in *record.Column) {
	for row, result := range out {
		if result != p.onMatch {
			continue
		}
		s := in.Bytes(row)
		if p.anchor == suffix {
			s = s[len(s)-len(p.literal):]
		}
		out[row] = bytes.HasPrefix(s, p.literal) == p.onMatch
	}
}

// padded returns a column's text with its padding, so that load works at any span.
func padded(column *record.Column, arena *record.Arena) []byte {
	text := column.Text
	if text == nil {
		text = arena.Text(0)
	}
	return text[:cap(text)]
}

func load(text []byte, at uint32) uint64 {
	return binary.LittleEndian.Uint64(text[at : int(at)+headBytes : int(at)+headBytes])
}

// headMask covers the bytes of a load that belong to a string of this length.
func headMask(length int) uint64 { return 1<<(8*uint64(length)) - 1 }

func headOf(s []byte) uint64 {
	var head [headBytes]byte
	copy(head[:], s)
	return binary.LittleEndian.Uint64(head[:])
}
