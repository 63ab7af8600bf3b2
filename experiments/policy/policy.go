// Package policy holds the scaling policies that ALPS is compared with. Each
// is a controller.Policy, so it runs in the same loop, on the same engine and
// with the same observations. None changes a stage's partitioning, and none
// decides while its last change is under way.
//
// A new one is a file here with a function that returns its Recipe, and a line in the rivals of package contest.
package policy

import (
	"math"
	"slices"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler"
)

// Graph is what a policy knows of a pipeline: an entry for each stage.
type Graph []Vertex

// Vertex is the sizes that a stage may have, and the places of the stages that feed it.
type Vertex struct {
	pipeline.Bounds
	From []int
}

// GraphOf returns the graph of spec.
func GraphOf(spec *pipeline.Spec) Graph {
	graph := make(Graph, len(spec.Stages))
	for i, stage := range spec.Stages {
		graph[i].Bounds = stage.Parallelism
		for _, from := range stage.From {
			graph[i].From = append(graph[i].From, slices.Index(spec.Stages, from))
		}
	}
	return graph
}

// fit returns the size that is nearest to tasks, rounded up.
func (v Vertex) fit(tasks float64) int {
	const rounding = 1e-9
	return v.Clamp(int(math.Ceil(min(tasks, pipeline.MaxParallelism) - rounding)))
}

func changing(plan pipeline.Plan, observation *pipeline.Observation) bool {
	return observation.Epoch < plan.Epoch
}

// resize returns the decision to give the stages these sizes.
func resize(plan pipeline.Plan, sizes []int, reason string) scaler.Decision {
	var decision scaler.Decision
	for i, stage := range plan.Stages {
		if sizes[i] == stage.Parallelism {
			continue
		}
		if decision.Action == scaler.Keep {
			decision = scaler.Decision{Action: scaler.Shrink, Stages: slices.Clone(plan.Stages), Reason: reason}
		}
		if sizes[i] > stage.Parallelism {
			decision.Action = scaler.Grow
		}
		decision.Stages[i].Parallelism, decision.Stages[i].Owners = sizes[i], nil
	}
	return decision
}
