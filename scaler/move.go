package scaler

import "github.com/tsalps/tsalps/pipeline"

// move is what one stage does in a decision.
type move struct {
	action Action
	plan   pipeline.StagePlan
	layout layout
	limit  Limit
	// relents says that it gives up tasks which a full sink has no use for.
	relents bool
	// undoes says that it takes back a change after which lag grew.
	undoes bool
	// planned is set if the planner chose the move.
	planned *Outlook
}

func (s *stage) moveTo(chosen layout) move {
	m := move{action: Repartition}
	m.plan, m.layout = s.realise(chosen)
	if chosen.tasks > s.current.tasks {
		m.action = Grow
	} else if chosen.tasks < s.current.tasks {
		m.action = Shrink
	}
	return m
}

// compelled returns the move that a stage has to make at any pace: back from a growth that failed, or into its bounds.
func (s *stage) compelled(behind bool) (move, bool) {
	tasks, limit := s.bounds.Clamp(max(s.current.tasks, min(s.floor, s.sizes.Max))), Limit("")
	if s.limit == LimitTuned && tasks > s.sizes.Max {
		tasks, limit = s.sizes.Max, LimitTuned
	}
	if s.trial.failed(s, behind) {
		if tasks, limit = min(tasks, max(s.trial.useful, s.sizes.Min)), LimitGain; tasks == s.current.tasks {
			s.trial.attempt = attempt{} // A floor or a pin leaves no way back, so there is nothing to wait for.
		}
	}
	if tasks == s.current.tasks {
		return move{}, false
	}
	m := s.moveTo(s.predict(s.current.method, tasks))
	if m.limit = limit; limit != "" {
		s.notice.told = limit
	}
	return m, true
}

// stay keeps the plan, and names the limit if one has newly come to bind.
func (s *stage) stay(behind bool) move {
	m := move{plan: s.plan, layout: s.current, limit: s.binding(behind)}
	if s.notice.due(m.limit, s.engine.now) {
		m.action = Hold
	}
	return m
}
