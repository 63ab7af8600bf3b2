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
	slots      []slot
	multiplier uint64
	shift      int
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
		set := &stringSet{slots: make([]slot, 1<<width), multiplier: multiplier, shift: 64 - width, members: members}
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
		place := s.slotOf(head, length)
		taken := place.length != vacant
		*place = slot{head: head, length: length, unsure: taken || length > headBytes}
		collisions += int(bit(taken))
	}
	return collisions
}

func (s *stringSet) slotOf(head uint64, length uint32) *slot {
	return &s.slots[(head+uint64(length))*s.multiplier>>(s.shift&63)]
}

func (s *stringSet) test(out []bool, in record.Column, arena *record.Arena) {
	text := padded(&in, arena)
	out = out[:len(in.Spans)]
	for row, span := range in.Spans {
		length := span.End - span.Start
		head := load(text, span.Start) & headMask(int(length))
		place := s.slotOf(head, length)
		out[row] = place.head^head|uint64(place.length^length) == 0
		if place.unsure {
			_, out[row] = slices.BinarySearchFunc(s.members, text[span.Start:span.End], bytes.Compare)
		}
	}
}
