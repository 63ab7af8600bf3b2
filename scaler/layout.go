package scaler

import (
	"math"
	"sort"

	"github.com/tsalps/tsalps/partitioner"
	"github.com/tsalps/tsalps/pipeline"
)

const (
	// worthwhile is the factor by which a costlier method must do better than a simpler one.
	worthwhile = 1.1
	// unlucky is how much more than predicted a table may give its hottest task before it is evened out.
	unlucky = 1.02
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
	// share is the part of the stage's work, at its present cost, that falls on its hottest task.
	share float64
}

// predict returns the layout of a method at a size.
func (s *stage) predict(m method, tasks int) layout {
	share := 1 / float64(tasks)
	switch {
	case tasks == 1:
	case s.source != nil && s.source.partitions > 0:
		share = evenShare(s.source.partitions, tasks)
	case s.parts > 0:
		share = evenShare(s.parts, tasks)
	case m == hashed, m == split && !s.keys.worthSplitting(tasks):
		share = s.keys.hashed(tasks)
	case m == rebalanced && s.Partitioning == pipeline.Auto && s.keys.worthSplitting(tasks):
		// A table that only just fits fails every other time, and then takes a second change, to TSA.
		share = s.keys.rebalanced(tasks, 1)
	case m == rebalanced:
		share = s.keys.rebalanced(tasks, 0)
	case m == split && s.plan.Partitioning == pipeline.TSA:
		share *= splitImbalance
	case m == split:
		share *= splitImbalance * mergeWork
	}
	return s.layoutWith(m, tasks, share)
}

// layoutWith returns a layout whose hottest task gets that share of the records.
func (s *stage) layoutWith(m method, tasks int, share float64) layout {
	if tasks > 1 {
		share *= s.strain.factor
	}
	return layout{method: m, tasks: tasks, share: share * s.bent(s.plan.Parallelism, tasks)}
}

// tableShare returns the share of the records that a plan's table gives to the hottest task, or 0 if that does not decide it.
func (s *stage) tableShare(plan pipeline.StagePlan) float64 {
	if plan.Partitioning == pipeline.None || plan.Partitioning == pipeline.TSA && s.keys.worthSplitting(plan.Parallelism) {
		return 0
	}
	return s.keys.under(partitioner.OwnersOf(plan), plan.Parallelism)
}

// measure returns the layout of a plan, given its tableShare.
func (s *stage) measure(plan pipeline.StagePlan, tableShare float64) layout {
	m := hashed
	switch plan.Partitioning {
	case pipeline.None:
		m = dealt
	case pipeline.TSA:
		m = split
	}
	if tableShare == 0 {
		return s.predict(m, plan.Parallelism)
	}
	return s.layoutWith(m, plan.Parallelism, tableShare)
}

// cheapest is the partitioning decision model. It returns the cheapest layout
// within sizes whose hottest task has at most the wanted share, or else the one that comes nearest.
func (s *stage) cheapest(wanted float64, sizes pipeline.Bounds) layout {
	best := s.smallest(s.methods[0], wanted, sizes)
	for _, m := range s.methods[1:] {
		// Nothing beats an even share, and a table that is evened out on hot keys lasts only until they move.
		even := best.share <= wanted && s.layoutWith(m, max(best.tasks-1, 1), 1/float64(max(best.tasks-1, 1))).share > wanted
		if even || m == rebalanced && s.current.method == split && s.keys.worthSplitting(best.tasks) {
			continue
		}
		candidate := s.smallest(m, wanted, sizes)
		cooler := best.share > max(wanted, candidate.share*worthwhile)
		if cooler || candidate.share <= max(wanted, best.share) && candidate.tasks < best.tasks {
			best = candidate
		}
	}
	return best
}

// sizeFor returns the cheapest layout within sizes that takes a rate at the target load.
func (s *stage) sizeFor(rate float64, sizes pipeline.Bounds) layout {
	return s.cheapest(s.target()/s.work(rate), sizes)
}

// smallest is cheapest for one method.
func (s *stage) smallest(m method, wanted float64, sizes pipeline.Bounds) layout {
	// No task can have less than an even share, and most often that is enough.
	if s.cost.bend == 0 {
		even := s.predict(m, sizes.Clamp(int(math.Ceil(min(1/wanted, float64(sizes.Max))))))
		if even.share <= wanted {
			return even
		}
	}
	within := max(wanted, s.predict(m, sizes.Max).share)
	extra := sort.Search(sizes.Max-sizes.Min, func(extra int) bool { return s.predict(m, sizes.Min+extra).share <= within })
	return s.predict(m, sizes.Min+extra)
}

// realise turns a layout into a plan that moves few key groups, and returns it with the layout that it really has.
func (s *stage) realise(chosen layout) (pipeline.StagePlan, layout) {
	plan := pipeline.StagePlan{Name: s.Name, Parallelism: chosen.tasks, Partitioning: chosen.method.partitioning()}
	if chosen.method == dealt || s.keys.ranges > 0 {
		return plan, chosen
	}
	owners := partitioner.OwnersOf(s.plan)
	plan.Owners = owners.Resize(chosen.tasks)
	share := s.measure(plan, s.tableShare(plan)).share
	// Hashing can be unlucky, and put two heavy groups on one task.
	if chosen.method == rebalanced || chosen.method == hashed && share > chosen.share*unlucky && s.keys.sampled() {
		chosen.method, plan.Owners = rebalanced, owners.Rebalance(s.keys.loads(), chosen.tasks)
		share = s.measure(plan, s.tableShare(plan)).share
	}
	chosen.share = share
	return plan, chosen
}

// bent is that of the cost model, but where a mistake takes a restart to mend, fewer tasks are not counted on to be faster.
func (s *stage) bent(from, to int) float64 {
	if to < from && s.engine.restarts() {
		return 1
	}
	return s.cost.bent(from, to)
}
