package transition

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/controller/cluster/fleet"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
)

// Placing returns the decision to take on stages. Its numbers count the tasks on each worker.
func Placing(action, reason string, after []pipeline.StagePlan) raftstore.Decision {
	numbers, _ := json.Marshal(map[string]map[string]int{"tasks": fleet.TasksByWorker(after)}) // Such a map always encodes.
	return raftstore.Decision{Action: action, Reason: reason, Numbers: numbers}
}

// Moving is Placing for a pipeline that runs.
func Moving(action, reason string, before, after []pipeline.StagePlan) raftstore.Decision {
	return WithMoves(Placing(action, reason, after), before, after)
}

// WithMoves has a decision tell of the tasks that it moves, and of the workers that it frees.
func WithMoves(decision raftstore.Decision, before, after []pipeline.StagePlan) raftstore.Decision {
	decision.Freed = FreedWorkers(before, after)
	decision.Reason += DescribeMoves(before, after) + clause("freeing", decision.Freed)
	return decision
}

// FreedWorkers returns those that have tasks before a change and none after it.
func FreedWorkers(before, after []pipeline.StagePlan) []string {
	left, kept := fleet.TasksByWorker(before), fleet.TasksByWorker(after)
	maps.DeleteFunc(left, func(worker string, _ int) bool { return kept[worker] > 0 })
	return slices.Sorted(maps.Keys(left))
}

// DescribeMoves returns the end of a reason: the tasks that are on another worker after a change.
func DescribeMoves(before, after []pipeline.StagePlan) string {
	var moves []string
	was := WorkersByTask(before)
	for _, stage := range after {
		for task, worker := range stage.Workers {
			if id := view.TaskID(stage.Name, task); was[id] != "" && was[id] != worker {
				moves = append(moves, fmt.Sprintf("%s %s → %s", id, was[id], worker))
			}
		}
	}
	return clause("moving", moves)
}

// clause names the first few objects of a verb, or is empty if there are none.
func clause(verb string, objects []string) string {
	const named = 4
	switch {
	case len(objects) == 0:
		return ""
	case len(objects) > named:
		return fmt.Sprintf("; %s %s and %d more", verb, strings.Join(objects[:named], ", "), len(objects)-named)
	default:
		return fmt.Sprintf("; %s %s", verb, strings.Join(objects, ", "))
	}
}
