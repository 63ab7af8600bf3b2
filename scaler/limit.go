package scaler

import (
	"cmp"
	"math"

	"github.com/tsalps/tsalps/pipeline"
)

// Limit is something that more tasks cannot overcome.
type Limit string

// The limits.
const (
	// LimitBounds is the most tasks that the stage is allowed.
	LimitBounds Limit = "bounds"
	LimitCores  Limit = "cores"
	LimitSink   Limit = "sink"
	// LimitSlots is a cluster with no slot to spare.
	LimitSlots Limit = "slots"
	// LimitKey is one key that needs more than a task, and may not be split.
	LimitKey Limit = "key"
	// LimitGain is whatever made more tasks useless when they were tried.
	LimitGain Limit = "gain"
	// LimitSource is a source that does not deliver the records that wait in it.
	LimitSource Limit = "source"
	// LimitStalled is a partition of a source that cannot be read.
	LimitStalled Limit = "stalled"
	// LimitOutage is a source that is out while another is not.
	LimitOutage Limit = "outage"
	// LimitTuned is the size that trials have shown to be enough.
	LimitTuned Limit = "tuned"
	// LimitPartitions is a source with no partition left for another reader.
	LimitPartitions Limit = "partitions"
)

const (
	// A limit is told once it has lasted noticeAfter seconds, and again only after forgetAfter seconds without it.
	noticeAfter = 1.0
	forgetAfter = 10.0
)

// findSizes sets sizes, limit and capacity.
func (s *stage) findSizes(sinkIsFull, recovering bool) {
	e := s.engine
	// A floor is in force by the time that it starts.
	s.floor = min(s.Floor(e.at, e.ahead(e.lead()*worthwhile+e.interval+reaction)), s.bounds.Max)
	s.sizes = pipeline.Bounds{Min: s.bounds.Clamp(max(fewestTasks(s.Stage, e.cores), s.floor)), Max: s.bounds.Max}
	s.limit = LimitBounds
	restrict := func(tasks float64, limit Limit) {
		if tasks < float64(s.sizes.Max) {
			s.sizes.Max, s.limit = max(int(tasks), s.sizes.Min), limit
		}
	}
	if s.source != nil && s.source.partitions > 0 {
		restrict(float64(s.source.partitions), LimitPartitions)
	}
	restrict(s.servedByCores(), LimitCores)
	restrict(s.trial.mostTasks(e.now, s.current.tasks), LimitGain)
	s.useful, s.usefulLimit = s.sizes.Max, s.limit
	if s.tuned > 0 && !recovering {
		restrict(float64(s.tuned), LimitTuned)
	}
	if slots := min(s.current.tasks+s.spare, max(cmp.Or(s.mostTasks, s.useful), s.current.tasks)); slots < s.sizes.Max {
		s.sizes, s.limit = pipeline.Bounds{Min: min(s.sizes.Min, slots), Max: slots}, LimitSlots
	}
	if sinkIsFull {
		restrict(float64(s.current.tasks), LimitSink)
		s.limit, s.capacity = LimitSink, s.activity.throughput.value()
		return
	}
	if s.capacity = math.Inf(1); s.cost.known() {
		coolest := s.current.share
		for _, m := range s.methods {
			coolest = min(coolest, s.predict(m, s.sizes.Max).share)
		}
		s.capacity = 1 / (coolest * s.cost.predict())
	}
	if s.Partitioning == pipeline.Hash && s.keys.top()*float64(s.sizes.Max) > worthwhile {
		s.limit = LimitKey
		if !s.keys.sampled() {
			// Without a table, each task added takes a little more from the hot key's. Stop where a tenth is left to gain.
			restrict(max((1-s.keys.top())/(s.keys.top()*(worthwhile-1)), float64(s.current.tasks)), LimitKey)
		}
	}
}

// binding returns the limit that keeps the stage from its demand now, if one does.
func (s *stage) binding(behind bool) Limit {
	switch {
	case s.source != nil && s.source.outage != "":
		return LimitOutage
	case s.source != nil && s.source.stalled > s.source.held:
		return LimitStalled
	case s.source != nil && s.source.stalling() && !s.pressed:
		return LimitSource
	case s.limit == LimitCores && (s.stored || !s.Steps[0].Endless):
		return "" // To use every core is what input that ends is meant to do.
	case s.limit == LimitGain && s.engine.now >= s.trial.retryAt:
		return "" // The next try will tell.
	case behind && (s.limit == LimitSink || s.activity.saturated() && s.demanded > s.capacity*s.ceiling() && s.atMost()):
		return s.limit
	default:
		return ""
	}
}

// atMost reports whether the stage has about all the capacity that it could have.
func (s *stage) atMost() bool {
	gain := worthwhile
	if s.engine.restarts() {
		gain = notableChange
	}
	return gain/(s.current.share*s.cost.predict()) >= s.capacity
}

// wanted returns the size that the stage would take if that is more than there are slots for, and otherwise 0.
func (s *stage) wanted() int {
	if s.limit != LimitSlots {
		return 0
	}
	tasks := max(s.sizeFor(s.demanded, pipeline.Bounds{Min: s.sizes.Max, Max: s.useful}).tasks, s.floor)
	if tasks == s.sizes.Max {
		return 0
	}
	return tasks
}

// notice keeps a limit from being told more than once.
type notice struct {
	limit, told Limit
	// since is when limit last changed.
	since float64
}

// due takes the limit that binds now, if any, and reports whether to tell the user.
func (n *notice) due(limit Limit, now float64) bool {
	if limit != n.limit {
		n.limit, n.since = limit, now
	}
	if limit == "" && now-n.since >= forgetAfter {
		n.told = ""
	}
	if limit == "" || limit == n.told || now-n.since < noticeAfter {
		return false
	}
	n.told = limit
	return true
}
