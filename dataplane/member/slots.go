package member

import "iter"

// slotTable holds things by slot. Slot 0 stands for none, and the lowest that is vacant is given out next.
type slotTable[T any] struct {
	slots []*T
	// full is a slot below which none is vacant.
	full uint32
}

func (t *slotTable[T]) at(slot uint32) *T {
	if int(slot) >= len(t.slots) {
		return nil
	}
	return t.slots[slot]
}

func (t *slotTable[T]) put(slot uint32, item *T) {
	if t.slots = reaching(t.slots, slot); item == nil {
		t.full = min(t.full, slot)
	}
	t.slots[slot] = item
}

func (t *slotTable[T]) vacancy() uint32 {
	for t.full = max(t.full, 1); t.at(t.full) != nil; {
		t.full++
	}
	return t.full
}

func (t *slotTable[T]) all() iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for _, item := range t.slots {
			if item != nil && !yield(item) {
				return
			}
		}
	}
}

// reaching returns items, grown if need be to have a slot.
func reaching[T any](items []T, slot uint32) []T {
	if lacking := int(slot) + 1 - len(items); lacking > 0 {
		return append(items, make([]T, lacking)...)
	}
	return items
}

// marks is a set of slots that is listed and emptied at a cost that follows its size.
type marks struct {
	marked []bool
	slots  []uint32
}

func (m *marks) mark(slot uint32) {
	if m.marked = reaching(m.marked, slot); !m.marked[slot] {
		m.marked[slot], m.slots = true, append(m.slots, slot)
	}
}

// take returns the slots, which are good until the next mark, and empties the set.
func (m *marks) take() []uint32 {
	taken := m.slots
	for _, slot := range taken {
		m.marked[slot] = false
	}
	m.slots = taken[:0]
	return taken
}
