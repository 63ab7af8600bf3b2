package statemgr

import (
	"cmp"
	"slices"
)

// Entry is a row in a key's list.
type Entry struct {
	// At is what orders the row: a time, or a position in the input.
	At   int64
	Slot uint32
	// Mark starts as 0, and is the operator's. Of a record's, whether it is 0 is kept wherever the record goes.
	Mark uint32
}

// Before returns how many of some entries, which are in order, lie before a frontier. It is quickest when they are few.
func Before(entries []Entry, frontier int64) int {
	if frontier == End {
		return len(entries)
	}
	low, step := 0, 1
	for low+step <= len(entries) && entries[low+step-1].At < frontier {
		low, step = low+step, 2*step
	}
	for step /= 2; step > 0; step /= 2 {
		if low+step <= len(entries) && entries[low+step-1].At < frontier {
			low += step
		}
	}
	return low
}

// AppendSlots appends the slot of each entry.
func AppendSlots(slots []uint32, entries []Entry) []uint32 {
	for _, entry := range entries {
		slots = append(slots, entry.Slot)
	}
	return slots
}

// lists holds a list of entries for each key. They share one array, so that the collector has nothing to follow.
type lists struct {
	runs []run
	pool []Entry
	// spare is room for sorting.
	spare []Entry
}

// run is a list that lies in pool[start:end], and may grow up to limit.
type run struct {
	start, end, limit uint32
	// sorted is how many entries, from the first, are in order, and seen how many of those are as the operator left them.
	sorted, seen uint32
	// newest is at least the At of every entry. It mostly saves a look at the pool, which would miss the cache.
	newest int64
}

func (l *lists) entries(key uint32) []Entry { return l.pool[l.runs[key].start:l.runs[key].end] }

// lastReaching returns a list's last entry if that is not before at, and else nil.
func (l *lists) lastReaching(key uint32, at int64) *Entry {
	if r := &l.runs[key]; r.start < r.end && r.newest >= at && l.pool[r.end-1].At >= at {
		return &l.pool[r.end-1]
	}
	return nil
}

// push appends an entry. Putting it in its place at once would be quadratic for input that is out of order.
func (l *lists) push(key uint32, entry Entry) {
	r := &l.runs[key]
	if r.end == r.limit {
		l.grow(r)
	}
	if r.start == r.end {
		r.newest = entry.At
	}
	if r.sorted == r.end-r.start && r.newest <= entry.At {
		r.sorted++
	}
	r.newest = max(r.newest, entry.At)
	l.pool[r.end] = entry
	r.end++
}

func (l *lists) grow(r *run) {
	length := r.end - r.start
	if l.pool = roomFor(l.pool, int(2*length+1)); r.limit != uint32(len(l.pool)) {
		top := uint32(len(l.pool))
		l.pool = append(l.pool, l.pool[r.start:r.end]...)
		r.start, r.end = top, top+length
	}
	r.limit = r.end + length + 1
	l.pool = l.pool[:r.limit]
}

// roomFor makes room for so many more values. It doubles, where append would copy a long slice five times over.
func roomFor[T any](values []T, more int) []T {
	if len(values)+more > cap(values) {
		return append(make([]T, 0, 2*len(values)+more), values...)
	}
	return values
}

// sort puts a list in order, and returns the first position that may have changed. Entries with the same At keep their order.
func (l *lists) sort(key uint32) int {
	r, entries := &l.runs[key], l.entries(key)
	if int(r.sorted) == len(entries) {
		return len(entries)
	}
	least := slices.MinFunc(entries[r.sorted:], func(a, b Entry) int { return cmp.Compare(a.At, b.At) }).At
	from := Before(entries[:r.sorted], least)
	l.mergeSort(entries[from:])
	r.sorted, r.seen = uint32(len(entries)), min(r.seen, uint32(from))
	return from
}

// mergeSort is quick for what parallel senders make of ordered input: long stretches that are in order.
func (l *lists) mergeSort(entries []Entry) {
	const short = 12
	if len(entries) <= short {
		for i := 1; i < len(entries); i++ {
			for j := i; j > 0 && entries[j].At < entries[j-1].At; j-- {
				entries[j], entries[j-1] = entries[j-1], entries[j]
			}
		}
		return
	}
	middle := len(entries) / 2
	l.mergeSort(entries[:middle])
	l.mergeSort(entries[middle:])
	if entries[middle-1].At <= entries[middle].At {
		return
	}
	to := Before(entries[:middle], entries[middle].At)
	l.spare = append(l.spare[:0], entries[to:middle]...)
	for left, right := l.spare, entries[middle:]; len(left) > 0; to++ {
		if len(right) > 0 && right[0].At < left[0].At {
			entries[to], right = right[0], right[1:]
		} else {
			entries[to], left = left[0], left[1:]
		}
	}
}

// drop takes the first entries off a list that is in order.
func (l *lists) drop(key uint32, count int) {
	r, dropped := &l.runs[key], uint32(count)
	r.start, r.sorted, r.seen = r.start+dropped, r.sorted-dropped, max(r.seen, dropped)-dropped
}

// shorten takes the last entries off a list that is in order.
func (l *lists) shorten(key uint32, count int) {
	r := &l.runs[key]
	r.end, r.sorted = r.end-uint32(count), r.sorted-uint32(count)
}
