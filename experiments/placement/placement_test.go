package placement

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/tsalps/tsalps/scaler/placement"
)

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func near(got, want, tolerance float64) bool { return math.Abs(got/want-1) < tolerance }

// oneStage has two machines of one core in one rack, and a stage of a millisecond.
func oneStage(tasks int, rate float64) *world {
	m := machine{slots: 2, cores: 1, speed: 1}
	return &world{machines: []machine{m, m}, racks: 1, rate: rate, stages: []stage{{computing: 1e-3, flow: 1, tasks: tasks}}}
}

func TestQueuesAgreeWithTheory(t *testing.T) {
	// One task, or two that share a core, are an M/D/1 queue: at half load the wait is half the service.
	for _, l := range []layout{{{0}}, {{0, 0}}} {
		var sum, count float64
		for seed := range uint64(100) {
			for _, latency := range oneStage(len(l[0]), 500).latencies(l, seeded(seed)) {
				sum, count = sum+latency, count+1
			}
		}
		if !near(sum/count, 1.5e-3, 0.05) {
			t.Errorf("%v: the mean latency is %v", l, sum/count)
		}
	}
}

func TestQueuesGrowJustBeyondTheThroughput(t *testing.T) {
	for _, shape := range Shapes() {
		w := newWorld(Scenario{Shape: shape, Workers: 12, Fill: 0.4}, seeded(1))
		l := roundRobin(w)
		most := w.rate / w.loads(l).highest()
		w.rate = 0.7 * most
		calm := slices.Max(w.latencies(l, seeded(1)))
		w.rate = 1.5 * most
		if swamped := slices.Max(w.latencies(l, seeded(1))); calm > 0.15 || swamped < 0.15 {
			t.Errorf("%s: the worst latency is %v below the throughput and %v above", shape, calm, swamped)
		}
	}
}

func TestRecoveryWaitsInCascadeOnlyForLostNeighbours(t *testing.T) {
	w := oneStage(1, 250)
	w.stages = append(w.stages, stage{from: []int{0}, computing: 1e-3, flow: 1, tasks: 1})
	w.machines[1].slots = 0
	after := layout{{0}, {0}}
	// At half load, each replay takes as long as the input that it has to make up.
	for want, got := range map[float64]float64{0.9: w.cascade(layout{{0}, {1}}, after), 2.3: w.cascade(layout{{1}, {1}}, after)} {
		if !near(got, want, 1e-6) {
			t.Errorf("%v is not %v", got, want)
		}
	}
	if got := w.restart(after); !near(got, 0.9, 1e-6) {
		t.Errorf("a restart takes %v", got)
	}
}

func TestMethodsUseOnlyLivingSlots(t *testing.T) {
	for seed, shape := range Shapes() {
		w := newWorld(Scenario{Shape: shape, Workers: 18, Fill: 0.7}, seeded(uint64(seed))).without(0)
		for _, method := range Methods() {
			l, err := method.place(w, nil)
			if err != nil {
				t.Fatal(err)
			}
			used := make([]int, len(w.machines))
			for _, m := range slices.Concat(l...) {
				if used[m]++; w.machines[m].slots == 0 || method != Ares && used[m] > w.machines[m].slots {
					t.Fatalf("%s overfills machine %d with %s", method, m, shape)
				}
			}
		}
	}
}

func TestBaselinesDoWhatTheyAreKnownFor(t *testing.T) {
	w := newWorld(Scenario{Shape: WordCount, Workers: 60, Fill: 0.1}, seeded(1))
	sharingRacks := func(l layout) (pairs int) {
		for _, from := range l[0] {
			for _, to := range l[1] {
				if w.machines[from].rack == w.machines[to].rack {
					pairs++
				}
			}
		}
		return pairs
	}
	apart, dealt, together := sharingRacks(publishedNirvana(w)), sharingRacks(roundRobin(w)), sharingRacks(coLocate(w))
	if apart != 0 || dealt == 0 || together != w.stages[0].tasks*w.stages[1].tasks {
		t.Errorf("neighbours in one rack: %d under Ares, %d under round-robin, %d under co-location", apart, dealt, together)
	}
}

func TestPredictedRecoveryIsNearTheSimulated(t *testing.T) {
	for seed, shape := range Shapes() {
		w := newWorld(Scenario{Shape: shape, Workers: 24, Fill: 0.4}, seeded(uint64(seed)))
		before, err := nirvana(w, nil)
		if err != nil {
			t.Fatal(err)
		}
		lead := w.machines[before.lead()]
		lost := placement.Domain{Level: placement.RackLevel, Zone: strconv.Itoa(lead.zone), Name: strconv.Itoa(lead.rack)}
		predicted, err := placement.PredictRecovery(w.problem(before), lost)
		if err != nil {
			t.Fatal(err)
		}
		left := w.without(lead.rack)
		after, err := nirvana(left, before)
		if got := (predicted.Outage + predicted.CatchUp).Seconds(); err != nil || !near(got, left.restart(after), 0.25) {
			t.Errorf("%s: %v predicted and %v simulated; %v", shape, got, left.restart(after), err)
		}
	}
}
