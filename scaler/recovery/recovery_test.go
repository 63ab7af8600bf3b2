package recovery

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tsalps/tsalps/pipeline"
)

func near(got, want, share float64) bool { return math.Abs(got/want-1) <= share }

// drained is the naive twin of Terms.Seconds.
func drained(terms Terms, behind float64) (seconds float64) {
	const step = 1e-3
	for backlog := behind; backlog > 0 || seconds < terms.Outage(); seconds += step {
		if backlog += terms.Rate * step; seconds >= terms.Outage() {
			backlog -= terms.Capacity * step
		}
	}
	return seconds
}

func TestTheFormulaIsThatOfAQueue(t *testing.T) {
	if got := (Terms{Start: 20, Rate: 600, Capacity: 1000}).Seconds(10 * 600); !near(got, 65, 1e-9) {
		t.Errorf("Phoebe's example takes %v s, not 65", got)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		terms := Terms{Start: 1 + random.Float64(), Restore: random.Float64(), Rate: 1 + 800*random.Float64(), Capacity: 1000}
		behind := 5000 * random.Float64()
		seconds := terms.Seconds(behind)
		if want := drained(terms, behind); !near(seconds, want, 0.01) || !near(terms.CapacityFor(behind, seconds), 1000, 1e-6) {
			t.Errorf("%+v, %.0f behind: %v s, and the queue took %v", terms, behind, seconds, want)
		}
	}
	if full := (Terms{Start: 1, Rate: 5, Capacity: 5}); !math.IsInf(full.Seconds(0), 1) || !math.IsInf(full.CapacityFor(0, 1), 1) {
		t.Error("the impossible takes a finite time or capacity")
	}
}

func TestOneSlowRestoreRaisesTheFearButNotTheExpectation(t *testing.T) {
	var m Model
	for i, seconds := range []float64{1, 1.02, 0.98, 1.8, 1.01} {
		restore := pipeline.Restore{Rows: 1e6, Bytes: int64(i), Took: time.Duration(seconds * float64(time.Second))}
		m.SeeRestore(restore, 1)
		m.SeeRestore(restore, 1)
	}
	twice := Failure{State: State{Rows: 2e6, Cores: 1}}
	if expected, feared := m.Expect(twice).Restore, m.Fear(twice).Restore; len(m.Restores) != 5 || !near(expected, 2, 0.02) ||
		feared < 3 || feared > 3.6 {
		t.Errorf("after %d restores, twice the state is expected to take %v s and feared to take %v", len(m.Restores), expected, feared)
	}
}

func TestASmallShortfallScalesAndALargeOneIsALimit(t *testing.T) {
	for measured, want := range map[float64][2]float64{900: {90, 9000}, 300: {100, 300}} {
		m := Model{Capacities: Curve{}.with(1000, measured)}
		small, large := m.Expect(Failure{Capacity: 100}).Capacity, m.Expect(Failure{Capacity: 10000}).Capacity
		if !near(small, want[0], 1e-6) || !near(large, want[1], 1e-6) {
			t.Errorf("after %v of 1000, got %v and %v, want %v", measured, small, large, want)
		}
	}
}

func TestTheBestIntervalKeepsTheGoalIfAnyDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		var m Model
		failure := Failure{State: State{Rows: 1e7 * random.Float64(), Cores: 2}, Rate: 1000 * random.Float64(), Capacity: 1000}
		cost := Cost{Work: random.Float64() / 5, Took: random.Float64()}
		c := Choice{
			Goal: 1 + 30*random.Float64(), Latency: 1, Cores: 2, Expected: m.Expect(failure), Feared: m.Fear(failure),
			Tariff: func(float64) Cost { return cost },
		}
		switch best := c.Best(); {
		case best == 0 && c.Worst(c.Expected, c.Shortest())*(1+leastDoubt) > c.Goal:
		case best == 0 || c.Worst(c.Expected, best) > c.Goal || cost.Work > mostWork*2*best.Seconds():
			t.Errorf("%+v at %+v: got %v", failure, cost, best)
		case best < time.Minute && c.Worst(c.Feared, 2*best) <= c.Goal:
			t.Errorf("%+v at %+v: twice %v is safe too", failure, cost, best)
		}
	}
}

func TestALoadThatSwingsChangesTheIntervalEverMoreRarely(t *testing.T) {
	var f Follower
	interval, changes := time.Second, 0
	for second := 1; second <= 3600; second++ {
		best := time.Second + time.Duration(second/20%2)*9*time.Second
		next := f.Next(interval, best, float64(second), 5)
		if next > best {
			t.Fatalf("at %d s it keeps %v, though %v is best", second, next, best)
		}
		if next != interval {
			interval, changes = next, changes+1
		}
	}
	if changes == 0 || changes > 6 {
		t.Errorf("%d changes in 90 swings", changes)
	}
}

func TestInputThatNeverComesIsNotWaitedFor(t *testing.T) {
	w := Watch{Behind: 3, Terms: Terms{Start: 0.1, Capacity: 1e6}}
	w.Resume(0.25, 0.25)
	for readings := 1; !w.Observe(Reading{Seconds: 1}, 1); readings++ {
		if readings > quietEnough {
			t.Fatal("it still waits, though nothing is left to read")
		}
	}
	var m Model
	failed := time.Unix(1e9, 0)
	if m.Learn(&w, failed.Add(5250*time.Millisecond), true); m.Last.Seconds != 0.25 || !m.Last.At.Equal(failed) {
		t.Errorf("got %+v", m.Last)
	}
}

func TestAFewCheapRecordsTellNothingOfTheCapacity(t *testing.T) {
	for _, c := range []struct {
		records, estimate float64
		points            int
	}{{3, 1e6, 0}, {3, 100, 1}, {5000, 1e6, 1}} {
		var m Model
		w := Watch{Behind: c.records, Failure: Failure{Capacity: c.estimate}}
		w.Resume(0.1, 0.1)
		caughtUp := w.Observe(Reading{Seconds: 0.25, Busy: 0.03, Read: c.records}, 1)
		if m.Learn(&w, time.Unix(1e9, 0), caughtUp); !caughtUp || len(m.Capacities) != c.points {
			t.Errorf("%+v: learnt %v", c, m.Capacities)
		}
	}
}

func TestAFailureJustAfterACheckpointDoesNotPassTheLoadOffAsTheCapacity(t *testing.T) {
	const rate, capacity, usual = 28_000, 40_000, 1400
	var m Model
	failure := Failure{Rate: rate, Capacity: capacity}
	w := &Watch{Failure: failure, Terms: Terms{Start: 0.02, Rate: rate, Capacity: capacity}}
	w.Resume(0.02, 0.02)
	if !w.Observe(Reading{Seconds: 0.1, Busy: 0.08, Read: 0.08 * capacity, Waiting: usual / 2}, usual) {
		t.Fatal("it has read its backlog, and is still waited for")
	}
	if m.Learn(w, time.Time{}, true); math.Abs(m.Expect(failure).Capacity/capacity-1) > 0.01 {
		t.Errorf("it is now expected to take %.0f a second", m.Expect(failure).Capacity)
	}
}
