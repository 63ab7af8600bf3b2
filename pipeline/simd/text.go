package simd

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
	"unsafe"

	"github.com/tsalps/tsalps/pipeline/record"
)

//go:generate go run -C generate ./text -out ../text_amd64.s -stubs ../text_amd64.go -pkg simd

// Class is the bytes that lie in [Low, High] once the bits of Fold are set in them.
type Class struct{ Low, High, Fold byte }

// Match returns the mask of the bytes of text that are in class. The mask has
// at least 64 clear bits after the last byte.
func Match(text []byte, class Class, arena *record.Arena) []uint64 {
	whole := len(text) / 64
	masks := arena.Words(whole + 2)
	if accelerated() {
		matchAVX2(text[:64*(whole+1)], masks[:whole+1], uint32(class.Fold), uint32(class.Low), uint32(class.High-class.Low))
	} else {
		matchPortable(text, masks[:whole+1], class)
	}
	masks[whole] &= 1<<(len(text)%64) - 1
	masks[whole+1] = 0
	return masks
}

func matchPortable(text []byte, masks []uint64, class Class) {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	// atLeast sets the top bit of each byte of a that is no less than that of b.
	atLeast := func(a, b uint64) uint64 { return (a&^b | ((a|tops)-(b&^tops))&^(a^b)) & tops }
	low, high, fold := ones*uint64(class.Low), ones*uint64(class.High), ones*uint64(class.Fold)
	for i := range masks {
		block, mask := text[64*i:64*i+64], uint64(0)
		for at := 0; at < 64; at += 8 {
			word := binary.LittleEndian.Uint64(block[at:]) | fold
			// The multiplication gathers the eight top bits in the highest byte.
			mask |= (atLeast(word, low) & atLeast(high, word)) * 0x0002040810204081 >> 56 << at
		}
		masks[i] = mask
	}
}

// Count returns the number of set bits.
func Count(masks []uint64) int {
	count := 0
	for _, mask := range masks {
		count += bits.OnesCount64(mask)
	}
	return count
}

// Positions lists the set bits in order. It writes them to positions, which
// must have room for all of them and 64 more.
func Positions(masks []uint64, positions []uint32) []uint32 {
	switch {
	case compressesBytes():
		return positions[:positionsAVX512(masks, positions)]
	case accelerated():
		return positions[:positionsAVX2(masks, positions)]
	}
	return positionsPortable(masks, positions)
}

func positionsPortable(masks []uint64, positions []uint32) []uint32 {
	positions = positions[:0]
	for i, mask := range masks {
		for ; mask != 0; mask &= mask - 1 {
			positions = append(positions, uint32(64*i+bits.TrailingZeros64(mask)))
		}
	}
	return positions
}

// TrueRows lists the positions of the flags that are set.
func TrueRows(flags []bool, arena *record.Arena) []uint32 {
	padded := arena.Text(len(flags))
	copy(padded, unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(flags))), len(flags)))
	return Positions(Match(padded, Class{Low: 1, High: 1}, arena), arena.Indexes(len(flags)+64))
}

// Spans pairs the set bits, of which there must be an even number, as the starts and ends of spans.
func Spans(edges []uint64, arena *record.Arena) []record.Span {
	count := Count(edges) / 2
	spans := arena.Spans(count + 32)
	Positions(edges, bounds(spans))
	return spans[:count]
}

// bounds views spans as their starts and ends in turn.
func bounds(spans []record.Span) []uint32 {
	return unsafe.Slice((*uint32)(unsafe.Pointer(unsafe.SliceData(spans))), 2*len(spans))
}

// SwapCase copies text to swapped, with the 26 letters from first, which is A or a, in their other case.
// It may write to swapped's padding.
func SwapCase(swapped, text []byte, first byte) {
	if vectors := (len(text) + 31) / 32; accelerated() {
		swapCaseAVX2(swapped[:32*vectors], text[:32*vectors], vectors, uint32(first))
	} else {
		swapCasePortable(swapped, text, first)
	}
}

func swapCasePortable(swapped, text []byte, first byte) {
	const ones, tops, letters = 0x0101010101010101, 0x8080808080808080, 26
	fromFirst, pastLast := (0x80-uint64(first))*ones, (0x80-letters-uint64(first))*ones
	for at := 0; at < len(text); at += 8 {
		word := binary.LittleEndian.Uint64(text[at : at+8])
		low := word &^ tops
		changing := (low + fromFirst) &^ (low + pastLast) &^ word & tops
		binary.LittleEndian.PutUint64(swapped[at:at+8], word^changing>>2)
	}
}

// Characters sets counts to the number of characters in each string that spans cut out of text, which is UTF-8.
func Characters(counts []int64, text []byte, spans []record.Span) {
	if accelerated() {
		charactersAVX2(counts[:len(spans)], text[:len(text)+32], bounds(spans))
	} else {
		charactersPortable(counts, text, spans)
	}
}

func charactersPortable(counts []int64, text []byte, spans []record.Span) {
	for row, span := range spans {
		counts[row] = int64(utf8.RuneCount(text[span.Start:span.End]))
	}
}
