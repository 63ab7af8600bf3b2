package placement

import (
	"cmp"
	"slices"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/suggest"
)

// Costs is what a cost file says. Its zero value overrides nothing.
type Costs struct {
	// steps gives the seconds of a record by step.
	steps   map[string]float64
	workers map[string]workerCosts
	// links gives the delay between two workers, whose names are in order.
	links map[[2]string]float64
	// packing scales the worth of freeing a worker.
	packing  *float64
	mentions []mention
}

// mention is a place in the file that names a worker or a step.
type mention struct {
	kind, name string
	at         pipeline.Error
}

// CheckNames returns a *pipeline.Error for the first worker or step in the file that is
// not among those given. It is a warning, since they may yet come. Place passes over them.
func (c Costs) CheckNames(workers, steps []string) error {
	known := map[string][]string{"worker": workers, "step": steps}
	for _, m := range c.mentions {
		if !slices.Contains(known[m.kind], m.name) {
			m.at.Message = suggest.Unknown(m.kind, m.name, known[m.kind])
			return &m.at
		}
	}
	return nil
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
