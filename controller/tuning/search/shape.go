package search

import (
	"cmp"
	"math"

	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/pipeline"
)

// lightState is the bytes that a task goes through without a wait that matters.
const lightState = 32 << 20

// shape is a configuration as the models see it.
type shape struct {
	features
	tasks []int
	// checkpoint is the interval in seconds, and held the bytes of state in memory.
	cores, workers, checkpoint, held float64
}

func queueingAt(use float64) float64 { return -math.Log(1 - min(use, fullest)) }

func (m *models) shape(c trial.Configuration) shape { return m.shapeAt(c, m.rate, m.stateBytes) }

func (m *models) shapeAt(c trial.Configuration, rate, state float64) shape {
	onDisk, keepers := m.space.onDisk(c, state), m.space.keepers(c.Tasks)
	s := shape{tasks: c.Tasks, cores: float64(m.space.slots(c.Tasks)), held: state * (1 - onDisk)}
	s.workers, s.checkpoint = m.space.workers(c), cmp.Or(c.Settings.Checkpoint, usualCheckpoint).Seconds()
	batch := float64(cmp.Or(c.Settings.Batch, pipeline.MaxBatch))
	f := &s.features
	f[size], f[load] = math.Log(float64(sum(c.Tasks))), math.Log(rate/m.rate)
	f[spilled], f[spills] = onDisk, min(5*onDisk, 1)
	f[burden], f[pressure] = math.Log1p(state/keepers/lightState), f[load]-math.Log(keepers)
	f[batching], f[messages] = math.Log2(batch/pipeline.MaxBatch)/8, math.Sqrt(16/batch)
	f[interval], f[cuts] = math.Log(s.checkpoint), 1/s.checkpoint
	f[remote], f[crowd] = 1-1/s.workers, math.Log(s.cores/s.workers)
	return s
}

func (m *models) realShape(c trial.Configuration, rate, state float64) shape {
	s := m.shapeAt(c, rate, state)
	s.features[inEarnest], s.features[queueing] = 1, queueingAt(usualUse)
	return s
}

func (s *shape) ofStage(stage int) features {
	f := s.features
	f[size] = math.Log(float64(s.tasks[stage]))
	return f
}
