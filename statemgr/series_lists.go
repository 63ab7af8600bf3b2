package statemgr

import "slices"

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

// through returns how many of some entries, which are in order, are not after at. It is quickest when nearly all are.
func through(entries []Entry, at int64) int {
	high, step := len(entries), 1
	for high >= step && entries[high-step].At > at {
		high, step = high-step, 2*step
	}
	for step /= 2; step > 0; step /= 2 {
		if high >= step && entries[high-step].At > at {
			high -= step
		}
	}
	return high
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

// reaches reports whether a list may have an entry that is not before at.
func (l *lists) reaches(key uint32, at int64) bool {
	r := &l.runs[key]
	return r.start < r.end && r.newest >= at
}

// lastAt returns the slot of a list's last entry if that is at some place, and else None. The list must not be empty.
func (l *lists) lastAt(key uint32, at int64) uint32 {
	if last := l.pool[l.runs[key].end-1]; last.At == at {
		return last.Slot
	}
	return None
}

// sortedAt is lastAt for any of the entries that are in order.
func (l *lists) sortedAt(key uint32, at int64) uint32 {
	sorted := l.entries(key)[:l.runs[key].sorted]
	if count := through(sorted, at); count > 0 && sorted[count-1].At == at {
		return sorted[count-1].Slot
	}
	return None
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

// sort puts a list in order, and returns by how many entries that has shortened it. Those with the same At keep
// their order or, if twins is not nil, are listed there but for the first. None of the new may have a twin among the old.
func (l *lists) sort(key uint32, twins *Folds) (folded int) {
	r, entries := &l.runs[key], l.entries(key)
	news := entries[r.sorted:]
	if len(news) == 0 {
		return 0
	}
	if l.mergeSort(news); twins != nil {
		folded = len(news) - twins.thin(news)
	}
	entries, r.end = entries[:len(entries)-folded], r.end-uint32(folded)
	from := l.mergeParts(entries, int(r.sorted))
	r.sorted, r.seen = uint32(len(entries)), min(r.seen, uint32(from))
	return folded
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
	l.mergeParts(entries, middle)
}

// mergeParts merges those before middle with the rest, and returns where the first of the rest has gone.
// It moves whole stretches, so that a few late entries cost little in a long list.
func (l *lists) mergeParts(entries []Entry, middle int) int {
	if middle == 0 {
		return 0
	}
	l.spare = append(l.spare[:0], entries[middle:][:Before(entries[middle:], entries[middle-1].At)]...)
	for i, entry := range slices.Backward(l.spare) {
		place := through(entries[:middle], entry.At)
		copy(entries[place+i+1:], entries[place:middle])
		entries[place+i], middle = entry, place
	}
	return middle
}

// drop takes the first entries off a list that is in order.
func (l *lists) drop(key uint32, count int) {
	r, dropped := &l.runs[key], uint32(count)
	r.start, r.sorted, r.seen = r.start+dropped, r.sorted-dropped, max(r.seen, dropped)-dropped
}
