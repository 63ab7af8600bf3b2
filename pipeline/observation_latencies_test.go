package pipeline

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestLatencyQuantilesAreAtMostALittleHigh(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var histogram Latencies
	exact := make([]time.Duration, 1000)
	for i := range exact {
		exact[i] = time.Duration(math.Pow(10, 12*random.Float64()))
		var one Latencies
		one.Add(exact[i], 3)
		histogram.Merge(&one)
	}
	slices.Sort(exact)
	for _, rank := range []int{125, 500, 875, 1000} {
		got, want := histogram.Quantile(float64(rank)/1000), exact[rank-1]
		if got < want || got > want+want/16+time.Microsecond || histogram.Within(got) < int64(3*rank) {
			t.Errorf("rank %d: got %v with %d within it, want %v", rank, got, histogram.Within(got), want)
		}
	}
}
