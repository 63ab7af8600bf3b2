package transition

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tsalps/tsalps/partitioner"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/plural"
	"github.com/tsalps/tsalps/raftstore"
)

// WithPins returns stages at the sizes that the user chose.
func WithPins(stages []pipeline.StagePlan, pins map[string]int) []pipeline.StagePlan {
	stages = slices.Clone(stages)
	for i, stage := range stages {
		if tasks, pinned := pins[stage.Name]; pinned {
			stages[i] = partitioner.Resized(stage, tasks)
		}
	}
	return stages
}

// AsChosen returns stages at the sizes that a pipeline is owed or pinned to.
func AsChosen(stages []pipeline.StagePlan, record *raftstore.Pipeline) []pipeline.StagePlan {
	return WithPins(WithPins(stages, record.Owed), record.Pins)
}

// LacksTasks reports whether a pipeline has fewer than it is owed or pinned to.
func LacksTasks(record *raftstore.Pipeline) bool {
	return slices.ContainsFunc(record.Plan.Stages, func(stage pipeline.StagePlan) bool {
		return cmp.Or(record.Pins[stage.Name], record.Owed[stage.Name]) > stage.Parallelism
	})
}

// Fit cuts the wanted stages down to so many slots, always taking from the stage with the most to give.
// It gives up growth first, then what the controller chose, then what the user pinned, and never
// the file's minimum, unless the stage has yet to reach that.
func Fit(
	spec *pipeline.Spec, current, wanted []pipeline.StagePlan, pins map[string]int, slots int,
) ([]pipeline.StagePlan, error) {
	sizes := make([]int, len(wanted))
	for i, stage := range wanted {
		sizes[i] = stage.Parallelism
	}
	excess := pipeline.CountTasks(wanted) - slots
	for _, floor := range []func(stage int) int{
		func(i int) int { return current[i].Parallelism },
		func(i int) int { return pins[wanted[i].Name] },
		func(int) int { return 0 },
	} {
		surplus := make([]int, len(sizes))
		for i := range sizes {
			surplus[i] = sizes[i] - max(floor(i), min(spec.Stages[i].Parallelism.Min, current[i].Parallelism))
		}
		for ; excess > 0 && slices.Max(surplus) > 0; excess-- {
			richest := slices.Index(surplus, slices.Max(surplus))
			surplus[richest]--
			sizes[richest]--
		}
	}
	if excess > 0 {
		return nil, fmt.Errorf("it needs at least %s, and the workers have %d free: start a worker, or stop a pipeline",
			plural.Count(slots+excess, "slot"), slots)
	}
	fitted := slices.Clone(wanted)
	for i, stage := range wanted {
		if sizes[i] != stage.Parallelism {
			fitted[i] = partitioner.Resized(current[i], sizes[i])
			fitted[i].Partitioning = stage.Partitioning
		}
	}
	return fitted, nil
}

// SameStages reports whether two plans would run alike.
func SameStages(a, b []pipeline.StagePlan) bool {
	return slices.EqualFunc(a, b, func(a, b pipeline.StagePlan) bool {
		return a.Parallelism == b.Parallelism && a.Partitioning == b.Partitioning &&
			slices.Equal(a.Owners, b.Owners) && slices.Equal(a.Workers, b.Workers)
	})
}
