package step

import (
	"cmp"
	"slices"
	"time"

	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
)

const crowdedReason = "its record has been made into more rows than a count window with a ttl can keep in order, " +
	"which is about 8,000; split the record, or remove the ttl"

// counting is an aggregate whose windows hold so many records. Each record stays a partial of its own, with its
// position as the last keys, until all before it have come. What a key has towards its next window is one partial.
//
// With a TTL, the frontier has to be one of time. So the keys are then the record's event time, and its position in one word.
type counting struct{ *aggregation }

func newCounting(a *aggregation, layout *statemgr.Layout) (Operator, Schedule) {
	layout.Keys, layout.Series = append(layout.Keys, record.Int, record.Int), &statemgr.SeriesLayout{Apart: true}
	layout.Aggregates = []statemgr.Aggregate{{Function: expression.Count}}
	if a.TTL > 0 {
		return counting{a}, byWatermark(a.step, Schedule{})
	}
	return counting{a}, Schedule{Trigger: ByPosition, Eager: true}
}

func (c counting) Lift(_ int, input *record.Batch, task Context) record.Batch {
	order := input.Order(task.Arena())
	if c.TTL == 0 {
		return c.lift(input, task, verdict{}, order[recordValue], order[partValue], record.Column{})
	}
	const partBits = 27
	sorted, positions := judgeLeniently(input, 0), record.NewColumn(record.Int, input.Rows, task.Arena())
	for row, part := range order[partValue].Ints {
		if positions.Ints[row] = order[recordValue].Ints[row]<<partBits | part>>(63-partBits); part<<(1+partBits) != 0 {
			sorted.failed = append(sorted.failed, record.Failure{Row: row, Reason: crowdedReason})
		}
	}
	times := record.Column{Type: record.Int, Ints: notLate(input, task.Arena())}
	return c.lift(input, task, sorted, times, positions, record.Column{})
}

func (c counting) Emit(held *statemgr.Store, turn Turn) {
	arena := turn.Task.Arena()
	tally := tally{size: c.Window.Count, ttl: c.TTL, frontier: turn.To}
	var slots []uint32
	for series, keys := range held.Due(turn.To, arena) {
		slots = slots[:0]
		for _, key := range keys {
			records := series.Entries(key, 0)
			records = records[:statemgr.Before(records, turn.To)]
			sortParts(series, records)
			slots = statemgr.AppendSlots(slots, records)
		}
		tally.counts = series.Peek(0, slots, arena)
		for _, key := range keys {
			tally.countOff(series, key, statemgr.Before(series.Entries(key, 0), turn.To))
		}
		series.Fold(&tally.folds)
		series.Conclude(tally.full.keys, tally.full.slots, arena, func(_ int, partials *record.Batch) {
			c.write(partials, bounds{}, turn)
		})
		tally.full.reset()
	}
}

// tally counts off the records of one key after another.
type tally struct {
	size     int64
	ttl      time.Duration
	frontier int64
	// counts has the records in each of the partials that are yet to be counted.
	counts []int64
	folds  statemgr.Folds
	full   closing
}

// countOff makes windows of the first partials of a key, and leaves one entry for those that do not fill one.
func (t *tally) countOff(series *statemgr.Series, key uint32, count int) {
	partials := series.Entries(key, 0)
	var (
		window statemgr.Entry
		filled int64
	)
	for i, partial := range partials[:count] {
		if window.Slot == statemgr.None {
			window = partial
		} else {
			t.folds.Add(window.Slot, partial.Slot)
		}
		// A partial that has moved can be in several pieces, which have the same position.
		last, next := i == count-1, t.frontier
		if !last {
			next = partials[i+1].At
		}
		whole := last || next != partial.At || series.Tie(partials[i+1].Slot) != series.Tie(partial.Slot)
		if window.At, filled = partial.At, filled+t.counts[i]; whole && filled >= t.size || next >= t.expiry(partial.At) {
			t.full.keys, t.full.slots = append(t.full.keys, key), append(t.full.slots, window.Slot)
			window, filled = statemgr.Entry{}, 0
		}
	}
	t.counts = t.counts[count:]
	if count < len(partials) {
		series.Wake(key, partials[count].At)
	}
	if window.Slot != statemgr.None {
		count--
		partials[count] = window
		series.Wake(key, Shift(t.expiry(window.At), -1))
	}
	series.Drop(key, 0, count)
}

// expiry returns when a window is written though it is not full, given the place of its last record.
func (t *tally) expiry(last int64) int64 {
	if t.ttl == 0 {
		return statemgr.End
	}
	return Shift(last, t.ttl)
}

// sortParts puts in order the partials that were made of one record.
func sortParts(series *statemgr.Series, partials []statemgr.Entry) {
	for len(partials) > 1 {
		parts := statemgr.Before(partials, partials[0].At+1)
		if parts > 1 {
			slices.SortFunc(partials[:parts], func(a, b statemgr.Entry) int { return cmp.Compare(series.Tie(a.Slot), series.Tie(b.Slot)) })
		}
		partials = partials[parts:]
	}
}
