package placement

import "cmp"

// Costs is what a cost file says. Its zero value overrides nothing.
type Costs struct {
	// steps gives the seconds of a record by step.
	steps   map[string]float64
	workers map[string]workerCosts
	// links gives the delay between two workers, whose names are in order.
	links map[[2]string]float64
	// packing scales the worth of freeing a worker.
	packing *float64
}

type workerCosts struct {
	speed float64
	delay *float64
	steps map[string]float64
}

func (c Costs) packingWeight() float64 {
	if c.packing == nil {
		return 1
	}
	return *c.packing
}

// seconds is the time of a record in a stage at the usual speed. Only whole
// stages are measured, so a step with no override counts as an equal part of its stage.
func (c Costs) seconds(stage *Stage, except string) float64 {
	measured := cmp.Or(stage.Seconds, unknownSeconds)
	if len(stage.Steps) == 0 {
		return measured
	}
	var seconds float64
	for _, step := range stage.Steps {
		if _, own := c.workers[except].steps[step]; !own {
			seconds += cmp.Or(c.steps[step], measured/float64(len(stage.Steps)))
		}
	}
	return seconds
}

// secondsOn is the time of a record on a worker. What the file gives for a step on that worker is not scaled by its speed.
func (c Costs) secondsOn(stage *Stage, h *host, usual float64) work {
	var own float64
	if steps := c.workers[h.Name].steps; len(steps) > 0 {
		usual = c.seconds(stage, h.Name)
		for _, step := range stage.Steps {
			own += steps[step]
		}
	}
	return work{computing: (usual/h.Speed + own) * (1 - stage.Waiting), waiting: (usual + own) * stage.Waiting}
}
