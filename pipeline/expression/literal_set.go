package expression

import (
	"bytes"
	"math"
	"math/bits"
	"slices"

	"github.com/tsalps/tsalps/pipeline/record"
)

// stringSet answers with one table read, hashing only the head and the length of a string.
type stringSet struct {
	slots []slot
	hash  headHash
	// members are sorted, for the strings that a slot cannot settle.
	members [][]byte
}

type slot struct {
	head uint64
	// length is vacant in a slot that holds no member.
	length uint32
	// unsure marks a slot that several members share, or one longer than its head.
	unsure bool
}

const vacant = math.MaxUint32

// newStringSet tries a few hash functions and keeps the one with the fewest collisions.
func newStringSet(items []*record.Column) *stringSet {
	const (
		slotsPerMember = 8
		attempts       = 16
		goldenRatio    = 0x9e3779b97f4a7c15
	)
	var members [][]byte
	for _, item := range items {
		members = append(members, item.Bytes(0))
	}
	slices.SortFunc(members, bytes.Compare)
	members = slices.CompactFunc(members, bytes.Equal)

	var best *stringSet
	width, fewest, multiplier := bits.Len(uint(slotsPerMember*len(members)|1)), math.MaxInt, uint64(1)
	for attempt := 0; attempt < attempts && fewest > 0; attempt++ {
		multiplier *= goldenRatio
		set := &stringSet{slots: make([]slot, 1<<width), hash: headHash{multiplier, uint64(64 - width)}, members: members}
		if collisions := set.fill(); collisions < fewest {
			best, fewest = set, collisions
		}
	}
	return best
}

func (s *stringSet) fill() (collisions int) {
	filled(s.slots, slot{length: vacant})
	for _, member := range s.members {
		head, length := headOf(member), uint32(len(member))
		place := &s.slots[s.hash.of(head, length)]
		taken := place.length != vacant
		*place = slot{head: head, length: length, unsure: taken || length > headBytes}
		collisions += int(bit(taken))
	}
	return collisions
}

type headHash struct{ multiplier, shift uint64 }

func (h headHash) of(head uint64, length uint32) uint64 {
	return (head + uint64(length)) * h.multiplier >> (h.shift & 63)
}

func (s *stringSet) test(out []bool, in record.Column, arena *record.Arena) {
	text := padded(&in, arena)
	for row := 0; row < len(out); row++ {
		if row += s.settle(out[row:], in.Spans[row:], text); row < len(out) {
			_, out[row] = slices.BinarySearchFunc(s.members, in.Bytes(row), bytes.Compare)
		}
	}
}

// settle answers for rows until it meets an unsure slot, and returns how many it did.
// It makes no call, so that its state stays in registers.
func (s *stringSet) settle(out []bool, spans []record.Span, text []byte) int {
	slots, hash := s.slots, s.hash
	out = out[:len(spans)]
	for row, span := range spans {
		length := span.End - span.Start
		head := load(text, span.Start) & headMask(int(length))
		place := &slots[hash.of(head, length)]
		if place.unsure {
			return row
		}
		out[row] = place.head^head|uint64(place.length^length) == 0
	}
	return len(spans)
}
