package scaler

import "slices"

const (
	// The hold is between these, in seconds.
	shortestHold, longestHold = 1.5, 120.0
	// A shrink is regretted if it is undone within this many holds.
	regretHolds = 3
	// The hold halves after this many holds without a regret.
	calmHolds = 20
)

// pace keeps a stage from flapping. The stage may shrink only to the most that
// it has needed throughout a hold, and the hold doubles with each shrink that
// is soon undone, until it outlasts the gaps in a bursty load.
type pace struct {
	hold float64
	// needs is in order of time, and goes back at least to the start of the hold.
	needs []need
	// shrunkFrom is the layout before the last shrink, until that is undone.
	shrunkFrom                  layout
	shrunkAt, changedAt, heldAt float64
}

type need struct {
	at     float64
	layout layout
}

func newPace() pace { return pace{hold: shortestHold} }

func (p *pace) record(now float64, needed layout) {
	if now-p.heldAt > calmHolds*p.hold {
		p.hold, p.heldAt = max(p.hold/2, shortestHold), now
	}
	p.needs = append(p.needs, need{at: now, layout: needed})
	for len(p.needs) > 1 && p.needs[1].at <= now-p.hold {
		p.needs = p.needs[1:]
	}
}

// peak returns the most tasks and the costliest method needed during the hold,
// and false if it is too early to shrink.
func (p *pace) peak(now float64) (method, int, bool) {
	most := slices.MaxFunc(p.needs, func(a, b need) int { return a.layout.tasks - b.layout.tasks })
	costliest := slices.MaxFunc(p.needs, func(a, b need) int { return int(a.layout.method - b.layout.method) })
	return costliest.layout.method, most.layout.tasks, now-max(p.needs[0].at, p.changedAt) >= p.hold
}

func (p *pace) grew(now float64, to layout) {
	undone := to.tasks >= p.shrunkFrom.tasks && p.shrunkFrom.tasks > 0 || to.method == split && p.shrunkFrom.method == split
	if undone && now-p.shrunkAt < regretHolds*p.hold {
		p.hold, p.heldAt, p.shrunkFrom = min(2*p.hold, longestHold), now, layout{}
	}
	p.changedAt = now
}

func (p *pace) shrank(now float64, from layout) {
	p.shrunkFrom, p.shrunkAt, p.changedAt = from, now, now
}
