package placement

import (
	"cmp"
	"slices"
)

// A new lead is chosen by playing the game from up to mostLeads workers, with leadBudget tasks in all.
const (
	mostLeads  = 8
	leadBudget = 4000
)

// leads returns the workers worth trying as the lead. Moving it restarts the job, so it stays wherever it can.
func (m *model) leads(players []player) []int {
	if players[0].pinned {
		return []int{players[0].worker}
	}
	pinned := make([]int, len(m.hosts))
	for _, p := range players {
		if p.pinned {
			pinned[p.worker]++
		}
	}
	if home := players[0].home; home != nowhere && pinned[home] < m.hosts[home].Slots {
		return []int{home}
	}
	// Racks are ranked by the tasks that are in them already, then by what they can compute, and each puts up its best worker.
	type candidate struct {
		worker, settled int
		power           float64
	}
	candidates := make([]candidate, len(m.domains[atRack]))
	for _, p := range players {
		if p.home != nowhere {
			candidates[m.hosts[p.home].in[atRack]].settled++
		}
	}
	for rack, d := range m.domains[atRack] {
		c := &candidates[rack]
		c.worker = nowhere
		for _, w := range d.hosts {
			c.power += m.hosts[w].power()
			if pinned[w] < m.hosts[w].Slots && (c.worker == nowhere || m.leadCost(w) < m.leadCost(c.worker)) {
				c.worker = w
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.settled, a.settled), cmp.Compare(b.power, a.power))
	})
	var leads []int
	for _, c := range candidates {
		if c.worker != nowhere && len(leads) < min(max(leadBudget/m.tasks, 1), mostLeads) {
			leads = append(leads, c.worker)
		}
	}
	return leads
}

// leadCost is what the lead's task would cost alone on a worker, whose link every record crosses twice.
func (m *model) leadCost(w int) float64 {
	d := m.stages[0].on[w]
	return (m.alone(&d)+m.together(&m.hosts[w], d))/d.share + 2*m.hosts[w].delay
}

// power is the processor that a worker has to spare, in cores of the usual speed.
func (h *host) power() float64 { return min(max(h.cores-h.Busy, 0), float64(h.Slots)) * h.Speed }
