package placement

import "slices"

// withinSlots returns the workers with no more slots than the problem allows, or else with the fewest that seat all its tasks.
func (p *Problem) withinSlots() []Worker {
	if p.Slots == 0 {
		return p.Workers
	}
	tasks, pinned := 0, map[string]int{}
	for _, stage := range p.Stages {
		tasks += stage.Tasks
	}
	for _, pin := range p.Pins {
		pinned[pin.Worker]++
	}
	workers := slices.Clone(p.Workers)
	for most := p.Slots; ; most++ {
		seats := 0
		for w, worker := range p.Workers {
			if workers[w].Slots = min(worker.Slots, max(most, pinned[worker.Name])); !worker.Draining {
				seats += max(workers[w].Slots, 0)
			}
		}
		if seats >= tasks || most >= tasks {
			return workers
		}
	}
}
