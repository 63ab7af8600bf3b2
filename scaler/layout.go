package scaler

import (
	"sort"

	"github.com/tsalps/tsalps/partitioner"
	"github.com/tsalps/tsalps/pipeline"
)

const (
	// worthwhile is the factor by which a costlier method must do better than a simpler one.
	worthwhile = 1.1
	// mergeWork is what TSA is taken to add to a stage's work until it runs. From then on it is measured, as upkeep.
	mergeWork = 1.02
)

// method is a way to deal records to tasks. The keyed ones are in order of what they cost.
type method int

const (
	dealt method = iota
	hashed
	rebalanced
	split
)

// methodsOf returns those that a stage allows, the simplest first.
func methodsOf(specified *pipeline.Stage) []method {
	switch specified.Partitioning {
	case pipeline.Auto:
		return []method{hashed, rebalanced, split}
	case pipeline.Hash:
		return []method{hashed, rebalanced}
	case pipeline.TSA:
		return []method{split}
	default:
		return []method{dealt}
	}
}

func (m method) partitioning() pipeline.Partitioning {
	switch m {
	case dealt:
		return pipeline.None
	case split:
		return pipeline.TSA
	default:
		return pipeline.Hash
	}
}

// layout is one way to run a stage.
type layout struct {
	method method
	tasks  int
	// share is the part of the stage's work that falls on its hottest task.
	share float64
}

// predict returns the layout of a method at a size.
func (s *stage) predict(m method, tasks int) layout {
	share := 1 / float64(tasks)
	switch {
	case tasks == 1:
	case m == hashed, m == split && !s.keys.worthSplitting(tasks):
		share = s.keys.hashed(tasks)
	case m == rebalanced:
		share = s.keys.rebalanced(tasks)
	case m == split && s.plan.Partitioning == pipeline.TSA:
		share *= splitImbalance
	case m == split:
		share *= splitImbalance * mergeWork
	}
	return layout{method: m, tasks: tasks, share: share}
}

// measure returns the layout of a plan, whose table need not be guessed at.
func (s *stage) measure(plan pipeline.StagePlan) layout {
	switch {
	case plan.Partitioning == pipeline.None:
		return s.predict(dealt, plan.Parallelism)
	case plan.Partitioning == pipeline.TSA && s.keys.worthSplitting(plan.Parallelism):
		return s.predict(split, plan.Parallelism)
	}
	measured := layout{method: hashed, tasks: plan.Parallelism, share: s.keys.under(partitioner.OwnersOf(plan), plan.Parallelism)}
	if plan.Partitioning == pipeline.TSA {
		measured.method = split
	}
	return measured
}

// cheapest is the partitioning decision model. It returns the cheapest layout
// within sizes whose hottest task has at most the wanted share, or else the one that comes nearest.
func (s *stage) cheapest(wanted float64, sizes pipeline.Bounds) layout {
	var best layout
	for i, m := range s.methods {
		within := max(wanted, s.predict(m, sizes.Max).share)
		extra := sort.Search(sizes.Max-sizes.Min, func(extra int) bool { return s.predict(m, sizes.Min+extra).share <= within })
		candidate := s.predict(m, sizes.Min+extra)
		cooler := best.share > max(wanted, candidate.share*worthwhile)
		smaller := candidate.share <= max(wanted, best.share) && float64(candidate.tasks)*worthwhile < float64(best.tasks)
		if i == 0 || cooler || smaller {
			best = candidate
		}
	}
	return best
}

// realise turns a layout into a plan that moves few key groups, and returns it with the layout that it really has.
func (s *stage) realise(chosen layout) (pipeline.StagePlan, layout) {
	plan := pipeline.StagePlan{Name: s.Name, Parallelism: chosen.tasks, Partitioning: chosen.method.partitioning()}
	if chosen.method == dealt {
		return plan, chosen
	}
	owners := partitioner.OwnersOf(s.plan)
	plan.Owners = owners.Resize(chosen.tasks)
	// Hashing can be unlucky, and put two heavy groups on one task.
	if chosen.method == hashed && s.measure(plan).share > chosen.share*worthwhile {
		chosen.method = rebalanced
	}
	if chosen.method == rebalanced {
		plan.Owners = owners.Rebalance(s.keys.loads(), chosen.tasks)
	}
	chosen.share = s.measure(plan).share
	return plan, chosen
}
