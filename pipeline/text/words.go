package text

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/simd"
)

// Splitter finds words, which are the maximal runs of letters and combining marks. It is safe for concurrent use.
type Splitter struct{ separators characterSet }

// NewSplitter returns a Splitter, which is worth keeping.
func NewSplitter() *Splitter {
	var s Splitter
	for _, inWord := range slices.Concat(unicode.Letter.R16, unicode.Mark.R16) {
		for character := rune(inWord.Lo); character <= rune(inWord.Hi); character += rune(inWord.Stride) {
			s.separators.add(character)
		}
	}
	for i := range s.separators {
		s.separators[i] = ^s.separators[i]
	}
	return &s
}

// Words returns the list of each row's words. A null row stays null and has no items.
func (s *Splitter) Words(column record.Column, arena *record.Arena) record.Column {
	rows, stretch := ordered(&column, arena)
	lists := record.Column{Type: record.List, Nulls: rows.Nulls, Spans: arena.Spans(len(rows.Spans))}
	if stretch.Len() == 0 {
		clear(lists.Spans)
		lists.Text = arena.Text(0)
		return lists
	}
	lists.Text = rows.Text[stretch.Start:stretch.End]
	masks := s.letters(lists.Text, arena)
	keepRows(masks, &rows, stretch)

	// An edge is a letter after none, or none after a letter.
	var carry uint64
	for i, mask := range masks {
		masks[i], carry = mask^(mask<<1|carry), mask>>63
	}
	lists.Items = simd.Spans(masks, arena)

	edges := newRanks(masks, arena)
	var start uint32
	for row, span := range rows.Spans {
		// The row's last word may end with it, which leaves an odd number of edges before.
		end := (edges.before(span.End-stretch.Start) + 1) / 2
		lists.Spans[row], start = record.Span{Start: start, End: end}, end
	}
	return lists
}

// letters returns the mask of the bytes that belong to letters and marks.
func (s *Splitter) letters(text []byte, arena *record.Arena) []uint64 {
	masks := simd.Match(text, simd.Class{Low: 'a', High: 'z', Fold: 'a' - 'A'}, arena)
	wide := findWide(text, arena)
	if len(wide) == 0 {
		return masks
	}
	// Most characters beyond ASCII are letters, so all are taken for such, and the others taken out again.
	for i, mask := range simd.Match(text, simd.Class{Low: utf8.RuneSelf, High: 0xff}, arena) {
		masks[i] |= mask
	}
	for _, at := range s.separators.sift(text, wide) {
		if text[at] >= firstOfFourBytes {
			if character, _ := utf8.DecodeRune(text[at:]); isLetterOrMark(character) {
				continue
			}
		}
		// The character's size is not taken from its first byte, since half of one may lie just before a row.
		others := binary.LittleEndian.Uint32(text[at+1:at+5])&0xc0c0c0c0 ^ 0x80808080
		run := uint64(2)<<(bits.TrailingZeros32(others)/8) - 1
		masks[at/64] &^= run << (at % 64)
		masks[at/64+1] &^= run >> (64 - at%64)
	}
	return masks
}

func isLetterOrMark(character rune) bool {
	return unicode.IsLetter(character) || unicode.IsMark(character)
}

// keepRows clears the bits of what lies between the rows, and of null rows.
func keepRows(masks []uint64, rows *record.Column, stretch record.Span) {
	var gap uint32
	for row, span := range rows.Spans {
		if !rows.IsNull(row) {
			clearBits(masks, gap, span.Start-stretch.Start)
			gap = span.End - stretch.Start
		}
	}
	clearBits(masks, gap, stretch.End-stretch.Start)
}

func clearBits(masks []uint64, from, to uint32) {
	word, doomed := from/64, ^uint64(0)<<(from%64)
	for ; word < to/64; word, doomed = word+1, ^uint64(0) {
		masks[word] &^= doomed
	}
	masks[word] &^= doomed & (1<<(to%64) - 1)
}

// ranks counts the set bits of a mask before any position, in constant time.
type ranks struct {
	masks  []uint64
	totals []uint32
}

func newRanks(masks []uint64, arena *record.Arena) ranks {
	totals := arena.Indexes(len(masks))
	var total uint32
	for i, mask := range masks {
		totals[i] = total
		total += uint32(bits.OnesCount64(mask))
	}
	return ranks{masks, totals}
}

func (r *ranks) before(position uint32) uint32 {
	return r.totals[position/64] + uint32(bits.OnesCount64(r.masks[position/64]&(1<<(position%64)-1)))
}
