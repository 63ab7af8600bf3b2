package placement

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Place gives every task a worker, starting from the current placement. If there
// are too few slots, the error is a *CapacityError.
func Place(problem Problem) (Result, error) {
	if err := problem.check(); err != nil {
		return Result{}, err
	}
	problem.Workers = problem.withinSlots()
	m := newModel(problem)
	if m.tasks > m.slots {
		return Result{}, &CapacityError{Tasks: m.tasks, Slots: m.slots}
	}
	players := m.cast(problem.Pins)
	var best *game
	for _, lead := range m.leads(players) {
		g := m.open(players, lead)
		g.play()
		if best == nil || g.potential.below(best.potential) {
			best = g
		}
	}
	return best.result(), nil
}

func (p *Problem) check() error {
	if len(p.Stages) == 0 {
		return errors.New("there is no stage to place")
	}
	for s, stage := range p.Stages {
		if stage.Tasks < 1 {
			return fmt.Errorf("stage %q has %d tasks; it needs at least one", stage.Name, stage.Tasks)
		}
		if slices.ContainsFunc(stage.Inputs, func(edge Edge) bool { return edge.From < 0 || edge.From >= s }) {
			return fmt.Errorf("stage %q reads a stage that does not come before it", stage.Name)
		}
	}
	return nil
}

// cast makes the players in the order of stages and tasks, and gives the pinned ones their workers.
func (m *model) cast(pins []Pin) (players []player) {
	first := make(map[string]int, len(m.stages))
	for s, stage := range m.stages {
		first[stage.Name] = len(players)
		for task := range stage.Tasks {
			p := player{stage: s, home: nowhere, worker: nowhere}
			if task < len(stage.Current) {
				p.home = m.find(stage.Current[task])
			}
			players = append(players, p)
		}
	}
	pinned := make([]int, len(m.hosts))
	// A later pin overrides an earlier one.
	for _, pin := range slices.Backward(pins) {
		t, known := first[pin.Stage]
		w := m.find(pin.Worker)
		if !known || pin.Task < 0 || pin.Task >= m.stages[players[t].stage].Tasks ||
			w == nowhere || pinned[w] == m.hosts[w].Slots || players[t+pin.Task].pinned {
			continue
		}
		pinned[w]++
		p := &players[t+pin.Task]
		p.worker, p.fixed, p.pinned = w, true, true
	}
	return players
}

// open seats the lead and the pinned players, then all that can stay at home, then the rest, the heaviest first.
func (m *model) open(cast []player, lead int) *game {
	g := newGame(m, slices.Clone(cast), lead)
	g.players[0].worker, g.players[0].fixed = lead, true
	if m.saving > 0 && slices.ContainsFunc(m.stages, func(r role) bool { return r.Tasks < len(r.Current) }) {
		g.offerRefunds()
	}
	for t, p := range g.players {
		if p.fixed {
			g.seat(t, p.worker)
		}
	}
	var homeless []int
	for t, p := range g.players {
		switch {
		case p.fixed:
		case p.home != nowhere && g.hasRoom(p.home):
			g.seat(t, p.home)
		default:
			homeless = append(homeless, t)
		}
	}
	weight := func(t int) float64 { return m.stages[g.players[t].stage].on[lead].cores }
	slices.SortStableFunc(homeless, func(a, b int) int { return cmp.Compare(weight(b), weight(a)) })
	g.seatAll(homeless)
	return g
}

// offerRefunds gives back the cost of the moves that free a worker, so that however much state there
// is, shrinking frees what it can. Empty workers cost as much more, or tasks could change worker for free.
func (g *game) offerRefunds() {
	for _, p := range g.players {
		if p.home != nowhere && g.hosts[p.home].Taken == 0 {
			g.refund[p.home] += g.stages[p.stage].move
		}
	}
	most := slices.Max(g.refund)
	for w, refund := range g.refund {
		if g.hosts[w].Taken == 0 {
			g.refund[w] = cmp.Or(refund, most) + g.saving
		}
	}
}

func (g *game) result() Result {
	workers := make([][]string, len(g.stages))
	for _, p := range g.players {
		workers[p.stage] = append(workers[p.stage], g.hosts[p.worker].Name)
	}
	return Result{Workers: workers}
}
