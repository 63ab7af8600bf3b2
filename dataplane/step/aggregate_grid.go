package step

import (
	"time"

	"github.com/tsalps/tsalps/pipeline/calendar"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
)

// grid cuts time into cells of one size, from the Unix epoch, or into so many days of a zone's calendar.
type grid struct {
	size time.Duration
	zone *time.Location
}

// cell returns the one that holds instant, which must be in range.
func (g grid) cell(instant int64) (start, end int64) {
	if g.zone == nil {
		start = statemgr.Floor(instant, g.size)
		return start, start + int64(g.size)
	}
	_, offset := time.Unix(0, instant).In(g.zone).Zone()
	midnight := statemgr.Floor(instant+int64(offset)*int64(time.Second), g.size)
	start, end = g.firstShowing(midnight), g.firstShowing(midnight+int64(g.size))
	if instant >= end {
		// The clocks have been put back to before midnight, but the new day has begun.
		return end, g.firstShowing(midnight + 2*int64(g.size))
	}
	return start, end
}

// lastStart returns the last start of a cell that a watermark has reached.
func (g grid) lastStart(watermark int64) int64 {
	if !inRange(watermark, g.size) {
		return record.NoTime
	}
	start, _ := g.cell(watermark)
	return start
}

// firstShowing returns when the zone's clocks first show a midnight or a later time. They may skip it, or show it twice.
func (g grid) firstShowing(midnight int64) int64 {
	year, month, day := time.Unix(0, midnight).UTC().Date()
	return calendar.StartOfDay(year, month, day, g.zone).UnixNano()
}

// starts returns the start of each row's cell. That of a time out of range means nothing.
func (g grid) starts(times []int64, arena *record.Arena) record.Column {
	starts := record.NewColumn(record.Time, len(times), arena)
	// Neighbours mostly share a cell, which saves the division.
	var start, end int64
	for row, instant := range times {
		if (instant < start || instant >= end) && inRange(instant, g.size) {
			start, end = g.cell(instant)
		}
		starts.Ints[row] = start
	}
	return starts
}

// bounds returns the windows with these starts. A row's event time is
// the last instant of its window, so it falls in any window that holds that one.
func (g grid) bounds(starts []int64, arena *record.Arena) bounds {
	windows := bounds{starts, arena.Ints(len(starts)), arena.Ints(len(starts))}
	for row, start := range starts {
		end := start + int64(g.size)
		switch {
		case g.zone == nil:
		case row > 0 && start == starts[row-1]:
			end = windows.ends[row-1]
		default:
			_, end = g.cell(start)
		}
		windows.ends[row], windows.times[row] = end, end-1
	}
	return windows
}
