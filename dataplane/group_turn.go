package dataplane

import (
	"slices"
	"sort"
	"time"

	"github.com/tsalps/tsalps/dataplane/member"
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
)

// groupTurn is what an emission has besides for a group, whose own frontier is the position in the input.
type groupTurn struct {
	Ticks []member.Tick
	// Intervals are those after which it is time to write what has changed.
	Intervals []time.Duration
	// Cuts says that a checkpoint follows the turn.
	Cuts bool
}

// emit gives a turn to the cells that may have work. What one depth writes is in the next before that has its turn.
func (g *groupState) emit(move *emission) {
	g.turns, g.wakeAt, g.parcel.arrival = g.turns+1, statemgr.End, move.Due
	g.cutting = move.Group != nil && move.Group.Cuts
	for depth := range g.table.Depth + 1 {
		if move.Due.IsZero() {
			g.recap(depth, move)
			continue
		}
		for i := range move.Group.Ticks {
			g.tick(depth, &move.Group.Ticks[i], move)
		}
		if move.To == statemgr.End {
			g.touchTotals(depth)
			g.turnAll(depth, move)
		}
		for _, c := range g.restless {
			if kind := c.of.kind; kind.Depth == depth && (kind.Eager || slices.Contains(move.Group.Intervals, kind.Interval)) {
				g.turn(c, move, step.Heard{})
			}
		}
	}
	g.post(true)
	g.dropEmptied()
}

// recap has each cell forget what a checkpoint has brought back though it was written.
func (g *groupState) recap(depth int, move *emission) {
	g.each(depth, func(c *cell) {
		if trigger := c.of.kind.Trigger; trigger == step.ByWatermark || trigger == step.ByPosition {
			g.turn(c, move, step.Heard{})
		}
	})
}

func (g *groupState) turnAll(depth int, move *emission) {
	g.each(depth, func(c *cell) { g.turn(c, move, step.Heard{}) })
}

func (g *groupState) each(depth int, visit func(*cell)) {
	for _, k := range g.inOrder() {
		if k.kind.Depth == depth {
			for _, c := range k.cells {
				visit(c)
			}
		}
	}
}

// tick follows one clock.
func (g *groupState) tick(depth int, tick *member.Tick, move *emission) {
	clock, byHearing := g.table.Clock(tick.Clock), map[member.Hearing]step.Heard{}
	for _, tidings := range tick.Heard {
		tidings.News = nil
		byHearing[tidings.Hearing] = tidings.Heard
	}
	g.await(clock, byHearing)
	for _, tidings := range tick.Heard {
		// The step that writes the news needs a turn even if it has no state.
		if use := g.table.UseOf(tidings.Member); use != nil && g.holds(g.table.At(tidings.Member)) && use.Kind.Depth == depth {
			g.turn(g.compartmentOf(use.Kind).cellOn(clock), move, tidings.Heard)
		}
	}
	for _, c := range g.onClock[clock] {
		kind := c.of.kind
		if kind.Depth != depth {
			continue
		}
		var heard step.Heard
		if kind.Listens {
			heard = byHearing[kind.Hearing()]
		}
		if move.To == statemgr.End || kind.Patience > 0 || kind.Frontier(clock.Closed) > kind.Frontier(clock.Before) {
			g.turn(c, move, heard)
		}
		if clock.ByArrival() && kind.Trigger == step.ByWatermark && kind.Patience == 0 {
			g.wakeAt = min(g.wakeAt, c.dueAt())
		}
	}
}

// turn gives a cell its turn, unless it has had one at this barrier.
func (g *groupState) turn(c *cell, move *emission, heard step.Heard) {
	kind, ended := c.of.kind, move.To == statemgr.End
	if c.turned == g.turns || kind.Trigger == step.AtEnd && !ended {
		return
	}
	own := emission{From: record.NoTime, To: record.NoTime, Due: move.Due, Heard: heard}
	switch {
	case kind.Trigger == step.ByPosition:
		own.From, own.To = move.From, move.To
	case kind.Trigger == step.ByWatermark && move.Due.IsZero():
		own.From, own.To = kind.Frontier(c.clock.Closed), kind.Frontier(c.clock.Closed)
	case kind.Trigger == step.ByWatermark:
		own.From, own.To = kind.Frontier(c.clock.Before), kind.Frontier(c.clock.Closed)
	}
	if ended && kind.Trigger != step.ByInterval {
		own.To = statemgr.End
	}
	// A step that rewrites its state works for the records that it takes, and any other for the rows that it writes.
	var spent time.Duration
	began := time.Now()
	c.of.turn(c.store, &own, owning{g.task}, func(rows *record.Batch) {
		if spent += time.Since(began); !kind.Rewrites {
			g.tally.Charge(member.OwnersOf(rows), spent)
			spent = 0
		}
		g.wrote = g.wrote || rows.Rows > 0
		g.carryOn(rows)
		began = time.Now()
	})
	g.tally.Charge(c.takers, spent+time.Since(began))
	c.turned, c.takers = g.turns, nil
	c.weigh()
	// A record whose position the frontier has not passed waits for a later turn.
	c.restless = c.restless && kind.Trigger == step.ByPosition && c.store.Earliest() != statemgr.End
}

// touchTotals sees to it that, as in SQL, an aggregate of the whole input has a row even if there was none.
func (g *groupState) touchTotals(depth int) {
	keys := map[*member.Kind][]int64{}
	for m := range g.table.All() {
		for _, use := range m.Shape.Uses {
			if form := use.Kind.Form; use.Kind.Depth == depth && len(form.Keys) == 1 && !form.TracksChanges && g.holds(m) {
				keys[use.Kind] = append(keys[use.Kind], m.Key(use))
			}
		}
	}
	for kind, owners := range keys {
		for some := range slices.Chunk(owners, pipeline.MaxBatch) {
			mark := g.task.arena.Mark()
			g.compartmentOf(kind).takeOver(new(kind.Form.Empty(some, g.task.arena)))
			g.task.arena.Release(mark)
		}
	}
}

// alarm is the least watermark at which a frontier is passed.
type alarm struct{ frontier, watermark int64 }

// dueAt returns the watermark from which the cell may have rows due, or one at which to look again.
func (c *cell) dueAt() int64 {
	const furthest = time.Hour
	kind, now, earliest := c.of.kind, c.clock.Closed, c.store.Earliest()
	if earliest == statemgr.End || now == record.NoTime {
		return statemgr.End
	}
	if frontier := max(earliest, kind.Frontier(now)); c.alarm.frontier != frontier || c.alarm.watermark <= now {
		wait := sort.Search(int(furthest), func(wait int) bool { return kind.Frontier(now+int64(wait)) > frontier })
		c.alarm = alarm{frontier, now + int64(wait)}
	}
	return c.alarm.watermark
}
