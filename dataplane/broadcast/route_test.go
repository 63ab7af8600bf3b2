package broadcast

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func randomPlaces(random *rand.Rand, workers int) []Place {
	places, zones, racks, machines := make([]Place, workers), 1+random.IntN(3), 1+random.IntN(4), 1+random.IntN(9)
	for i := range places {
		places[i] = Place{fmt.Sprint(random.IntN(zones)), fmt.Sprint(random.IntN(racks)), fmt.Sprint(random.IntN(machines))}
	}
	return places
}

// entries counts how often a route enters each zone, rack and machine.
func entries(route *Route, places []Place) map[string]int {
	counts := map[string]int{}
	for worker, place := range places {
		from := levels - place.Distance(places[route.Parent[worker]])
		if worker == 0 {
			from = 0
		}
		for level := from; level < levels; level++ {
			counts[fmt.Sprint([]string{place.Zone, place.Rack, place.Machine}[:level+1])]++
		}
	}
	return counts
}

func depth(route *Route) (hops int) {
	below := route.Below(0)
	for worker := below[len(below)-1]; worker != 0; worker = route.Parent[worker] {
		hops++
	}
	return hops
}

func TestRoutesReachEachWorkerAndPlaceOnce(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		places := randomPlaces(random, 1+random.IntN(70))
		workers := len(places)
		for method, want := range map[Method]struct{ fanOut, depth, entries int }{
			Flat: {workers, levels + 1, 1}, Tree: {2, 2*bits.Len(uint(workers)) + levels, 1},
			Pipeline: {1, workers - 1, 1}, Bidirectional: {2, workers / 2, 2},
		} {
			route := NewRoute(method, places)
			reached := slices.Sorted(slices.Values(route.Below(0)))
			if len(reached) != workers || len(slices.Compact(reached)) != workers || depth(route) > want.depth {
				t.Fatalf("seed %d, %v: it reaches %v in %d hops", seed, method, reached, depth(route))
			}
			for worker, children := range route.Children {
				if len(children) > want.fanOut || slices.ContainsFunc(children, func(c int) bool { return route.Parent[c] != worker }) {
					t.Fatalf("seed %d, %v: worker %d has the children %v", seed, method, worker, children)
				}
			}
			for place, count := range entries(route, places) {
				if count > want.entries {
					t.Fatalf("seed %d, %v: it enters %s %d times", seed, method, place, count)
				}
			}
		}
	}
}

func TestAutoFollowsSizeWorkersLinksAndLoad(t *testing.T) {
	slow, quick := Link{time.Millisecond, 40}, Link{time.Millisecond, 0.1}
	for _, c := range []struct {
		workers, size, ahead int
		link                 Link
		want                 Method
	}{
		{16, 100, 0, slow, Flat},
		{16, 64 << 10, 0, slow, Tree},
		{16, 1 << 20, 0, slow, Pipeline},
		{16, 1 << 20, 0, quick, Flat},
		{1000, 1 << 20, 0, slow, Tree},
		{16, 64 << 10, 30, slow, Pipeline},
	} {
		chooser := NewChooser(make([]Place, c.workers), Links{c.link})
		if got := chooser.Choose(Auto, Traffic{Message: c.size}, c.ahead); got.Method != c.want {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestAutoKeepsLargeAnswersFromOneWorkersLink(t *testing.T) {
	const workers, ahead = 100, 255
	chooser := NewChooser(make([]Place, workers), Links{{time.Millisecond, 8}})
	for answer, want := range map[int]Method{0: Tree, 4 << 10: Flat} {
		if got := chooser.Choose(Auto, Traffic{Message: 256, Answers: workers * answer}, ahead); got.Method != want {
			t.Errorf("with answers of %d bytes each: got %v, want %v", answer, got.Method, want)
		}
	}
}
