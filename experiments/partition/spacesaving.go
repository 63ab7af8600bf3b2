package partition

import "sort"

// spaceSaving is the sketch with which W-Choices and D-Choices find the head
// of the key distribution. As published, it never forgets.
type spaceSaving struct {
	// counters is in order of falling count, and its capacity is the sketch's.
	counters []counter
	places   map[uint64]int
	total    int
}

type counter struct {
	hash uint64
	// count includes inherited, the count of the key that this one evicted.
	count, inherited int
}

func newSpaceSaving(capacity int) *spaceSaving {
	return &spaceSaving{counters: make([]counter, 0, capacity), places: make(map[uint64]int, capacity)}
}

// add counts one record and returns the key's counter.
func (s *spaceSaving) add(hash uint64) counter {
	s.total++
	place, tracked := s.places[hash]
	if !tracked {
		place = s.admit(hash)
	}
	// Changing places with the first counter of the same count keeps the order.
	count := s.counters[place].count
	first := sort.Search(place, func(i int) bool { return s.counters[i].count == count })
	if first != place {
		s.counters[first], s.counters[place] = s.counters[place], s.counters[first]
		s.places[s.counters[place].hash] = place
	}
	if first != place || !tracked {
		s.places[hash] = first
	}
	s.counters[first].count++
	return s.counters[first]
}

// admit gives a key the last counter, evicting its holder if the sketch is full.
func (s *spaceSaving) admit(hash uint64) int {
	if len(s.counters) < cap(s.counters) {
		s.counters = append(s.counters, counter{hash: hash})
		return len(s.counters) - 1
	}
	last := &s.counters[len(s.counters)-1]
	delete(s.places, last.hash)
	last.hash, last.inherited = hash, last.count
	return len(s.counters) - 1
}
