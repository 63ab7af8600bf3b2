package scaler

import "slices"

// rollback undoes a restart after which lag grows, and less is read than before. It goes by those
// two alone, so it also catches what the models cannot see, such as state that no longer fits in memory.
type rollback struct {
	engine *engine
	// from and to are the sizes before and after the change that is being watched, if one is. grows says that some stage does.
	from, to []int
	grows    bool
	// epoch is that of from, took the records a second that were read under it, and since those under to.
	epoch uint64
	took  float64
	since average

	// A smaller size that could read only tooMuch is not tried for such a load until retryAt. rests is as in trial.
	tooMuch, retryAt, rests float64
}

// watch is told of the moves that are being asked for.
func (r *rollback) watch(stages []*stage, moves []move, total load) {
	r.from, r.to, r.grows = r.from[:0], r.to[:0], false
	for i, s := range stages {
		r.from, r.to, r.grows = append(r.from, s.current.tasks), append(r.to, moves[i].layout.tasks), r.grows || moves[i].action == Grow
	}
	r.epoch, r.took, r.since = r.engine.epoch, min(total.read, total.arrivals), average{}
}

// regrets takes each observation, and reports whether the change has made things worse. It ends the watch once that is clear.
func (r *rollback) regrets(stages []*stage, total load) bool {
	e := r.engine
	if e.epoch == r.epoch || !slices.EqualFunc(stages, r.to, func(s *stage, tasks int) bool { return s.current.tasks == tasks }) {
		return false
	}
	r.since.add(total.read*e.interval, e.interval, 1)
	worse := total.growing && max(total.read, r.since.value())*worthwhile < min(r.took, total.arrivals)
	// New tasks get their time to warm up, and fewer get it unless records are later than the pause explains.
	// A window holds the sources back as it closes.
	hopeless := worse && !r.grows && total.backlog > total.arrivals*(e.goal+e.pause) && r.since.weight >= e.pause
	if e.warming() && !hopeless || slices.ContainsFunc(stages, func(s *stage) bool { return r.since.weight < s.period }) {
		return false
	}
	r.to = r.to[:0]
	return worse
}

// undo sets the moves back, and keeps the change from being made again soon. It reports false if the bounds leave no way back.
func (r *rollback) undo(stages []*stage, moves []move) (undone bool) {
	for i, s := range stages {
		back := s.predict(s.current.method, s.sizes.Clamp(r.from[i]))
		if back.tasks == s.current.tasks {
			continue
		}
		moves[i], undone = s.moveTo(back), true
		if moves[i].undoes = true; back.tasks < s.current.tasks {
			s.trial.refuse(r.engine, back.tasks)
			s.trial.cost, moves[i].limit = s.sizedFor.cost, LimitGain
		}
	}
	if !r.grows {
		r.tooMuch, r.rests = r.since.value(), longerRest(r.rests)
		r.retryAt = r.engine.now + r.rests*r.engine.tryCost()
	}
	return undone
}

// barsShrinking reports whether a smaller size has lately failed under such a load.
func (r *rollback) barsShrinking(arrivals float64) bool {
	return r.engine.now < r.retryAt && arrivals*worthwhile > r.tooMuch
}
