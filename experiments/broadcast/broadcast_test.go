package broadcast

import (
	"testing"
	"time"
)

func gigabit() Network { return Network{Bandwidth: 125e6, Delay: time.Millisecond} }

func TestSimulatedAutoIsNearTheBestAndFarAheadOfNaive(t *testing.T) {
	for _, workers := range []int{3, 16, 100} {
		for bytes := 100; bytes < 8<<20; bytes *= 3 {
			results, err := Measure(t.Context(), Scenario{gigabit(), true, workers, 4, bytes, true})
			if err != nil {
				t.Fatal(err)
			}
			naive, auto := results[0], results[len(results)-1]
			for _, r := range results[1:] {
				if auto.Took > r.Took*11/10 {
					t.Errorf("%d bytes to %d workers: auto takes %v by %v, and %v takes %v",
						bytes, workers, auto.Took, auto.Chose, r.Method, r.Took)
				}
			}
			if workers >= 16 && bytes > 1<<20 && naive.Took < 10*auto.Took {
				t.Errorf("%d bytes to %d workers: auto takes %v, and naive %v", bytes, workers, auto.Took, naive.Took)
			}
		}
	}
}

func TestSimulatedAutoIsNearTheBestWithManySmallMessagesUnderWay(t *testing.T) {
	for _, c := range []struct{ workers, bytes int }{{16, 256}, {16, 4 << 10}, {100, 256}} {
		results, err := Measure(t.Context(), Scenario{gigabit(), true, c.workers, 4, c.bytes, false})
		if err != nil {
			t.Fatal(err)
		}
		auto := results[len(results)-1]
		for _, r := range results[1:] {
			if auto.Took > r.Took*11/10 {
				t.Errorf("%+v: auto takes %v by %v, and %v takes %v", c, auto.Took, auto.Chose, r.Method, r.Took)
			}
		}
	}
}

func TestSocketsAreNoQuickerThanTheirCards(t *testing.T) {
	s := Scenario{Network{Bandwidth: 50e6}, false, 4, 2, 100_000, true}
	for _, method := range Methods() {
		trial := &trial{Result: Result{Scenario: s, Method: method}}
		if err := trial.takeTurn(t.Context()); err != nil {
			t.Fatal(err)
		}
		copies := map[string]int{"naive": 6, "flat": 3, "tree": 2, "bidirectional": 2, "pipeline": 1, "auto": 1}[method.String()]
		if least := time.Duration(copies) * 2 * time.Millisecond; trial.turns[0] < least {
			t.Errorf("%v took %v, which is less than its %d copies need", method, trial.turns[0], copies)
		}
	}
}
