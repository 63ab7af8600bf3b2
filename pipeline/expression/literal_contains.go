package expression

import (
	"bytes"
	"math"
	"math/bits"
	"slices"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/simd"
)

// maxSweptLiteral keeps each probe within one word of a mask from the start of its match.
const maxSweptLiteral = 64

// containLiteral searches the text of a whole column at once, unless the rows are a small part of it.
func containLiteral(out []bool, in *record.Column, literal []byte, arena *record.Arena) {
	stretch := hull(in.Spans)
	if len(literal) == 0 || len(literal) > maxSweptLiteral || !worthSweeping(in.Spans, stretch) {
		for row := range out {
			out[row] = bytes.Contains(in.Bytes(row), literal)
		}
		return
	}
	matches := matchStarts(in.Text[stretch.Start:stretch.End], literal, arena)

	// beyond holds, for each word of the mask, the first match after it.
	beyond, next := arena.Indexes(len(matches)), uint32(math.MaxUint32)
	for word, mask := range slices.Backward(matches) {
		beyond[word] = next
		if first := uint32(64*word + bits.TrailingZeros64(mask)); mask != 0 {
			next = first
		}
	}
	out = out[:len(in.Spans)]
	for row, span := range in.Spans {
		start := span.Start - stretch.Start
		ahead := matches[start/64] >> (start % 64)
		room := span.Len() - len(literal)
		near, far := bits.TrailingZeros64(ahead), int(beyond[start/64]-start)
		out[row] = bit(ahead != 0)&bit(near <= room)|bit(far <= room) != 0
	}
}

func worthSweeping(spans []record.Span, stretch record.Span) bool {
	const bytesWorthACall = 64
	affordable := bytesWorthACall * len(spans)
	for i := 0; i < len(spans) && affordable < stretch.Len(); i++ {
		affordable += 2 * spans[i].Len()
	}
	return stretch.Len() <= affordable
}

// matchStarts returns a mask of the offsets at which literal starts. Vectors
// probe for three of its bytes, which leaves few places to compare in full.
func matchStarts(text, literal []byte, arena *record.Arena) []uint64 {
	const probes = 3
	probe := func(offset int) []uint64 {
		return simd.Match(text, simd.Class{Low: literal[offset], High: literal[offset]}, arena)
	}
	matches, previous := probe(0), 0
	for _, offset := range [probes - 1]int{len(literal) / 2, len(literal) - 1} {
		if offset > previous {
			keepFollowed(matches, probe(offset), offset)
		}
		previous = offset
	}
	if len(literal) <= probes {
		return matches
	}
	for word, candidates := range matches {
		for ; candidates != 0; candidates &= candidates - 1 {
			if at := bits.TrailingZeros64(candidates); !bytes.HasPrefix(text[64*word+at:], literal) {
				matches[word] &^= 1 << at
			}
		}
	}
	return matches
}

// keepFollowed clears the bits of starts that have no bit of later at this distance after them.
func keepFollowed(starts, later []uint64, distance int) {
	starts = starts[:len(later)]
	var carry uint64
	for word, mask := range slices.Backward(later) {
		starts[word] &= mask>>(distance&63) | carry
		carry = mask << (-distance & 63)
	}
}
