package scaler_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tsalps/tsalps/partitioner"
	"github.com/tsalps/tsalps/pipeline"
)

const (
	tick = 100 * time.Millisecond
	// mostSampled is the size of a tick's sample of keys, when there are records enough.
	mostSampled = 500
)

// world is a chain of stages through which records flow like a liquid.
type world struct {
	spec   *pipeline.Spec
	stages []*simulated
	plan   pipeline.Plan
	cores  int
	// crowding is how many times as long other programs make computing take.
	crowding float64
	random   *rand.Rand
	// input is live, file or pipe.
	input string
	// rate is the arrivals a second, give or take noise, and delivers the most that the source hands over.
	rate, noise, delivers float64
	backlog, read         float64
}

// simulated is the truth about a stage, which ALPS has to find out.
type simulated struct {
	// A record takes cost seconds and byteCost for each of its size bytes, waiting or computing.
	cost, byteCost, size float64
	waits                bool
	fanOut               float64
	// sink and shared are the most records a second that its output, and something its tasks share, can take.
	sink, shared float64
	// Each of hotKeys keys, numbered from firstHot, has hotShare of the records. The rest are even.
	hotKeys, firstHot int
	hotShare          float64
}

func (s *simulated) seconds() float64 { return s.cost + s.byteCost*s.size }

func hashOf(key int) uint64 { return rand.New(rand.NewPCG(uint64(key), 0)).Uint64() }

// shares returns each task's part of the records.
func (s *simulated) shares(plan pipeline.StagePlan) []float64 {
	shares := slices.Repeat([]float64{1 / float64(plan.Parallelism)}, plan.Parallelism)
	if plan.Partitioning != pipeline.Hash {
		return shares
	}
	clear(shares)
	owners := partitioner.OwnersOf(plan)
	for _, owner := range owners {
		shares[owner] += (1 - float64(s.hotKeys)*s.hotShare) / pipeline.KeyGroups
	}
	for key := range s.hotKeys {
		shares[owners.Of(hashOf(s.firstHot+key))] += s.hotShare
	}
	return shares
}

func (s *simulated) sample(records float64, random *rand.Rand) *pipeline.KeyObservation {
	keys := &pipeline.KeyObservation{Groups: make([]uint32, pipeline.KeyGroups)}
	hot := make([]uint64, s.hotKeys)
	for key := range hot {
		hot[key] = hashOf(s.firstHot + key)
		keys.Hot = append(keys.Hot, pipeline.HotKey{Hash: hot[key], Label: fmt.Sprint("key", s.firstHot+key), Share: s.hotShare})
	}
	for range int(min(records, mostSampled)) {
		hash := random.Uint64()
		if key := random.Float64() / s.hotShare; key < float64(s.hotKeys) {
			hash = hot[int(key)]
		}
		keys.Groups[partitioner.GroupOf(hash)]++
	}
	return keys
}

// throughput returns the most records a second that can be read, the stage that
// sets that limit, and whether the limit is the processor.
func (w *world) throughput() (most float64, narrowest int, coresFull bool) {
	most, perRead, computing := math.Inf(1), 1.0, 0.0
	for i, s := range w.stages {
		takes := min(1/(s.seconds()*slices.Max(s.shares(w.plan.Stages[i]))), s.sink, s.shared) / perRead
		if takes < most {
			most, narrowest = takes, i
		}
		if !s.waits {
			computing += s.seconds() * perRead
		}
		perRead *= s.fanOut
	}
	computes := float64(w.cores) / computing / w.crowding
	return min(most, computes), narrowest, computes <= most
}

func (w *world) step() *pipeline.Observation {
	seconds := tick.Seconds()
	arrived := math.Round(max(w.rate*seconds*(1+w.noise*w.random.NormFloat64()), 0))
	w.backlog += arrived
	most, narrowest, coresFull := w.throughput()
	records := math.Floor(min(w.backlog, w.delivers*seconds, most*seconds))
	full := records == math.Floor(most*seconds)
	w.backlog, w.read = w.backlog-records, w.read+records

	observation := &pipeline.Observation{Interval: tick, Epoch: w.plan.Epoch, Cores: w.cores, CPU: tick / 100}
	observation.Records.Read = int64(w.read)
	for i, s := range w.stages {
		observed := pipeline.StageObservation{Name: w.spec.Stages[i].Name}
		for _, share := range s.shares(w.plan.Stages[i]) {
			task := pipeline.TaskObservation{Records: int64(records*share + w.random.Float64())}
			task.Bytes = task.Records * int64(s.size)
			task.Busy = time.Duration(float64(task.Records) * s.seconds() * float64(time.Second))
			if !s.waits {
				observation.CPU += task.Busy
			}
			switch {
			case !full:
			case coresFull && !s.waits && i == narrowest, i == narrowest && records >= s.shared*seconds:
				task.Busy = tick
			case i < narrowest, i == narrowest && records >= s.sink*seconds:
				task.Blocked = max(tick-task.Busy, 0)
			}
			observed.Tasks = append(observed.Tasks, task)
		}
		if i > 0 {
			observed.Received = []int64{int64(records)}
		}
		if w.plan.Stages[i].Partitioning != pipeline.None {
			observed.Keys = s.sample(records, w.random)
		}
		observation.Stages = append(observation.Stages, observed)
		records *= s.fanOut
	}
	observation.Stages[0].Source = &pipeline.SourceObservation{Arrived: int64(arrived), Backlog: int64(w.backlog)}
	if w.input == "pipe" {
		observation.Stages[0].Source = &pipeline.SourceObservation{Unknown: true}
	}
	return observation
}
