package partitioner

import (
	"cmp"
	"slices"
	"sort"

	"github.com/tsalps/tsalps/pipeline"
)

// rebalanceSlack is how far above the mean Rebalance lets a task stay, to save moves.
const rebalanceSlack = 0.02

// Owners gives the task that owns each key group. Its exported methods never change it.
type Owners []uint16

// OwnersOf returns a plan's table, or the groups dealt in turn if it has none.
func OwnersOf(plan pipeline.StagePlan) Owners {
	if len(plan.Owners) > 0 {
		return plan.Owners
	}
	owners, tasks := make(Owners, pipeline.KeyGroups), max(plan.Parallelism, 1)
	for group := range owners {
		owners[group] = uint16(group % tasks)
	}
	return owners
}

// Of returns the task that owns a key.
func (o Owners) Of(hash uint64) int { return int(o[GroupOf(hash)]) }

// Resize returns a table for the given number of tasks in which no task has two
// groups more than another, moving as few groups as possible.
func (o Owners) Resize(tasks int) Owners {
	resized := slices.Clone(o)
	resized.spread(indexes(len(o)), tasks)
	return resized
}

// Rebalance returns a table for the given number of tasks that evens out loads,
// which has an entry for each key group, and moves few groups. Loads come from
// a sample, so the groups with none are not taken for free: they are spread evenly.
func (o Owners) Rebalance(loads []float64, tasks int) Owners {
	order := descending(loads)
	sampled := sort.Search(len(order), func(rank int) bool { return loads[order[rank]] <= 0 })
	balanced := slices.Clone(o)
	balanced.pack(order[:sampled], loads, tasks)
	balanced.spread(order[sampled:], tasks)
	return balanced
}

// spread gives every task the same number of the given groups, to within one.
func (o Owners) spread(groups []int, tasks int) {
	held := make([]int, tasks)
	for _, group := range groups {
		if owner := int(o[group]); owner < tasks {
			held[owner]++
		}
	}
	// The groups left over by the division stay with the tasks that hold the most.
	room := make([]int, tasks)
	for rank, task := range descending(held) {
		room[task] = len(groups) / tasks
		if rank < len(groups)%tasks {
			room[task]++
		}
	}
	var moving []int
	for _, group := range groups {
		if owner := int(o[group]); owner < tasks && room[owner] > 0 {
			room[owner]--
		} else {
			moving = append(moving, group)
		}
	}
	task := 0
	for _, group := range moving {
		for room[task] == 0 {
			task++
		}
		o[group] = uint16(task)
		room[task]--
	}
}

// pack evens out the loads of the given groups, which come heaviest first.
func (o Owners) pack(groups []int, loads []float64, tasks int) {
	// settled is the load of the groups decided so far, and expected adds the rest where they now are.
	settled, expected, fair := make([]float64, tasks), make([]float64, tasks), 0.0
	for _, group := range groups {
		fair += loads[group] / float64(tasks)
		if owner := int(o[group]); owner < tasks {
			expected[owner] += loads[group]
		}
	}
	limit := fair * (1 + rebalanceSlack)
	for _, group := range groups {
		owner, load := int(o[group]), loads[group]
		target := roomiest(settled, expected, limit-load)
		if owner < tasks {
			fits := settled[owner] == 0 || settled[owner]+load <= limit || settled[owner] <= settled[target]
			// One heavy group that closes the gap between two tasks saves moving many light ones.
			closesGap := expected[owner] > limit && expected[owner]-load >= fair*(1-rebalanceSlack) &&
				expected[target]+load <= limit
			if fits && !closesGap {
				target = owner
			}
			expected[owner] -= load
		}
		o[group] = uint16(target)
		settled[target] += load
		expected[target] += load
	}
}

// roomiest returns the task that expects the least of those that have settled
// at most ceiling. If there is none, it returns the one that has settled the least.
func roomiest(settled, expected []float64, ceiling float64) int {
	best := slices.Index(settled, slices.Min(settled))
	for task := range settled {
		if settled[task] <= ceiling && expected[task] < expected[best] {
			best = task
		}
	}
	return best
}

// descending returns the indexes of values, largest value first and equal values in order.
func descending[T cmp.Ordered](values []T) []int {
	order := indexes(len(values))
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(values[b], values[a]), a-b) })
	return order
}

func indexes(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}
