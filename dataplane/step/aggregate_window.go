package step

import (
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
)

// tumbling is an aggregate whose windows follow each other. The last key of a partial is the start of its window.
type tumbling struct {
	*aggregation
	grid grid
}

func newTumbling(a *aggregation, layout *statemgr.Layout) (Operator, Schedule) {
	t := tumbling{a, grid{a.Window.Size, a.Window.Zone}}
	if layout.Keys = append(layout.Keys, record.Time); a.step.Endless {
		layout.Series = &statemgr.SeriesLayout{}
	} else {
		// All windows stay open to the end, so those of one key have to spread like keys.
		layout.Routed++
	}
	return t, byWatermark(a.step, Schedule{Boundary: t.grid.lastStart})
}

func (t tumbling) Lift(_ int, input *record.Batch, task Context) record.Batch {
	sorted := judge(input, t.grid.size, "its window ended", func(instant int64) int64 {
		_, end := t.grid.cell(instant)
		return end
	})
	return t.lift(input, task, sorted, t.grid.starts(input.Times, task.Arena()))
}

func (t tumbling) Emit(held *statemgr.Store, turn Turn) {
	arena := turn.Task.Arena()
	if t.form.Series == nil {
		for partials := range held.Conclude(arena) {
			t.write(partials, t.grid.bounds(partials.Columns[len(t.By)].Ints, arena), turn)
		}
		return
	}
	var closed closing
	for series, keys := range held.Due(turn.To, arena) {
		for _, key := range keys {
			windows := series.Entries(key, 0)
			count := statemgr.Before(windows, turn.To)
			for _, window := range windows[:count] {
				closed.keys, closed.slots = append(closed.keys, key), append(closed.slots, window.Slot)
				closed.starts = append(closed.starts, window.At)
			}
			if series.Drop(key, 0, count); count < len(windows) {
				series.Wake(key, windows[count].At)
			}
		}
		series.Conclude(closed.keys, closed.slots, arena, func(from int, partials *record.Batch) {
			t.write(partials, t.grid.bounds(closed.starts[from:][:partials.Rows], arena), turn)
		})
		closed.reset()
	}
}

// closing lists the windows of a series that are to be written.
type closing struct {
	keys, slots  []uint32
	starts, ends []int64
}

func (c *closing) reset() { *c = closing{c.keys[:0], c.slots[:0], c.starts[:0], c.ends[:0]} }

// sliding is an aggregate whose windows overlap. The last key of a partial is the
// start of its pane: the longest stretch of time that no window starts or ends within.
type sliding struct {
	*aggregation
	panes grid
}

func newSliding(a *aggregation, layout *statemgr.Layout) (Operator, Schedule) {
	pane, rest := a.Window.Size, a.Window.Slide
	for rest > 0 {
		pane, rest = rest, pane%rest
	}
	s := sliding{a, grid{size: pane}}
	layout.Keys, layout.Series = append(layout.Keys, record.Time), &statemgr.SeriesLayout{}
	return s, byWatermark(a.step, Schedule{Boundary: s.lastEnd})
}

// lastEnd returns the last end of a window that is not after instant.
func (s sliding) lastEnd(instant int64) int64 {
	size := s.Window.Size
	if !inRange(instant, size) {
		return record.NoTime
	}
	return statemgr.Floor(instant-int64(size), s.Window.Slide) + int64(size)
}

// Lift takes a record for all its windows or for none, so it is late once the first has closed.
func (s sliding) Lift(_ int, input *record.Batch, task Context) record.Batch {
	sorted := judge(input, s.Window.Size, "its first window ended", func(instant int64) int64 {
		return s.lastEnd(instant) + int64(s.Window.Slide)
	})
	return s.lift(input, task, sorted, s.panes.starts(input.Times, task.Arena()))
}

func (s sliding) Emit(held *statemgr.Store, turn Turn) {
	arena, windows := turn.Task.Arena(), grid{size: s.Window.Size}
	slider := statemgr.Slider{
		Size: s.Window.Size, Slide: s.Window.Slide, Written: turn.From, Until: turn.To, Arena: arena,
		Yield: func(partials *record.Batch, starts []int64) { s.write(partials, windows.bounds(starts, arena), turn) },
	}
	for series, keys := range held.Due(turn.To, arena) {
		slider.Advance(series, keys)
	}
}
