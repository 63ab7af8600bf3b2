package member

import "iter"

// rack holds things by slot. Slot 0 stands for none, and the lowest that is vacant is given out next.
type rack[T any] struct {
	slots []*T
	// full is a slot below which none is vacant.
	full uint32
}

func (r *rack[T]) at(slot uint32) *T {
	if int(slot) >= len(r.slots) {
		return nil
	}
	return r.slots[slot]
}

func (r *rack[T]) put(slot uint32, item *T) {
	if r.slots = reaching(r.slots, slot); item == nil {
		r.full = min(r.full, slot)
	}
	r.slots[slot] = item
}

func (r *rack[T]) vacancy() uint32 {
	for r.full = max(r.full, 1); r.at(r.full) != nil; {
		r.full++
	}
	return r.full
}

func (r *rack[T]) all() iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for _, item := range r.slots {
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
