package scaler

import (
	"slices"

	"github.com/tsalps/tsalps/pipeline"
)

// doubt says why an observation cannot be trusted, or nothing if it can. The
// models never see a doubtful one: read as zero, it would shrink a busy pipeline.
func (a *ALPS) doubt(plan pipeline.Plan, observation *pipeline.Observation) string {
	switch {
	case observation.Interval <= 0:
		return "the engine's clock did not advance"
	case observation.Records.Read < a.read:
		return "the engine's counters were reset"
	case len(observation.Stages) != len(a.stages):
		return "the engine did not report every stage"
	}
	for i, s := range a.stages {
		if doubt := s.doubt(plan.Stages[i], observation.Stages[i]); doubt != "" {
			return s.Name + " " + doubt
		}
	}
	return ""
}

func (s *stage) doubt(plan pipeline.StagePlan, observed pipeline.StageObservation) string {
	source := observed.Source
	switch {
	case len(observed.Tasks) != plan.Parallelism || len(observed.Received) < len(s.inputs):
		return "was reported in part"
	case s.source != nil && (source == nil || source.Unknown && s.source.kind != piped):
		return "did not report its demand"
	case source != nil && min(source.Arrived, source.Backlog) < 0,
		slices.ContainsFunc(observed.Received, func(records int64) bool { return records < 0 }),
		slices.ContainsFunc(observed.Tasks, func(task pipeline.TaskObservation) bool {
			return min(task.Records, task.Bytes, task.Queued) < 0 || min(task.Busy, task.Blocked, task.Upkeep) < 0
		}):
		return "reported a negative count"
	}
	return ""
}
