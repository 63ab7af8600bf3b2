package scaler_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler"
)

func TestNoObservationGivesAPlanOutOfBoundsOrANumberThatIsNotFinite(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := newScenario(t)
		s.execute("input " + []string{"live", "file", "pipe", "silent", "live"}[seed%5] + " backlog=1e6")
		s.execute("stage read computes=5us")
		for _, keyed := range []string{"none", "auto", "hash", "tsa"} {
			least := 1 + random.IntN(8)
			most := least + random.IntN(40)
			s.execute(fmt.Sprintf("stage %s keyed=%[1]s waits=1ms hot=2 share=0.2 sink=1e9 min=%d max=%d", keyed, least, most))
		}
		s.execute("engine " + []string{"live", "restart tick=100s", "restart pause=2s startup=0s tick=1s", "flink"}[seed%4])
		if seed%3 > 0 {
			s.execute("checkpoints 5s keys=1e5 start=50ms")
		}
		s.execute("run 0s rate=5000")
		for step := range 60 {
			if s.world.Checkpoints != nil && step%20 == 10 {
				s.fail()
			}
			observation := s.step(s.rate, "")
			if observation == nil {
				continue
			}
			for range random.IntN(4) {
				corrupt(observation, random)
			}
			decision := s.decide(observation) // It checks that the plan fits.
			if _, err := json.Marshal([]any{decision.Numbers, s.alps.Standing()}); err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			if (decision.Reason == "") != (decision.Action == scaler.Keep) || strings.ContainsAny(decision.Reason, "\n\x1b") {
				t.Fatalf("seed %d: %s has the reason %q", seed, decision.Action, decision.Reason)
			}
		}
	}
}

func corrupt(observation *pipeline.Observation, random *rand.Rand) {
	odd := []int64{0, 0, 1, -1, 1e9, math.MaxInt64, math.MinInt64}[random.IntN(7)]
	stage := &observation.Stages[random.IntN(len(observation.Stages))]
	task, source := &stage.Tasks[random.IntN(len(stage.Tasks))], observation.Stages[0].Source
	counts := []*int64{&task.Records, &task.Bytes, &source.Arrived, &source.Backlog, &observation.Records.Read}
	times := []*time.Duration{&task.Busy, &task.Blocked, &task.Upkeep, &observation.Interval, &observation.CPU}
	if seen := observation.Checkpoints; seen != nil && random.IntN(2) == 0 {
		counts = []*int64{&seen.Replay, &seen.Rows, &seen.Bytes, &observation.Restore.Rows, &seen.Written}
		times = []*time.Duration{&seen.Stall, &seen.Work, &seen.Took, &seen.Age, &observation.Restore.Took}
	}
	switch choice := random.IntN(15); {
	case choice < 5:
		*counts[choice] = odd
	case choice < 10:
		*times[choice-5] = time.Duration(odd)
	case choice == 10:
		observation.Cores = int(odd)
	case choice == 11 && stage.Keys != nil:
		stage.Keys.Sample = append(stage.Keys.Sample, uint16(odd))
		stage.Keys.Hot = []pipeline.HotKey{{Label: "\x1b[2J\n", Share: float64(odd) / float64(random.IntN(2))}}
	case choice == 12 && len(stage.Received) > 0:
		stage.Received[0] = odd
	case choice == 13:
		observation.At = observation.At.Add(time.Duration(odd))
	default:
		clear(stage.Tasks)
	}
}

func TestADamagedMemoryIsRefusedOrHarmless(t *testing.T) {
	begin := func() *scenario {
		s := newScenario(t)
		for _, line := range []string{"input live", "engine restart tick=100s", "stage work waits=1ms", "run 0s rate=5000"} {
			s.execute(line)
		}
		return s
	}
	learner := begin()
	learner.execute("run 1h")
	stored, err := learner.alps.Memory().MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	// A float is stored with its exponent last, so these make the numbers NaN or huge in turn.
	for at := range len(stored) - 1 {
		if at > 400 && at < len(stored)-100 && at%10 > 0 {
			continue
		}
		damaged, memory := slices.Clone(stored), scaler.Memory{}
		if damaged[at], damaged[at+1] = 0xf8, 0x7f; memory.UnmarshalBinary(damaged) != nil {
			continue
		}
		s := begin()
		s.alps.Recall(memory)
		s.execute("run 500s")
		predicted, _ := s.alps.Forecast(12)
		if _, err := json.Marshal([]any{s.alps.Standing(), predicted.Path}); err != nil || s.plan.Stages[0].Parallelism < 5 {
			t.Fatalf("damage at byte %d leaves %d tasks: %v", at, s.plan.Stages[0].Parallelism, err)
		}
	}
}

func TestTheCostOfARecordIsToldFromThatOfItsBytes(t *testing.T) {
	s := newScenario(t)
	s.execute("input live")
	s.execute("stage work waits=300us byte=2us min=4 max=4")
	s.execute("run 0s rate=5000")
	var got scaler.Sizing
	for range 100 {
		s.world.Stages[0].Bytes = float64(80 + s.random.IntN(40))
		s.execute("run 0.1s")
		got = s.alps.Standing().Numbers.Stages[0]
	}
	if math.Abs(got.SecondsARecord/300e-6-1) > 0.01 || math.Abs(got.SecondsAByte/2e-6-1) > 0.01 {
		t.Errorf("got %+v", got)
	}
}

func TestTheHottestTaskIsPredictedFromASample(t *testing.T) {
	for _, keys := range []string{"hot=0", "hot=1 share=0.3", "hot=5 share=0.1", "hot=20 share=0.04"} {
		s := newScenario(t)
		s.execute("input live")
		s.execute("stage count waits=100us keyed=hash min=8 max=8 " + keys)
		s.execute("run 5s rate=10000")
		truth := 0.0
		for _, task := range s.step(s.rate, "").Stages[0].Tasks {
			truth = max(truth, task.Busy.Seconds()/s.tick)
		}
		if got := s.alps.Standing().Numbers.Stages[0].Load; math.Abs(got/truth-1) > 0.1 {
			t.Errorf("%s: the hottest task's load is %.3f, not %.3f", keys, truth, got)
		}
	}
}

func TestFits(t *testing.T) {
	spec := &pipeline.Spec{Stages: []*pipeline.Stage{
		{Name: "count", Parallelism: pipeline.Bounds{Min: 2, Max: 4}, Partitioning: pipeline.Hash},
	}}
	lost := make([]uint16, pipeline.KeyGroups)
	lost[7] = 3
	for name, stages := range map[string][]pipeline.StagePlan{
		"fits":          {{Name: "count", Parallelism: 4, Partitioning: pipeline.Hash, Owners: lost}},
		"no stages":     nil,
		"another name":  {{Name: "sum", Parallelism: 3, Partitioning: pipeline.Hash}},
		"too large":     {{Name: "count", Parallelism: 5, Partitioning: pipeline.Hash}},
		"split":         {{Name: "count", Parallelism: 3, Partitioning: pipeline.TSA}},
		"short table":   {{Name: "count", Parallelism: 3, Partitioning: pipeline.Hash, Owners: []uint16{0}}},
		"no such owner": {{Name: "count", Parallelism: 3, Partitioning: pipeline.Hash, Owners: lost}},
	} {
		if got := scaler.Fits(spec, stages); got != (name == "fits") {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func BenchmarkDecide(b *testing.B) {
	s := newScenario(b)
	s.execute("input live")
	s.execute("stage read computes=5us")
	s.execute("stage count waits=2ms keyed=auto hot=5 share=0.1")
	s.execute("run 5s rate=10000")
	observation := s.step(s.rate, "")
	for b.Loop() {
		s.alps.Decide(s.plan, observation)
	}
}
