package placement

import "slices"

func without(players []int, t int) []int {
	i := slices.Index(players, t)
	return slices.Delete(players, i, i+1)
}

// play makes moves until none lowers the potential. The dearer kinds are tried when the cheaper have run out.
func (g *game) play() {
	for moved := true; moved; {
		moved = g.sweep() || g.makeRoom() || g.vacateAll(atWorker) || g.vacateAll(atRack)
	}
}

// sweep gives every player a turn, and reports whether any moved.
func (g *game) sweep() (moved bool) {
	for t := range g.players {
		moved = g.respond(t) || moved
	}
	return moved
}

// respond moves a player to its best worker, if that is better than its own.
func (g *game) respond(t int) bool {
	if g.players[t].fixed {
		return false
	}
	from, paid := g.lift(t)
	to, asked := g.best(t)
	if !asked.below(paid) {
		to = from
	}
	g.seat(t, to)
	return to != from
}

// vacateAll tries to empty each domain of a level. No single move would, since only the last to leave saves the rent.
func (g *game) vacateAll(level int) (moved bool) {
	// The emptiest go first: packing refunds the moves, so the cost alone would as soon pour the fuller into them.
	tasks := func(d domain) (tasks int) {
		for _, w := range d.hosts {
			tasks += len(g.guests[w])
		}
		return tasks
	}
	byTasks := func(a, b domain) int { return tasks(a) - tasks(b) }
	for _, d := range slices.SortedStableFunc(slices.Values(g.domains[level]), byTasks) {
		moved = g.vacate(d.hosts) || moved
	}
	return moved
}

// vacate sends all the players on some workers to their best others, and takes that back unless it pays.
func (g *game) vacate(workers []int) bool {
	var leaving []int
	for _, w := range workers {
		leaving = append(leaving, g.guests[w]...)
	}
	if len(leaving) < 2 || slices.ContainsFunc(leaving, func(t int) bool { return g.players[t].fixed }) {
		return false
	}
	g.setClosed(workers, true)
	defer g.setClosed(workers, false)
	return g.attempt(leaving, func() bool { return g.seatAll(leaving) })
}

func (g *game) setClosed(workers []int, closed bool) {
	for _, w := range workers {
		g.closed[w] = closed
		g.forget(w)
	}
}

// seatAll gives each player its best worker, and reports whether there was room.
func (g *game) seatAll(players []int) bool {
	for _, t := range players {
		w, _ := g.best(t)
		if w == nowhere {
			return false
		}
		g.seat(t, w)
	}
	return true
}

// attempt lifts some players and has reseat place them. It puts them back unless that works and lowers the potential.
func (g *game) attempt(players []int, reseat func() bool) bool {
	before := g.potential
	from := make([]int, len(players))
	for i, t := range players {
		from[i], _ = g.lift(t)
	}
	if reseat() && g.potential.below(before) {
		return true
	}
	for _, t := range players {
		if g.players[t].worker != nowhere {
			g.lift(t)
		}
	}
	for i, t := range players {
		g.seat(t, from[i])
	}
	g.potential = before
	return false
}

// makeRoom lets players of crowded domains take the slots of others, which then go to their best workers.
func (g *game) makeRoom() (moved bool) {
	tried := make(map[[2]int]bool)
	for t, p := range g.players {
		kind := [2]int{p.stage, g.hosts[p.worker].in[atRack]}
		if p.fixed || tried[kind] || g.excessAt(p.stage, p.worker, 0) == 0 {
			continue
		}
		tried[kind] = !g.displace(t)
		moved = moved || !tried[kind]
	}
	return moved
}

// excessAt counts the domains of a worker that would be over a stage's limit with so many more of its tasks.
func (g *game) excessAt(s, w, more int) (domains int) {
	for level := atRack; level < levels; level++ {
		if len(g.domains[level]) > 1 && g.count[level][s][g.hosts[w].in[level]]+more > g.stages[s].limit {
			domains++
		}
	}
	return domains
}

func (g *game) displace(t int) bool {
	p := g.players[t]
	tried := make(map[[2]int]bool)
	for other, q := range g.players {
		kind := [2]int{q.stage, g.hosts[q.worker].in[atRack]}
		if q.fixed || q.stage == p.stage || tried[kind] {
			continue
		}
		tried[kind] = true
		if g.attempt([]int{t, other}, func() bool { g.seat(t, q.worker); return g.seatAll([]int{other}) }) {
			return true
		}
	}
	return false
}
