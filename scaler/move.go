package scaler

import "github.com/tsalps/tsalps/pipeline"

const (
	// worthShrinking is the share of its tasks that a stage must be able to spare before it gives them up.
	worthShrinking = 0.15
	// worthGuessing is the least gain for which a stage moves when its demand is a guess.
	worthGuessing = 1.4
)

// move is what one stage does in a decision.
type move struct {
	action Action
	plan   pipeline.StagePlan
	layout layout
	limit  Limit
}

// decide returns the stage's move. A stage that has not been seen at work keeps its plan.
func (s *stage) decide(now float64, catchingUp bool) move {
	if s.trial.failed(now, s.current.tasks, s.activity.saturated()) {
		undo := s.moveTo(s.predict(s.current.method, s.bounds.Clamp(s.trial.useful)))
		undo.limit, s.notice.told = LimitGain, LimitGain
		return undo
	}
	if s.cost.known() {
		if m, ok := s.relieve(now); ok {
			return m
		}
		if m, ok := s.economise(now, catchingUp); ok {
			return m
		}
	}
	stay := move{plan: s.plan, layout: s.current, limit: s.binding(catchingUp)}
	if s.notice.due(stay.limit, now) {
		stay.action = Hold
	}
	return stay
}

// relieve acts at once if the hottest task is overloaded and some layout would cool it.
func (s *stage) relieve(now float64) (move, bool) {
	if s.work()*s.current.share <= s.ceiling() || s.trial.suspect {
		return move{}, false
	}
	sizes := pipeline.Bounds{Min: s.current.tasks, Max: max(s.sizes.Max, s.current.tasks)}
	cools := func(l layout) bool {
		switch {
		case s.open && l.tasks < s.bounds.Max:
			return l.share*worthGuessing < s.current.share
		case l.tasks > s.current.tasks:
			return l.share < s.current.share
		default:
			return l.share*worthwhile < s.current.share
		}
	}
	chosen := s.cheapest(s.wantedShare(), sizes)
	// Another table for the same tasks waits for another sample, or it would only chase the last one's errors.
	tooSoon := chosen.tasks == s.current.tasks && chosen.method != split && now-s.pace.changedAt < 2*steadyMemory
	if tooSoon || chosen.tasks == s.current.tasks && s.sharesCores || !cools(chosen) {
		return move{}, false
	}
	m := s.moveTo(chosen)
	if !cools(m.layout) {
		return move{}, false
	}
	s.pace.grew(now, m.layout)
	if m.action == Grow {
		s.trial.grew(s.current.tasks, s.done)
	}
	return m, true
}

// economise gives up tasks, or TSA, that have not been needed for a while.
func (s *stage) economise(now float64, catchingUp bool) (move, bool) {
	// Tasks that fall idle on stored input are about to end, and not worth a change of plan.
	if catchingUp || s.activity.saturated() || s.stored {
		s.pace.record(now, s.current)
		return move{}, false
	}
	s.pace.record(now, s.cheapest(s.wantedShare(), s.sizes))
	method, tasks, ready := s.pace.peak(now)
	if float64(tasks) > (1-worthShrinking)*float64(s.current.tasks) {
		tasks = s.current.tasks
		ready = ready && s.current.method == split && method != split
	}
	safe := func(l layout) bool { return s.work()*l.share <= s.ceiling()-margin/2 }
	if chosen := s.predict(method, tasks); ready && safe(chosen) {
		if m := s.moveTo(chosen); safe(m.layout) {
			s.pace.shrank(now, s.current)
			return m, true
		}
	}
	return move{}, false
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
