package step

import (
	"time"

	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
)

// expiring is an aggregate with no window but a TTL. Records merge in panes that are no longer than that, with their
// first and last time. A pane joins its key's total when the watermark has passed it, or starts a new one after a silence.
type expiring struct {
	*aggregation
	pane time.Duration
}

func newExpiring(a *aggregation, layout *statemgr.Layout) (Operator, Schedule) {
	l := expiring{a, a.TTL}
	if a.step.Endless {
		l.pane = a.Emit
	}
	layout.Keys, layout.Series = append(layout.Keys, record.Time), &statemgr.SeriesLayout{}
	layout.Aggregates = []statemgr.Aggregate{
		{Function: expression.Min, Argument: record.Time}, {Function: expression.Max, Argument: record.Time},
	}
	return l, byWatermark(a.step, Schedule{Boundary: grid{size: l.pane}.lastStart})
}

func (l expiring) Lift(_ int, input *record.Batch, task Context) record.Batch {
	times := record.Column{Type: record.Time, Ints: notLate(input, task.Arena())}
	return l.lift(input, task, judgeLeniently(input, l.pane), grid{size: l.pane}.starts(times.Ints, task.Arena()), times, times)
}

func (l expiring) Emit(held *statemgr.Store, turn Turn) {
	arena := turn.Task.Arena()
	sums := summing{ttl: l.TTL, turn: turn}
	var slots []uint32
	for series, keys := range held.Due(turn.To, arena) {
		slots = slots[:0]
		for _, key := range keys {
			panes := series.Entries(key, 0)
			slots = statemgr.AppendSlots(slots, panes[:statemgr.Before(panes, turn.To)])
		}
		sums.firsts, sums.lasts = series.Peek(0, slots, arena), series.Peek(1, slots, arena)
		for _, key := range keys {
			sums.add(series, key)
		}
		series.Fold(&sums.folds)
		series.Report(sums.changed.keys, sums.changed.slots, arena, func(_ int, partials *record.Batch) {
			l.write(partials, bounds{}, turn)
		})
		series.Release(sums.lapsed)
		sums.changed.reset()
		sums.lapsed = sums.lapsed[:0]
	}
}

// summing adds the panes of one key after another to their totals.
type summing struct {
	ttl  time.Duration
	turn Turn
	// firsts and lasts are the times in the panes that are yet to be added.
	firsts, lasts []int64
	folds         statemgr.Folds
	changed       closing
	lapsed        []uint32
}

// add takes the panes of a key that are due. A total that lives on stays as the last of them.
func (s *summing) add(series *statemgr.Series, key uint32) {
	panes := series.Entries(key, 0)
	count, total := statemgr.Before(panes, s.turn.To), statemgr.None
	gone := count
	for i, pane := range panes[:count] {
		if total == statemgr.None {
			total = pane.Slot
		} else {
			s.folds.Add(total, pane.Slot)
		}
		expiry, next := Shift(s.lasts[i], s.ttl), s.turn.To
		if i+1 < count {
			if next = s.firsts[i+1]; next < expiry {
				continue
			}
		}
		if pane.At >= s.turn.From {
			s.changed.keys, s.changed.slots = append(s.changed.keys, key), append(s.changed.slots, total)
		}
		if next < expiry {
			panes[i].Slot, gone = total, i
			series.Wake(key, expiry-1)
		} else {
			s.lapsed, total = append(s.lapsed, total), statemgr.None
		}
	}
	s.firsts, s.lasts = s.firsts[count:], s.lasts[count:]
	if series.Drop(key, 0, gone); count < len(panes) {
		series.Wake(key, panes[count].At)
	}
}
