package search

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/pipeline"
)

// world is a pipeline of two stages whose outcomes are known.
type world struct {
	space Space
	goals pipeline.Goals
	// costs are the seconds of a record in each stage, and spilling what the disk adds to the second's, in multiples.
	costs    []float64
	spilling float64
	// state is the bytes for each record a second.
	state  float64
	random *rand.Rand
}

func newWorld(seed uint64) *world {
	random := rand.New(rand.NewPCG(seed, 7))
	return &world{
		space: Space{
			Limits: Limits{Slots: 8}, Stages: []pipeline.Bounds{{Min: 1, Max: 8}, {Min: 1, Max: 16}}, Keyed: []bool{false, true},
			Checkpoints: []time.Duration{time.Second, 4 * time.Second}, Batches: []int{16, 0},
			Memories: []int64{16 << 20, 64 << 20, 256 << 20, 0}, Packings: []int{2, 0},
		},
		goals: pipeline.Goals{Latency: time.Second, Recovery: 10 * time.Second},
		costs: []float64{(1 + 2*random.Float64()) * 1e-4, (3 + 4*random.Float64()) * 1e-4}, spilling: 0.1 + random.Float64()/2,
		state: (20 + 40*random.Float64()) * 1024, random: random,
	}
}

func (w *world) search(seed uint64) *Search { return New(w.space, w.goals, seed) }

func (w *world) truth(c trial.Configuration, rate float64) trial.Outcome {
	workers := math.Ceil(float64(sum(c.Tasks)) / float64(cmp.Or(c.Settings.Slots, 8)))
	state := w.state * rate
	held := min(state, workers*float64(cmp.Or(c.Settings.Memory, 1<<50)))
	onDisk, messages := 1-held/state, 1+4/float64(cmp.Or(c.Settings.Batch, 4096))
	work := []float64{w.costs[0] * messages / float64(c.Tasks[0]), w.costs[1] * (messages + w.spilling*onDisk) / float64(c.Tasks[1])}
	o := trial.Outcome{
		Rate: rate, Throughput: 1 / slices.Max(work), Work: work, Cores: float64(sum(c.Tasks)), State: int64(state),
		Memory: int64(workers*(40<<20) + held), Took: 20 * time.Second, Latency: time.Minute, Recovery: 2 * w.goals.Recovery,
	}
	if spare := o.Throughput - rate; spare > 0 {
		o.Latency = time.Duration((0.05 + 1.3*onDisk*onDisk + 0.002*rate/spare) * float64(time.Second))
		outage := 0.5 + state/1e9
		if took := outage + (outage+c.Settings.Checkpoint.Seconds())*rate/spare; took < o.Recovery.Seconds() {
			o.Recovery, o.Recovered = time.Duration(took*float64(time.Second)), true
		}
	}
	return o
}

func (w *world) try(t Trial) trial.Outcome {
	o := w.truth(t.Configuration, t.Rate)
	noise := func(size float64) float64 { return math.Exp(size * w.random.NormFloat64()) }
	o.Throughput *= noise(0.03)
	o.Latency, o.Recovery = time.Duration(float64(o.Latency)*noise(0.1)), time.Duration(float64(o.Recovery)*noise(0.08))
	for i := range o.Work {
		o.Work[i] *= noise(0.03)
	}
	return o
}

func (w *world) cost(c trial.Configuration, rate float64) float64 {
	if o := w.truth(c, rate); o.Meets(w.goals) {
		return Cost(o.Cores, float64(o.Memory))
	}
	return math.Inf(1)
}

// cheapest is the naive twin of the search: it tries everything.
func (w *world) cheapest(rate float64) float64 {
	least := math.Inf(1)
	for tasks := range w.space.Stages[0].Max * w.space.Stages[1].Max {
		c := trial.Configuration{Tasks: []int{1 + tasks%w.space.Stages[0].Max, 1 + tasks/w.space.Stages[0].Max}}
		for _, c.Settings.Checkpoint = range w.space.Checkpoints {
			for _, c.Settings.Memory = range w.space.Memories {
				for _, c.Settings.Slots = range w.space.Packings {
					least = min(least, w.cost(c, rate))
				}
			}
		}
	}
	return least
}

// exhaust makes trials until none is suggested, or there have been so many, and returns them.
func (w *world) exhaust(s *Search, rate float64, most int) (made []Trial) {
	for len(made) < most {
		t, found := s.Suggest(rate)
		if !found {
			break
		}
		s.Learn(t, w.try(t))
		made = append(made, t)
	}
	return made
}
