package partitioner

import (
	"cmp"
	"slices"

	"github.com/tsalps/tsalps/pipeline"
)

// Owners gives the task that owns each key group. Its methods never change it.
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
	held := make([]int, tasks)
	for _, owner := range o {
		if int(owner) < tasks {
			held[owner]++
		}
	}
	// The groups left over by the division stay with the tasks that hold the most.
	room := make([]int, tasks)
	for rank, task := range descending(held) {
		room[task] = len(o) / tasks
		if rank < len(o)%tasks {
			room[task]++
		}
	}
	var moving []int
	for group, owner := range o {
		if int(owner) < tasks && room[owner] > 0 {
			room[owner]--
		} else {
			moving = append(moving, group)
		}
	}
	resized, task := slices.Clone(o), 0
	for _, group := range moving {
		for room[task] == 0 {
			task++
		}
		resized[group] = uint16(task)
		room[task]--
	}
	return resized
}

const (
	// unseenShare is the least share of the load that Rebalance credits to keys outside its sample.
	unseenShare = 0.1
	// rebalanceSlack is how far above the mean Rebalance lets a task stay, to save moves.
	rebalanceSlack = 0.02
)

// Rebalance returns a table for the given number of tasks that evens out loads,
// which has one entry for each key group, and moves few groups.
func (o Owners) Rebalance(loads []float64, tasks int) Owners {
	total := 0.0
	for _, load := range loads {
		total += load
	}
	if !(total > 0) {
		return o.Resize(tasks)
	}
	weights := make([]float64, len(o))
	for group := range weights {
		weights[group] = unseenShare/float64(len(o)) + (1-unseenShare)*loads[group]/total
	}
	limit := (1 + rebalanceSlack) / float64(tasks)
	balanced, carried := slices.Clone(o), make([]float64, tasks)
	var moving []int
	for _, group := range descending(weights) {
		if owner := int(o[group]); owner < tasks && (carried[owner] == 0 || carried[owner]+weights[group] <= limit) {
			carried[owner] += weights[group]
		} else {
			moving = append(moving, group)
		}
	}
	for _, group := range moving {
		lightest := slices.Index(carried, slices.Min(carried))
		balanced[group] = uint16(lightest)
		carried[lightest] += weights[group]
	}
	return balanced
}

// descending returns the indexes of values, largest value first and equal values in order.
func descending[T cmp.Ordered](values []T) []int {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(values[b], values[a]), a-b) })
	return order
}
