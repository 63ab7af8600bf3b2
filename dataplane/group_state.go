package dataplane

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tsalps/tsalps/dataplane/member"
	"github.com/tsalps/tsalps/dataplane/roster"
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
)

// groupState is the keyedState of a group's keyed stage: a compartment for each kind of keyed step, with a cell for each clock.
// Partials say by their first key where they belong, so neither mail nor a checkpoint names a kind.
type groupState struct {
	*runner
	holding      *roster.Holding
	compartments map[*member.Kind]*kindState
	// hosts are the compartments that may have guests.
	hosts []*kindState
	// onClock has the cells that go by each clock. Those that go by none are under nil.
	onClock map[*member.Clock][]*cell
	// restless are the cells that want a turn though no clock moves, and emptied those that may have nothing left.
	restless, emptied []*cell
	// held adds up the rows of the cells, and turns counts the barriers' turns.
	held, turns int
	// awaited has the first keys of the steps that are yet to begin their watch for a first record.
	awaited []int64
	// wrote says that rows were written since the last cut, and cutting that the next has to know of the journals now.
	wrote, cutting bool
	// wakeAt is the watermark by arrival at which a row may next fall due.
	wakeAt int64
}

// kindState is the compartment of one kind, and the keyedStore of that.
type kindState struct {
	compartment
	group   *groupState
	kind    *member.Kind
	cells   map[*member.Clock]*cell
	hosting bool
}

// cell is the state of the members of one kind that go by one clock.
type cell struct {
	of    *kindState
	clock *member.Clock
	store *statemgr.Store
	rows  int
	// shards has a bit for each that it may have state of.
	shards [statemgr.Shards / 64]uint64
	// place is its position among the cells on its clock, and turned the last turn that it had.
	place, turned int
	restless      bool
	// takers are some of those whose records wait for the next turn, and are charged for it.
	takers []int64
	alarm  alarm
}

func newGroupState(r *runner) *groupState {
	r.state = &groupState{
		runner: r, holding: r.task.stage.holding, wakeAt: statemgr.End,
		compartments: map[*member.Kind]*kindState{}, onClock: map[*member.Clock][]*cell{},
	}
	for m := range r.table.All() {
		r.state.awaited = m.AppendAwaited(r.state.awaited)
	}
	return r.state
}

// inOrder returns the compartments in an order that a simulation can replay.
func (g *groupState) inOrder() []*kindState {
	byLabel := func(a, b *kindState) int { return cmp.Compare(a.kind.Label, b.kind.Label) }
	return slices.SortedFunc(maps.Values(g.compartments), byLabel)
}

func (g *groupState) compartmentOf(kind *member.Kind) *kindState {
	k := g.compartments[kind]
	if k == nil {
		k = &kindState{group: g, kind: kind, cells: map[*member.Clock]*cell{}}
		k.compartment, g.compartments[kind] = newCompartment(g.task, kind.Keyed, k, g.holding), k
	}
	return k
}

// sort hands each compartment its partials, and drops those that are dead.
func (g *groupState) sort(partials *record.Batch, take func(*kindState, *record.Batch)) {
	kindOf := func(key int64) uint32 {
		if use := g.table.UseOf(key); use != nil {
			return use.Kind.Label
		}
		return 0
	}
	for part := range member.SortedBy(partials, kindOf, g.task.arena) {
		use := g.table.UseOf(member.OwnersOf(part)[0])
		take(g.compartmentOf(use.Kind), part)
	}
}

func (g *groupState) absorb(partials *record.Batch, heldUnder uint64) {
	g.sort(partials, func(k *kindState, part *record.Batch) {
		if g.charging(member.OwnersOf(part), func() { k.absorb(part, heldUnder) }); !k.hosting {
			k.hosting, g.hosts = true, append(g.hosts, k)
		}
	})
}

// pass takes partials that this task has made of the rows of an earlier keyed step.
func (g *groupState) pass(kind *member.Kind, partials *record.Batch) {
	// A journal takes only partials that hold their own text.
	own := partials.Clone(g.task.arena)
	g.compartmentOf(kind).absorb(&own, g.holding.Version)
}

func (g *groupState) takeOver(partials *record.Batch) { g.sort(partials, (*kindState).takeOver) }

func (g *groupState) settle(next *roster.Holding, moving statemgr.Range) {
	if next != g.holding {
		g.holding, g.hosts = next, g.inOrder()
	}
	for _, k := range g.hosts {
		k.settle(next, moving)
		k.hosting = false
	}
	clear(g.hosts)
	g.hosts = g.hosts[:0]
}

func (g *groupState) report(said *receipt) {
	said.Held += g.held
	if said.wakeBy(g.wakeAt); !g.cutting {
		return
	}
	for _, k := range g.compartments {
		k.reportJournal(said)
	}
	if g.wrote {
		// The checkpoint has to say which groups are still unwritten, and how far the clocks have come.
		said.Journalled++
	}
}

func (g *groupState) cut(whole statemgr.Range) (blocks []statemgr.Block) {
	for _, k := range g.inOrder() {
		blocks = append(blocks, k.journal.Cut(func(yield func(*statemgr.Store) bool) {
			for _, c := range k.cells {
				if (c.reaches(whole) || c.restless) && !yield(c.store) {
					return
				}
			}
		}, whole, g.task.arena)...)
	}
	g.wrote, g.cutting = false, false
	g.dropUnused()
	return blocks
}

// refit sorts anew the state that a change of the members has left dead or out of place.
func (g *groupState) refit(changes *member.Refit) {
	const many = 8
	g.awaited = append(g.awaited, changes.Awaited...)
	strays := map[*cell][]int{}
	for _, stray := range changes.Strays {
		if k := g.compartments[stray.Kind]; k != nil && k.cells[stray.Clock] != nil && g.holding.Tasks[stray.KeyGroup] == g.task.id {
			c := k.cells[stray.Clock]
			strays[c] = append(strays[c], statemgr.ShardOf(int(stray.KeyGroup)))
		}
	}
	for c, shards := range strays {
		var departure statemgr.Departure
		if len(shards) > many {
			c.leave(statemgr.AllShards(), &departure)
		}
		for _, shard := range shards {
			c.leave(statemgr.Range{From: shard, To: shard + 1}, &departure)
		}
		for !departure.Done() {
			for partials := range departure.Portion(g.task.arena) {
				g.takeOver(partials)
			}
		}
	}
	g.dropEmptied()
	g.dropUnused()
}

// dropUnused forgets the kinds that no member has. A journal may hold rows of those that have moved on, and waits for a cut.
func (g *groupState) dropUnused() {
	maps.DeleteFunc(g.compartments, func(kind *member.Kind, k *kindState) bool {
		if !kind.Gone() {
			return false
		}
		var said receipt
		k.reportJournal(&said)
		return said.Journalled == 0
	})
}

// Merge implements keyedStore.
func (k *kindState) Merge(partials *record.Batch, arena *record.Arena) {
	table := k.group.table
	clockOf := func(key int64) uint32 {
		if clock := table.At(key).ClockOf(k.kind); clock != nil {
			return clock.Slot
		}
		return 1
	}
	for part := range member.SortedBy(partials, clockOf, arena) {
		k.cellOn(table.At(member.OwnersOf(part)[0]).ClockOf(k.kind)).merge(part)
	}
}

// Leave implements keyedStore.
func (k *kindState) Leave(shards statemgr.Range, into *statemgr.Departure, _ *record.Arena) {
	for _, c := range k.cells {
		c.leave(shards, into)
	}
}

func (k *kindState) cellOn(clock *member.Clock) *cell {
	c, g := k.cells[clock], k.group
	if c == nil {
		c = &cell{of: k, clock: clock, store: g.task.tenant.NewStore(k.kind.Form), place: len(g.onClock[clock])}
		k.cells[clock], g.onClock[clock] = c, append(g.onClock[clock], c)
	}
	return c
}

func (c *cell) merge(partials *record.Batch) {
	const mostTakers = 4096
	g, kind := c.of.group, c.of.kind
	c.store.Merge(partials, g.task.arena)
	c.weigh()
	for _, key := range member.OwnersOf(partials) {
		shard := statemgr.ShardOf(int(g.table.At(key).KeyGroup))
		c.shards[shard/64] |= 1 << (shard % 64)
	}
	if kind.Rewrites {
		c.takers = append(c.takers, member.OwnersOf(partials)[:min(partials.Rows, mostTakers-len(c.takers))]...)
	}
	if !c.restless && (kind.Eager || kind.Trigger == step.ByInterval) {
		c.restless, g.restless = true, append(g.restless, c)
	}
}

func (c *cell) leave(shards statemgr.Range, into *statemgr.Departure) {
	if c.reaches(shards) {
		c.store.Leave(shards, into, c.of.task.arena)
		c.weigh()
	}
}

func (c *cell) reaches(shards statemgr.Range) bool {
	for shard := shards.From; shard < shards.To; shard++ {
		if c.shards[shard/64]>>(shard%64)&1 != 0 {
			return true
		}
	}
	return false
}

// weigh is called after the store has changed.
func (c *cell) weigh() {
	g, rows := c.of.group, c.store.Len()
	if g.held, c.rows = g.held+rows-c.rows, rows; rows == 0 {
		g.emptied = append(g.emptied, c)
	}
}

// dropEmptied forgets the cells that have no state, so that only members with some cost anything at a barrier.
func (g *groupState) dropEmptied() {
	for _, c := range g.emptied {
		if c.rows > 0 || c.of.cells[c.clock] != c {
			continue
		}
		c.store.Clear()
		delete(c.of.cells, c.clock)
		others := g.onClock[c.clock]
		last := len(others) - 1
		others[c.place], others[last].place = others[last], c.place
		if others[last], g.onClock[c.clock] = nil, others[:last]; last == 0 {
			delete(g.onClock, c.clock)
		}
		c.restless = false
	}
	g.emptied, g.restless = nil, slices.DeleteFunc(g.restless, func(c *cell) bool { return !c.restless })
}

// holds reports whether the task has a member's state.
func (g *groupState) holds(m *member.Member) bool { return g.holding.Tasks[m.KeyGroup] == g.task.id }
