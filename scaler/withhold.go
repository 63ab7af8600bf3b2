package scaler

import (
	"fmt"
	"slices"

	"github.com/tsalps/tsalps/pipeline"
)

// withholding is why an observation can lead to no decision. The zero value is none.
type withholding struct {
	state State
	// until is what ALPS waits for, if the user should know.
	until, cause string
}

func (w withholding) reason() string {
	if w.until == "" {
		return w.cause
	}
	return fmt.Sprintf("keeping the plan until %s: %s", w.until, w.cause)
}

// withhold keeps from the models what would mislead them: read as zero, a missing number would shrink a busy pipeline.
func (a *ALPS) withhold(plan pipeline.Plan, observation *pipeline.Observation) withholding {
	changing := observation.Epoch < plan.Epoch
	if trouble := a.sortTroubles(observation); trouble != nil {
		return withholding{Troubled, trouble.Step + " works again", trouble.Cause}
	}
	if doubt := a.doubt(plan, observation, changing); doubt != "" {
		return withholding{Blind, "the measurements make sense again", doubt}
	}
	if changing {
		return withholding{Changing, "", "the last change is still under way"}
	}
	return withholding{}
}

// sortTroubles notes those that leave other input to keep up with, and returns any that holds up the whole pipeline.
func (a *ALPS) sortTroubles(observation *pipeline.Observation) *pipeline.Trouble {
	a.engine.trouble = ""
	for _, s := range a.sources {
		s.source.outage = ""
	}
	for t, trouble := range observation.Troubles {
		i := slices.IndexFunc(a.stages, func(s *stage) bool { return s.hasEnd(trouble.Step) })
		if i < 0 || i >= len(observation.Stages) {
			continue
		}
		s, observed := a.stages[i], observation.Stages[i].Source
		anotherWorks := slices.ContainsFunc(a.sources, func(other *stage) bool { return other != s && other.source.outage == "" })
		switch {
		case observed != nil && observed.Stalled > observed.Held:
			a.engine.trouble = trouble.Cause
		case s.source != nil && s.Steps[0].Name == trouble.Step && anotherWorks:
			s.source.outage = trouble.Cause
		default:
			return &observation.Troubles[t]
		}
	}
	return nil
}

// hasEnd reports whether the stage has a read or a write of that name.
func (s *stage) hasEnd(name string) bool {
	return slices.ContainsFunc(s.Steps, func(step *pipeline.Step) bool {
		return step.Name == name && (len(step.From) == 0 || len(step.To) == 0)
	})
}

// doubt says why an observation cannot be trusted, or nothing if it can. During a change only the sources count.
func (a *ALPS) doubt(plan pipeline.Plan, observation *pipeline.Observation, changing bool) string {
	switch {
	case observation.Interval <= 0:
		return "the engine's clock did not advance"
	case observation.Records.Read < a.read:
		return "the engine's counters were reset"
	case len(observation.Stages) != len(a.stages):
		return "the engine did not report every stage"
	}
	for i, s := range a.stages {
		doubt := s.doubtDemand(observation.Stages[i].Source, changing)
		if doubt == "" && !changing {
			doubt = s.doubtWork(plan.Stages[i].Parallelism, &observation.Stages[i])
		}
		if doubt != "" {
			return s.Name + " " + doubt
		}
	}
	return ""
}

func (s *stage) doubtDemand(source *pipeline.SourceObservation, changing bool) string {
	switch {
	case s.source == nil, s.source.outage != "":
	case source == nil || source.Unknown && s.source.tells && !changing:
		return "did not report its demand"
	case min(source.Arrived, source.Backlog, source.Stalled, int64(source.Partitions)) < 0:
		return "reported a negative count"
	}
	return ""
}

func (s *stage) doubtWork(tasks int, observed *pipeline.StageObservation) string {
	if len(observed.Tasks) != tasks || len(observed.Received) < len(s.inputs) {
		return "was reported in part"
	}
	var signs int64
	for _, records := range observed.Received {
		signs |= records
	}
	for i := range observed.Tasks {
		task := &observed.Tasks[i]
		signs |= task.Records | task.Bytes | task.Queued | int64(task.Busy|task.Blocked|task.Upkeep)
	}
	if signs < 0 {
		return "reported a negative count"
	}
	return ""
}
