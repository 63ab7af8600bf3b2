package pipeline

import "slices"

// Silent reports whether no input came in the interval, none waits, and nothing is in trouble.
func (o *Observation) Silent() bool {
	return len(o.Troubles) == 0 && !slices.ContainsFunc(o.Stages, func(stage StageObservation) bool {
		return stage.Source != nil && (stage.Source.Unknown || stage.Source.Arrived+stage.Source.Backlog > 0) ||
			slices.ContainsFunc(stage.Tasks, func(task TaskObservation) bool { return task.Records+task.Queued > 0 })
	})
}
