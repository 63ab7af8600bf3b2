package statemgr

import (
	"slices"
	"time"

	"github.com/tsalps/tsalps/pipeline/record"
)

// Floor returns the last multiple of step that is not after instant.
func Floor(instant int64, step time.Duration) int64 {
	offset := instant % int64(step)
	if offset < 0 {
		offset += int64(step)
	}
	return instant - offset
}

// Slider makes sliding windows of a series of panes, at a cost for each that does not grow with their overlap.
//
// Time is cut into blocks as long as a window, so every window is the end of one block and the start of the
// next. Each pane gets two scans: what its block has up to it, and from it on. A window is then one merge,
// also where a value cannot be taken out again, as from a maximum. Bags are too large to keep for every
// pane, but they can be taken from, so each key has a running one that panes enter and leave.
type Slider struct {
	Size, Slide time.Duration
	// Written is the end of the last window that has been written, and Until that of the last that is to be.
	Written, Until int64
	Arena          *record.Arena
	// Yield takes what Form.Results needs, with the routed keys, and the start of each row's window.
	Yield func(partials *record.Batch, starts []int64)

	series *Series
	// The rest describes the windows that are yet to be yielded. Each of parts is a scan, for the one in windows.
	keys, parts, windows []uint32
	starts               []int64
	strides              []stride
	sums                 []accumulator
}

// stride takes a key's running bag to its next window: some panes enter, the window is concluded, and some leave.
type stride struct {
	key          uint32
	enter, leave []Entry
}

// scans holds the two scans of each complete pane, whose Mark is their number, counted from 1.
type scans struct {
	accumulators []accumulator
	// whole says of each pane that its block is complete, and the scan from it on is done.
	whole []bool
}

func upTo(pane Entry) uint32   { return 2*pane.Mark - 2 }
func onward(pane Entry) uint32 { return 2*pane.Mark - 1 }

// Advance yields the windows of some keys that are due, and drops the panes that are in no later one.
func (s *Slider) Advance(series *Series, keys []uint32) {
	s.series = series
	if s.Written != record.NoTime {
		s.dropWritten(keys)
	}
	if s.Until > s.Written {
		entered := s.Arena.Indexes(len(keys))
		s.scan(keys, entered)
		rows := series.slots.pieceRows(series.grouper.textSize().widest)
		for i, key := range keys {
			s.slide(key, int(entered[i]), rows)
		}
		s.flush()
	}
	for _, key := range keys {
		if panes := series.Entries(key, 0); len(panes) > 0 {
			series.Wake(key, panes[0].At)
		}
	}
}

// dropWritten drops the panes that a checkpoint has brought back.
func (s *Slider) dropWritten(keys []uint32) {
	var slots []uint32
	for _, key := range keys {
		panes := s.series.Entries(key, 0)
		count := Before(panes, s.Written+int64(s.Slide-s.Size))
		slots = AppendSlots(slots, panes[:count])
		s.series.Drop(key, 0, count)
	}
	s.series.slots.release(slots)
}

// scan gives the panes that have become complete their scans, and sets how many of each key's had them already.
func (s *Slider) scan(keys, entered []uint32) {
	var (
		scans  = &s.series.scans
		first  = len(scans.whole)
		copies []uint32
		links  Folds
	)
	for i, key := range keys {
		panes := s.series.Entries(key, 0)
		panes = panes[:Before(panes, s.Until)]
		old := len(panes)
		for old > 0 && panes[old-1].Mark == 0 {
			old--
		}
		entered[i] = uint32(old)
		for at := old; at < len(panes); at++ {
			scans.whole, copies = append(scans.whole, false), append(copies, panes[at].Slot, panes[at].Slot)
			if panes[at].Mark = uint32(len(scans.whole)); at > 0 && s.oneBlock(panes[at-1], panes[at]) {
				links.Add(upTo(panes[at]), upTo(panes[at-1]))
			}
		}
		if s.Until != End {
			panes = panes[:Before(panes, Floor(s.Until, s.Size))]
		}
		for at := len(panes) - 1; at >= 0 && !scans.whole[panes[at].Mark-1]; at-- {
			if scans.whole[panes[at].Mark-1] = true; at+1 < len(panes) && s.oneBlock(panes[at], panes[at+1]) {
				links.Add(onward(panes[at]), onward(panes[at+1]))
			}
		}
	}
	s.copyPanes(copies, 2*first)
	for _, accumulator := range scans.accumulators {
		accumulator.fold(links.into, links.from)
	}
}

func (s *Slider) oneBlock(earlier, later Entry) bool { return earlier.At >= Floor(later.At, s.Size) }

// copyPanes starts the scans from first on with what these slots hold.
func (s *Slider) copyPanes(slots []uint32, first int) {
	scans, panes := &s.series.scans, s.series.slots
	if scans.accumulators == nil {
		scans.accumulators = s.series.form.newAccumulators()
	}
	mark := s.Arena.Mark()
	for some := range slices.Chunk(slots, panes.pieceRows(0)) {
		into := countFrom(first, s.Arena.Indexes(len(some)))
		first += len(some)
		s.gather(scans.accumulators, first, into, panes.accumulators, some)
		s.Arena.Release(mark)
	}
}

// gather grows some accumulators to so many slots, and merges slots of others into them.
func (s *Slider) gather(to []accumulator, size int, into []uint32, from []accumulator, slots []uint32) {
	columns := s.Arena.Columns(s.series.form.width)
	for i, accumulator := range to {
		from[i].export(slots, columns, s.Arena)
		accumulator.resize(size)
		accumulator.merge(into, columns, s.Arena)
	}
}

// slide lists a key's windows, and yields them whenever there are so many rows.
func (s *Slider) slide(key uint32, entered, rows int) {
	// The window at hand has panes[first:entered], and its second block starts at panes[middle].
	panes, first, middle := s.series.Entries(key, 0), 0, 0
	size, slide, end := int64(s.Size), int64(s.Slide), s.Written
	for first < len(panes) {
		if end += slide; end <= panes[first].At {
			end = Floor(panes[first].At-size, s.Slide) + slide + size
		}
		if end > s.Until {
			break
		}
		last := entered + Before(panes[entered:], end)
		middle = max(middle, first)
		middle += Before(panes[middle:last], Floor(end, s.Size))
		next, window := first+Before(panes[first:last], end-size+slide), uint32(len(s.keys))
		if first < middle {
			s.parts, s.windows = append(s.parts, onward(panes[first])), append(s.windows, window)
		}
		if middle < last {
			s.parts, s.windows = append(s.parts, upTo(panes[last-1])), append(s.windows, window)
		}
		if len(s.series.slots.collectors) > 0 {
			s.strides = append(s.strides, stride{key, panes[entered:last], panes[first:next]})
		}
		if s.keys, s.starts = append(s.keys, key), append(s.starts, end-size); len(s.keys) == rows {
			s.flush()
		}
		first, entered = next, last
	}
	s.series.Drop(key, 0, first)
}

func (s *Slider) flush() {
	if len(s.keys) == 0 {
		return
	}
	defer s.Arena.Release(s.Arena.Mark())
	series, rows := s.series, len(s.keys)
	if s.sums == nil {
		s.sums = series.form.newAccumulators()
	}
	s.gather(s.sums, rows, s.windows, series.scans.accumulators, s.parts)
	partials, all := record.Batch{Rows: rows, Columns: s.Arena.Columns(series.form.width)}, countFrom(0, s.Arena.Indexes(rows))
	for _, sum := range s.sums {
		sum.export(all, partials.Columns, s.Arena)
		sum.resize(0)
	}
	for _, collector := range series.slots.collectors {
		collector.slide(s.strides, partials.Columns, s.Arena)
	}
	left := s.parts[:0]
	for _, stride := range s.strides {
		left = AppendSlots(left, stride.leave)
	}
	series.slots.release(left)
	series.grouper.export(s.keys, partials.Columns, s.Arena)
	s.Yield(&partials, s.starts)
	s.keys, s.parts, s.windows, s.starts, s.strides = s.keys[:0], s.parts[:0], s.windows[:0], s.starts[:0], s.strides[:0]
}
