package partition

import (
	"math"
	"slices"
	"testing"
)

// The expected values follow from the rule in the authors' simulator, on exact shares of 10,000 keys.
func TestDChoicesFindsThePublishedD(t *testing.T) {
	for skew, want := range map[float64]struct{ head, d [3]int }{
		0.8: {[3]int{2, 16, 38}, [3]int{2, 2, 4}},
		1.0: {[3]int{5, 25, 51}, [3]int{2, 6, 12}},
		1.4: {[3]int{7, 23, 38}, [3]int{10, 22, 43}},
		2.0: {[3]int{5, 12, 17}, [3]int{10, 49, 97}},
	} {
		for i, tasks := range []int{10, 50, 100} {
			method := newHeadTail(tasks, true)
			for rank := range zipfKeys {
				count := int(1e12 * math.Pow(float64(rank+1), -skew))
				method.sketch.counters = append(method.sketch.counters, counter{count: count})
				method.sketch.total += count
			}
			if head := method.head(); len(head) != want.head[i] || choicesFor(head, tasks) != want.d[i] {
				t.Errorf("skew %v, %d tasks: a head of %d and d = %d", skew, tasks, len(head), choicesFor(head, tasks))
			}
		}
	}
}

func TestSpaceSavingBoundsExactCounts(t *testing.T) {
	sketch, exact := newSpaceSaving(50), map[uint64]int{}
	for _, hash := range Zipf(1, 20_000, 7000).Hashes {
		exact[hash]++
		if c := sketch.add(hash); c.hash != hash || c.count < exact[hash] || c.count-c.inherited > exact[hash] {
			t.Fatalf("%+v for a key seen %d times", c, exact[hash])
		}
	}
	for hash, count := range exact {
		if place, tracked := sketch.places[hash]; tracked && sketch.counters[place].hash != hash || !tracked && count > 20_000/50 {
			t.Errorf("lost a key seen %d times", count)
		}
	}
	if len(sketch.places) != 50 || !slices.IsSortedFunc(sketch.counters, func(a, b counter) int { return b.count - a.count }) {
		t.Errorf("%d keys in %v", len(sketch.places), sketch.counters)
	}
}

func TestMethodsBehaveAsPublished(t *testing.T) {
	meter, layout := NewMeter(Zipf(1.4, 100_000, 0), 100_000), Layout{Senders: 5, Tasks: 20, Workers: 5}
	results := map[Method]Result{}
	for _, method := range Methods() {
		results[method], _ = meter.Run(method, layout)
	}
	const top = 0.32 * 20 // The commonest key, in tasks.
	keys, excess := results[Hash].Whole.Total, func(m Method) float64 { return results[m].Whole.Excess }
	for claim, holds := range map[string]bool{
		"hashing keeps a key on one task":    excess(Hash) == 0 && results[Hash].Imbalance > top,
		"round robin is even":                results[RoundRobin].Imbalance == 1,
		"PKG keeps a key on two tasks":       excess(PKG) > 0 && excess(PKG) <= keys && results[PKG].Imbalance > top/2,
		"W-Choices is even":                  results[WChoices].Imbalance < 1.01,
		"D-Choices is nearly even":           results[DChoices].Imbalance < 1.1,
		"D-Choices copies less than W":       excess(DChoices) < excess(WChoices) && excess(WChoices) < excess(RoundRobin),
		"TSA is even with far fewer copies":  results[TSA].Imbalance < 1.02 && excess(TSA) < 0.15*excess(DChoices),
		"local TSA is even and crosses less": results[LocalTSA].Imbalance < 1.02 && results[LocalTSA].Crossing < 0.7*0.8,
	} {
		if !holds {
			t.Errorf("not so that %s: %+v", claim, results)
		}
	}
}
