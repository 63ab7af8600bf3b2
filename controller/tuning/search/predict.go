package search

import (
	"math"

	"github.com/tsalps/tsalps/controller/tuning/trial"
)

// busyTasks returns how many tasks each stage would keep busy all the time.
func (m *models) busyTasks(s *shape, rate float64) []float64 {
	busy := make([]float64, len(m.work))
	for stage, work := range m.work {
		busy[stage] = rate * math.Exp(work.expect(new(s.ofStage(stage))))
	}
	return busy
}

// use predicts the logarithm of the share of its throughput that the rate takes.
func (m *models) use(s *shape) (use belief) {
	for stage, work := range m.work {
		busiest := work.predict(new(s.ofStage(stage)))
		if busiest.mean += math.Log(m.rate / float64(s.tasks[stage])); stage == 0 {
			use = busiest
		} else {
			use = larger(use, busiest)
		}
	}
	slack := m.slack.predict(&s.features)
	return belief{use.mean - slack.mean, use.variance + slack.variance}
}

// passes returns the chance that a trial meets both goals. It sets the shape's queueing.
func (m *models) passes(s *shape) float64 {
	use := m.use(s)
	s.features[queueing] = queueingAt(math.Exp(use.mean))
	// The recovery goal is met if the use is under a bound, which is as uncertain as the error of Chiron's formula.
	excess := m.recovery.predict(&s.features)
	bound := func(excess float64) float64 {
		goal := m.goals.Recovery.Seconds() / math.Exp(excess)
		const hopeless = 1e-3
		return math.Log(min(max((goal-m.outage)/(goal+s.checkpoint), hopeless), fullest))
	}
	deviation := math.Sqrt(excess.variance)
	doubt := (bound(excess.mean-deviation) - bound(excess.mean+deviation)) / 2
	return belief{use.mean, use.variance + doubt*doubt}.below(bound(excess.mean)) * m.latency.predict(&s.features).below(0)
}

// footprint predicts the logarithm of the memory.
func (m *models) footprint(s *shape) belief {
	excess := m.memory.predict(&s.features)
	return belief{math.Log(m.plainMemory(s)) + excess.mean, excess.variance}
}

// balanced is the weight of the cores in Cost.
const balanced = 0.5

// cost predicts the logarithm of the cost, where the cores have a weight and the memory has the rest.
func (m *models) cost(s *shape, weight float64) belief {
	memory := m.footprint(s)
	return belief{weight*math.Log(s.cores) + (1-weight)*memory.mean, (1 - weight) * (1 - weight) * memory.variance}
}

// fuss is added to the logarithm of a cost to settle ties: for fewer checkpoints, fewer tasks and the engine's defaults.
func fuss(c trial.Configuration) float64 {
	const checkpoints, tasks, setting = 0.004, 0.02, 0.002
	fuss := tasks * math.Log(float64(sum(c.Tasks)))
	if c.Settings.Checkpoint > 0 {
		fuss -= checkpoints * math.Log(c.Settings.Checkpoint.Seconds())
	}
	for _, set := range []bool{c.Settings.Batch > 0, c.Settings.Memory > 0, c.Settings.Slots > 0} {
		if set {
			fuss += setting
		}
	}
	return fuss
}
