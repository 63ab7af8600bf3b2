package partitioner

import "math/bits"

const (
	// maxHotKeys bounds a sender's memory. Further keys stay with their owners.
	maxHotKeys = 1 << 14
	// slotsPerKey keeps the index so sparse that a cold key nearly always reads one empty slot.
	slotsPerKey = 16
)

// hotSet holds a sender's split keys.
type hotSet struct {
	keys []hotKey
	// slots is an open-addressed index of keys, counted from 1. Its length is a power of two.
	slots []uint16
}

func newHotSet() hotSet { return hotSet{slots: make([]uint16, slotsPerKey)} }

// find returns nil for a cold key. The pointer is good until the set changes.
func (s *hotSet) find(hash uint64) *hotKey {
	mask := uint64(len(s.slots) - 1)
	for slot := hash; s.slots[slot&mask] != 0; slot++ {
		if key := &s.keys[s.slots[slot&mask]-1]; key.hash == hash {
			return key
		}
	}
	return nil
}

func (s *hotSet) add(key hotKey) *hotKey {
	s.keys = append(s.keys, key)
	if needed := len(s.keys) * slotsPerKey; needed > len(s.slots) {
		s.slots = make([]uint16, 1<<bits.Len(uint(needed)))
		s.reindex()
	} else {
		s.index(len(s.keys) - 1)
	}
	return &s.keys[len(s.keys)-1]
}

// review reviews every key, and removes those that have folded back.
func (s *hotSet) review(loads *ledger) {
	kept := s.keys[:0]
	for i := range s.keys {
		if s.keys[i].review(loads) {
			kept = append(kept, s.keys[i])
		}
	}
	if len(kept) < len(s.keys) {
		s.keys = kept
		clear(s.slots)
		s.reindex()
	}
}

func (s *hotSet) reindex() {
	for i := range s.keys {
		s.index(i)
	}
}

func (s *hotSet) index(i int) {
	slot, mask := s.keys[i].hash, uint64(len(s.slots)-1)
	for s.slots[slot&mask] != 0 {
		slot++
	}
	s.slots[slot&mask] = uint16(i + 1)
}
