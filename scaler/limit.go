package scaler

import (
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
)

const (
	// A limit is told once it has lasted noticeAfter seconds, and again only after forgetAfter seconds without it.
	noticeAfter = 1.0
	forgetAfter = 10.0
)

// findCapacity sets sizes, limit and capacity.
func (s *stage) findCapacity(cpu *processor, now float64, sinkIsFull bool) {
	s.sizes, s.limit = pipeline.Bounds{Min: s.bounds.Clamp(fewestTasks(s.Stage, cpu.cores)), Max: s.bounds.Max}, LimitBounds
	restrict := func(tasks float64, limit Limit) {
		if tasks < float64(s.sizes.Max) {
			s.sizes.Max, s.limit = max(int(tasks), s.sizes.Min), limit
		}
	}
	restrict(cpu.mostTasks(s), LimitCores)
	s.sharesCores = cpu.computing() && (cpu.full() || !s.Steps[0].Endless && !s.activity.saturated())
	restrict(s.trial.mostTasks(now), LimitGain)
	s.useful = s.sizes.Max
	if slots := s.current.tasks + s.spare; slots < s.sizes.Max {
		s.sizes, s.limit = pipeline.Bounds{Min: min(s.sizes.Min, slots), Max: slots}, LimitSlots
	}
	if sinkIsFull {
		restrict(float64(s.current.tasks), LimitSink)
		s.limit, s.capacity = LimitSink, s.activity.throughput.value()
		return
	}
	if s.capacity = math.Inf(1); s.cost.known() {
		s.capacity = 1 / (min(s.cheapest(0, s.sizes).share, s.current.share) * s.cost.predict())
	}
	if s.Partitioning == pipeline.Hash && s.keys.top()*float64(s.sizes.Max) > worthwhile {
		s.limit = LimitKey
	}
}

// binding returns the limit that keeps the stage from its demand now, if one does.
func (s *stage) binding(catchingUp bool) Limit {
	switch {
	case s.source != nil && s.source.stalling() && !s.pressed:
		return LimitSource
	case s.limit == LimitCores && (s.stored || !s.Steps[0].Endless):
		return "" // To use every core is what input that ends is meant to do.
	case catchingUp && (s.limit == LimitSink || s.activity.saturated() && s.work()*s.current.share > s.ceiling()):
		return s.limit
	default:
		return ""
	}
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
