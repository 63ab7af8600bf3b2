package step

import (
	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
)

// sessions is an aggregate whose windows end with a silence. Records in one pane as long as the gap are sure to be in one
// session, so they merge like those of a tumbling window, with their first and last time. The last key of a partial is
// the end of its latest pane, before which its session cannot end.
type sessions struct{ *aggregation }

func newSessions(a *aggregation, layout *statemgr.Layout) (Operator, Schedule) {
	layout.Keys, layout.Series = append(layout.Keys, record.Time), &statemgr.SeriesLayout{}
	layout.Aggregates = []statemgr.Aggregate{
		{Function: expression.Min, Argument: record.Time}, {Function: expression.Max, Argument: record.Time},
	}
	return sessions{a}, byWatermark(a.step, Schedule{})
}

// Lift calls any record before the watermark late, since the session that it would have joined may have been written.
func (s sessions) Lift(_ int, input *record.Batch, task Context) record.Batch {
	ends, times := grid{size: s.Window.Gap}.starts(input.Times, task.Arena()), record.Column{Type: record.Time, Ints: input.Times}
	for row := range ends.Ints {
		ends.Ints[row] += int64(s.Window.Gap)
	}
	return s.lift(input, task, judgeStrictly(input, s.Window.Gap), ends, times, times)
}

func (s sessions) Emit(held *statemgr.Store, turn Turn) {
	arena, begun := turn.Task.Arena(), Shift(turn.To, s.Window.Gap)
	chain := sessionChain{gap: int64(s.Window.Gap), frontier: turn.To}
	var slots []uint32
	for series, keys := range held.Due(turn.To, arena) {
		slots = slots[:0]
		for _, key := range keys {
			panes := series.Entries(key, 0)
			slots = statemgr.AppendSlots(slots, panes[:statemgr.Before(panes, begun)])
		}
		chain.firsts, chain.lasts = series.Peek(0, slots, arena), series.Peek(1, slots, arena)
		for _, key := range keys {
			chain.link(series, key, statemgr.Before(series.Entries(key, 0), begun))
		}
		series.Fold(&chain.folds)
		closed := &chain.closed
		series.Conclude(closed.keys, closed.slots, arena, func(from int, partials *record.Batch) {
			// A record at the very end would still have belonged, so that is the row's event time.
			ends := closed.ends[from:][:partials.Rows]
			s.write(partials, bounds{closed.starts[from:][:partials.Rows], ends, ends}, turn)
		})
		closed.reset()
	}
}

// sessionChain joins the panes of one key after another into sessions.
type sessionChain struct {
	gap, frontier int64
	// firsts and lasts are the times in the panes that are yet to be linked.
	firsts, lasts []int64
	folds         statemgr.Folds
	closed        closing
	sessions      []session
}

type session struct {
	statemgr.Entry
	start, end int64
}

// link joins the first panes of a key, and leaves one entry for each session that stays open.
func (c *sessionChain) link(series *statemgr.Series, key uint32, count int) {
	panes, sessions := series.Entries(key, 0), c.sessions[:0]
	for i, pane := range panes[:count] {
		next := session{pane, c.firsts[i], c.lasts[i] + c.gap}
		if c.firsts[i] > c.lasts[i] {
			// Only values of a bag have come, ahead of their times. They are in this pane, which is still open.
			next.start, next.end = pane.At-1, pane.At-1+c.gap
		}
		// What is a session already can reach back past several panes.
		for len(sessions) > 0 && sessions[len(sessions)-1].end >= next.start {
			earlier := sessions[len(sessions)-1]
			c.folds.Add(earlier.Slot, next.Slot)
			next.Slot, next.start, next.end = earlier.Slot, min(earlier.start, next.start), max(earlier.end, next.end)
			sessions = sessions[:len(sessions)-1]
		}
		sessions = append(sessions, next)
	}
	c.sessions, c.firsts, c.lasts = sessions, c.firsts[count:], c.lasts[count:]

	for closed := &c.closed; len(sessions) > 0 && sessions[0].end < c.frontier; sessions = sessions[1:] {
		closed.keys, closed.slots = append(closed.keys, key), append(closed.slots, sessions[0].Slot)
		closed.starts, closed.ends = append(closed.starts, sessions[0].start), append(closed.ends, sessions[0].end)
	}
	gone := count - len(sessions)
	for i, open := range sessions {
		panes[gone+i] = open.Entry
		series.Wake(key, open.end)
	}
	if series.Drop(key, 0, gone); count < len(panes) {
		series.Wake(key, panes[count].At)
	}
}
