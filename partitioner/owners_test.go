package partitioner

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tsalps/tsalps/pipeline"
)

func dealt(tasks int) Owners { return OwnersOf(pipeline.StagePlan{Parallelism: tasks}) }

func carried(owners Owners, loads []float64, tasks int) []float64 {
	sums := make([]float64, tasks)
	for group, load := range loads {
		sums[owners[group]] += load
	}
	return sums
}

func evenLoads() []float64 { return slices.Repeat([]float64{1}, pipeline.KeyGroups) }

func moves(from, to Owners) (count int) {
	for group := range from {
		if from[group] != to[group] {
			count++
		}
	}
	return count
}

func TestOwnersOf(t *testing.T) {
	if owners := dealt(3); !slices.Equal(owners[:4], Owners{0, 1, 2, 0}) || owners.Of(5<<52) != 2 {
		t.Errorf("dealt in turn: %v", owners[:6])
	}
	table := dealt(2).Resize(5)
	if !slices.Equal(OwnersOf(pipeline.StagePlan{Parallelism: 5, Owners: table}), table) {
		t.Error("the plan's table was ignored")
	}
}

func TestResizeIsEvenAndMovesTheLeast(t *testing.T) {
	random, owners, before := rand.New(rand.NewPCG(1, 1)), dealt(1), 1
	for range 200 {
		tasks, original := 1+random.IntN(256), slices.Clone(owners)
		resized := owners.Resize(tasks)
		old, held := carried(owners, evenLoads(), 256), carried(resized, evenLoads(), tasks)
		if slices.Max(held)-slices.Min(held) > 1 || !slices.Equal(owners, original) {
			t.Fatalf("%d to %d tasks: %v", before, tasks, held)
		}
		// Each task can keep its even part, and as many as there are groups left over can keep one more.
		staying, fuller := 0, 0
		for _, groups := range old[:tasks] {
			if staying += min(int(groups), len(owners)/tasks); int(groups) > len(owners)/tasks {
				fuller++
			}
		}
		if least := len(owners) - staying - min(fuller, len(owners)%tasks); moves(owners, resized) != least {
			t.Fatalf("%d to %d tasks: %d moves where %d would do", before, tasks, moves(owners, resized), least)
		}
		owners, before = resized, tasks
	}
}

func TestRebalanceEvensSkewedLoads(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 60 {
		loads, total := make([]float64, pipeline.KeyGroups), 0.0
		for rank, group := range random.Perm(len(loads)) {
			loads[group] = 1 / float64(rank+1)
			total += loads[group]
		}
		before, tasks := 1+random.IntN(40), 1+random.IntN(40)
		balanced := dealt(before).Rebalance(loads, tasks)
		best := max(total/float64(tasks), slices.Max(loads))
		if hottest := slices.Max(carried(balanced, loads, tasks)); hottest > best*1.021 {
			t.Fatalf("%d to %d tasks: the hottest has %.3f times the least possible", before, tasks, hottest/best)
		}
		if again := moves(balanced, balanced.Rebalance(loads, tasks)); again > 0 {
			t.Fatalf("%d to %d tasks: %d more moves on the same loads", before, tasks, again)
		}
	}
}

func TestRebalanceMovesHeavyGroupsFirst(t *testing.T) {
	loads := evenLoads()
	for i := range 8 {
		loads[4*i] = 100
	}
	if count := moves(dealt(4), dealt(4).Rebalance(loads, 4)); count > 6 {
		t.Errorf("%d moves where 6 would do", count)
	}
}

func TestRebalanceSpreadsUnsampledGroups(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for _, samples := range []int{0, 1, 20, 200} {
		loads := make([]float64, pipeline.KeyGroups)
		for range samples {
			loads[random.IntN(len(loads))]++
		}
		if held := carried(dealt(3).Rebalance(loads, 8), evenLoads(), 8); slices.Max(held)-slices.Min(held) > 8 {
			t.Errorf("%d samples: tasks hold %v groups", samples, held)
		}
	}
}
