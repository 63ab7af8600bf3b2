package partition

import (
	"cmp"
	"iter"
	"slices"
)

// Result is how one method did on one stream.
type Result struct {
	Stream string
	Method Method
	Layout Layout
	// Imbalance is the hottest task's load over the mean, averaged over the windows. WorstImbalance is the highest.
	Imbalance, WorstImbalance float64
	// Window is the mean over the windows, as if state ended with each. Whole is for state that never ends.
	Window, Whole Copies
	// Crossing is the share of the records that went to another worker, and HotCrossing that share for hot keys alone.
	Crossing, HotCrossing float64
	Nanoseconds           float64
}

// Copies counts pairs of a key and a task that got it. Excess leaves out one for each key.
type Copies struct{ Total, Excess float64 }

// Meter measures assignments of one stream.
type Meter struct {
	stream Stream
	// windows is the number of whole windows. The records after them count only towards figures for the whole stream.
	window, windows int
	// rows holds the positions of each key's records, in order.
	rows [][]uint32
}

// NewMeter prepares to measure in windows of so many records. A shorter stream is one window.
func NewMeter(stream Stream, window int) *Meter {
	type entry struct {
		hash uint64
		row  uint32
	}
	entries := make([]entry, len(stream.Hashes))
	for row, hash := range stream.Hashes {
		entries[row] = entry{hash, uint32(row)}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(cmp.Compare(a.hash, b.hash), cmp.Compare(a.row, b.row)) })
	window = min(window, len(entries))
	meter := &Meter{stream: stream, window: window, windows: len(entries) / window}
	rows, start := make([]uint32, len(entries)), 0
	for i, entry := range entries {
		rows[i] = entry.row
		if i+1 == len(entries) || entries[i+1].hash != entry.hash {
			meter.rows, start = append(meter.rows, rows[start:i+1]), i+1
		}
	}
	return meter
}

// Run routes the stream, and returns the figures and each record's task.
func (m *Meter) Run(method Method, layout Layout) (Result, []uint16) {
	tasks, spent := method.Assign(m.stream.Hashes, layout)
	result := Result{Stream: m.stream.Name, Method: method, Layout: layout, Nanoseconds: float64(spent) / float64(len(tasks))}
	result.Imbalance, result.WorstImbalance = m.imbalance(tasks, layout)
	result.Window = m.copies(tasks, layout, m.window)
	result.Whole = m.copies(tasks, layout, len(tasks))
	result.Crossing, result.HotCrossing = m.crossing(tasks, layout)
	return result, tasks
}

func (m *Meter) imbalance(tasks []uint16, layout Layout) (mean, worst float64) {
	loads := make([]int, layout.Tasks)
	for window := range slices.Chunk(tasks[:m.windows*m.window], m.window) {
		hottest := 0
		for _, task := range window {
			loads[task]++
			hottest = max(hottest, loads[task])
		}
		clear(loads)
		ratio := float64(hottest) * float64(layout.Tasks) / float64(m.window)
		mean, worst = mean+ratio, max(worst, ratio)
	}
	return mean / float64(m.windows), worst
}

// visits yields the positions of one key's records in one window, for each key and each whole window.
func (m *Meter) visits(window int) iter.Seq[[]uint32] {
	return func(yield func([]uint32) bool) {
		measured := len(m.stream.Hashes) / window * window
		for _, rows := range m.rows {
			for len(rows) > 0 && int(rows[0]) < measured {
				count, _ := slices.BinarySearch(rows, uint32((int(rows[0])/window+1)*window))
				if !yield(rows[:count]) {
					return
				}
				rows = rows[count:]
			}
		}
	}
}

// copies returns the mean over windows of the given length.
func (m *Meter) copies(tasks []uint16, layout Layout, window int) Copies {
	// latest holds the last visit that each task had a part of.
	latest, visits, pairs := make([]int, layout.Tasks), 0, 0
	for rows := range m.visits(window) {
		visits++
		for _, row := range rows {
			if task := tasks[row]; latest[task] != visits {
				latest[task], pairs = visits, pairs+1
			}
		}
	}
	windows := float64(len(tasks) / window)
	return Copies{Total: float64(pairs) / windows, Excess: float64(pairs-visits) / windows}
}

// crossing takes a key for hot in a window where its true share would put it
// in D-Choices' head, so that every method is judged on the same records.
func (m *Meter) crossing(tasks []uint16, layout Layout) (all, hot float64) {
	var crossed, hotCrossed, hotRecords int
	for rows := range m.visits(m.window) {
		count := 0
		for _, row := range rows {
			if layout.crosses(int(row)%layout.Senders, int(tasks[row])) {
				count++
			}
		}
		if crossed += count; len(rows)*headFactor*layout.Tasks > m.window {
			hotCrossed, hotRecords = hotCrossed+count, hotRecords+len(rows)
		}
	}
	return float64(crossed) / float64(m.windows*m.window), float64(hotCrossed) / float64(max(hotRecords, 1))
}
