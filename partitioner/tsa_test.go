package partitioner

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func newRouter(tasks int) *TSA { return NewTSA(TSAConfig{Owners: dealt(tasks), Tasks: tasks}) }

func routed(router *TSA, hashes []uint64) []uint16 {
	tasks := make([]uint16, len(hashes))
	router.Route(hashes, tasks)
	return tasks
}

func received(routes []uint16, tasks int) []int {
	counts := make([]int, tasks)
	for _, task := range routes {
		counts[task]++
	}
	return counts
}

func imbalance(routes []uint16, tasks int) float64 {
	return float64(slices.Max(received(routes, tasks))*tasks) / float64(len(routes))
}

// longestQueue returns the most records that wait at a task when the tasks are 80% busy on average.
func longestQueue(routes []uint16, tasks int) float64 {
	queues, longest := make([]float64, tasks), 0.0
	for _, task := range routes {
		for other := range queues {
			queues[other] = max(0, queues[other]-1/(0.8*float64(tasks)))
		}
		queues[task]++
		longest = max(longest, queues[task])
	}
	return longest
}

// strays returns the pairs of a key and a task that got it but does not own it.
func strays(hashes []uint64, routes []uint16, owners Owners) map[[2]uint64]bool {
	pairs := map[[2]uint64]bool{}
	for i, hash := range hashes {
		if int(routes[i]) != owners.Of(hash) {
			pairs[[2]uint64{hash, uint64(routes[i])}] = true
		}
	}
	return pairs
}

func TestKeysThatDoNotRepeatGoToTheirOwners(t *testing.T) {
	hashes, owners := skewed(rand.New(rand.NewPCG(1, 0)), 50_000, 0), dealt(2).Resize(7)
	router := NewTSA(TSAConfig{Owners: owners, Tasks: 7})
	if pairs := strays(hashes, routed(router, hashes), owners); len(pairs)+len(router.hot.keys) > 0 {
		t.Errorf("%d keys left their owners, and %d are hot", len(pairs), len(router.hot.keys))
	}
}

func TestSkewedStreamsAreBalanced(t *testing.T) {
	for _, tasks := range []int{1, 2, 3, 16, 100, 256} {
		for _, skew := range []float64{1.01, 1.4, 2, 6} {
			hashes := zipf(rand.New(rand.NewPCG(2, 0)), max(20_000, 600*tasks), skew)
			if got := imbalance(routed(newRouter(tasks), hashes), tasks); got > 1.05 {
				t.Errorf("%d tasks, skew %v: the hottest has %.3f times the mean", tasks, skew, got)
			}
		}
	}
}

func TestQueuesStayShortFromAColdStartAndAsTheHotKeyMoves(t *testing.T) {
	for _, tasks := range []int{2, 4, 8, 32, 256} {
		for _, share := range []float64{0.1, 0.4, 1} {
			random := rand.New(rand.NewPCG(3, uint64(tasks)))
			var hashes []uint64
			for key := range uint64(6) {
				hashes = append(hashes, skewed(random, 3000, share, mix(key))...)
			}
			if queue := longestQueue(routed(newRouter(tasks), hashes), tasks); queue > 50 {
				t.Errorf("%d tasks, share %v: a queue of %.0f", tasks, share, queue)
			}
		}
	}
}

func TestAHeavyKeyIsSplitWithinTensOfRecords(t *testing.T) {
	for _, tasks := range []int{2, 8, 256} {
		hashes := skewed(rand.New(rand.NewPCG(4, 0)), 60, 0.5, mix(1))
		if len(strays(hashes, routed(newRouter(tasks), hashes), dealt(tasks))) == 0 {
			t.Errorf("%d tasks: not split after %d records", tasks, len(hashes))
		}
	}
}

func TestAKeyThatCoolsFoldsBack(t *testing.T) {
	random, router := rand.New(rand.NewPCG(5, 0)), newRouter(8)
	routed(router, skewed(random, 5000, 0.5, mix(1)))
	if router.hot.find(mix(1)) == nil {
		t.Fatal("the key is not hot")
	}
	routed(router, skewed(random, 10_000, 0.001, mix(1)))
	if len(router.hot.keys) > 0 {
		t.Errorf("still split: %+v", router.hot.keys)
	}
}

func TestSendersShareReplicas(t *testing.T) {
	const senders, tasks = 5, 50
	union, apart := map[[2]uint64]bool{}, 0
	for sender := range uint64(senders) {
		hashes := zipf(rand.New(rand.NewPCG(6, sender)), 20_000, 1.05)
		for pair := range strays(hashes, routed(newRouter(tasks), hashes), dealt(tasks)) {
			union[pair] = true
			apart++
		}
	}
	if len(union) > 2*apart/senders || len(union) > 6*tasks {
		t.Errorf("%d copies in all, and %d for one sender", len(union), apart/senders)
	}
}

func TestBatchSizeDoesNotChangeRoutes(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 0))
	hashes, router := zipf(random, 30_000, 1.2), newRouter(12)
	var pieces []uint16
	for rest := hashes; len(rest) > 0; {
		rows := min(len(rest), random.IntN(1<<random.IntN(13)+1))
		pieces, rest = append(pieces, routed(router, rest[:rows])...), rest[rows:]
	}
	if !slices.Equal(pieces, routed(newRouter(12), hashes)) {
		t.Error("the routes differ")
	}
}

func TestTheNearestOfEqualReplicasWins(t *testing.T) {
	loads := newLedger(3, []Distance{Far, SameRack, SameWorker})
	key := hotKey{replicas: []uint16{0, 1, 2}}
	for _, want := range []uint16{2, 1, 0, 2} {
		if got := key.choose(&loads); got != want {
			t.Fatalf("chose task %d, not %d", got, want)
		}
		loads.charge(want)
	}
}

func TestSymmetricSendersKeepRecordsNearAndStayBalanced(t *testing.T) {
	const workers, tasks, records = 4, 16, 40_000
	random := rand.New(rand.NewPCG(8, 0))
	for name, test := range map[string]struct {
		stream    func() []uint64
		symmetric bool
		near      float64
	}{
		"skewed":           {func() []uint64 { return zipf(random, records, 1.2) }, true, 0.49},
		"one warm key":     {func() []uint64 { return skewed(random, records, 0.2, mix(1)) }, true, 0.37},
		"nothing to keep":  {func() []uint64 { return skewed(random, records, 0) }, true, 0.24},
		"without the flag": {func() []uint64 { return zipf(random, records, 1.2) }, false, 0.24},
	} {
		t.Run(name, func(t *testing.T) {
			random = rand.New(rand.NewPCG(8, 0))
			var all []uint16
			near := 0
			for worker := range workers {
				distance := slices.Repeat([]Distance{Far}, tasks)
				clear(distance[worker*tasks/workers:][:tasks/workers])
				config := TSAConfig{Owners: dealt(tasks), Tasks: tasks, Distance: distance, Symmetric: test.symmetric, Seed: uint64(worker)}
				for _, task := range routed(NewTSA(config), test.stream()) {
					if all = append(all, task); distance[task] == SameWorker {
						near++
					}
				}
			}
			if share := float64(near) / float64(len(all)); share < test.near || share > test.near+0.03 || imbalance(all, tasks) > 1.03 {
				t.Errorf("%.3f of the records stay near, and the hottest task has %.3f times the mean", share, imbalance(all, tasks))
			}
		})
	}
}

func BenchmarkRoute(b *testing.B) {
	random := rand.New(rand.NewPCG(9, 0))
	streams := map[string][]uint64{
		"cold": skewed(random, 1<<18, 0), "one hot": skewed(random, 1<<18, 0.3, mix(1)), "zipf": zipf(random, 1<<18, 1.05),
	}
	for _, name := range []string{"cold", "one hot", "zipf"} {
		for _, tasks := range []int{4, 100} {
			b.Run(fmt.Sprintf("%s/%d", name, tasks), func(b *testing.B) {
				router, routes := newRouter(tasks), make([]uint16, len(streams[name]))
				b.ReportAllocs()
				for b.Loop() {
					router.Route(streams[name], routes)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(routes)), "ns/record")
			})
		}
	}
}

func BenchmarkNewTSA(b *testing.B) {
	config := TSAConfig{Owners: dealt(256), Tasks: 256}
	b.ReportAllocs()
	for b.Loop() {
		NewTSA(config)
	}
}
