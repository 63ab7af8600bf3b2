package partition

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func naiveCopies(hashes []uint64, tasks []uint16) Copies {
	keys, pairs := map[uint64]bool{}, map[[2]uint64]bool{}
	for i, hash := range hashes {
		keys[hash], pairs[[2]uint64{hash, uint64(tasks[i])}] = true, true
	}
	return Copies{float64(len(pairs)), float64(len(pairs) - len(keys))}
}

func naiveResult(hashes []uint64, tasks []uint16, layout Layout, window int) Result {
	result, windows := Result{Whole: naiveCopies(hashes, tasks)}, float64(len(hashes)/window)
	hot := 0.0
	for from := 0; from+window <= len(hashes); from += window {
		loads, counts := make([]float64, layout.Tasks), map[uint64]float64{}
		for i := from; i < from+window; i++ {
			loads[tasks[i]]++
			counts[hashes[i]]++
		}
		for i := from; i < from+window; i++ {
			crossed := 0.0
			if i%layout.Senders%layout.Workers != int(tasks[i])%layout.Workers {
				crossed = 1
			}
			if result.Crossing += crossed / float64(window) / windows; counts[hashes[i]]*5*float64(layout.Tasks) > float64(window) {
				result.HotCrossing, hot = result.HotCrossing+crossed, hot+1
			}
		}
		ratio, copies := slices.Max(loads)*float64(layout.Tasks)/float64(window), naiveCopies(hashes[from:from+window], tasks[from:])
		result.Imbalance, result.WorstImbalance = result.Imbalance+ratio/windows, max(result.WorstImbalance, ratio)
		result.Window = Copies{result.Window.Total + copies.Total/windows, result.Window.Excess + copies.Excess/windows}
	}
	result.HotCrossing /= max(hot, 1)
	return result
}

func TestMeterMatchesANaiveTwin(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for run := range 70 {
		stream, window := Zipf(2*random.Float64(), 1+random.IntN(5000), random.IntN(2000)), 1+random.IntN(1500)
		layout := Layout{Senders: 1 + random.IntN(6), Tasks: 1 + random.IntN(12), Workers: 1 + random.IntN(4)}
		got, tasks := NewMeter(stream, window).Run(Methods()[run%len(Methods())], layout)
		want := naiveResult(stream.Hashes, tasks, layout, min(window, len(tasks)))
		want.Nanoseconds = got.Nanoseconds
		for _, figure := range columns() {
			if !(math.Abs(figure.Of(got)-figure.Of(want)) < 1e-6) {
				t.Errorf("%s on %+v: %s is %v, not %v", got.Method, layout, figure.Name, figure.Of(got), figure.Of(want))
			}
		}
	}
}

func TestRecordsAreDealtToSendersInTurn(t *testing.T) {
	const senders, tasks = 3, 7
	assigned, _ := RoundRobin.Assign(make([]uint64, 10_000), Layout{Senders: senders, Tasks: tasks, Workers: 1})
	for row, task := range assigned {
		if want := (row%senders + row/senders) % tasks; int(task) != want {
			t.Fatalf("record %d went to task %d, not %d", row, task, want)
		}
	}
}
