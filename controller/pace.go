package controller

import "time"

const (
	// Interval is the time between two observations.
	Interval = 100 * time.Millisecond
	// CalmAfter is how long a pipeline must keep up, with nothing to decide, to be calm.
	CalmAfter = 3 * time.Second
	// All calm pipelines together get about calmLooks observations a second, and each one every longestRest at least.
	calmLooks, longestRest = 25, 4 * time.Second
	// The like for those that have no input at all.
	sleepyLooks, longestSleep = 10, 2 * time.Minute
)

// Rest returns the time between two observations of a calm pipeline that is one of so many. It is
// for an engine that can be watched more cheaply meanwhile, so that a backlog ends the rest at once.
func Rest(pipelines int) time.Duration {
	return min(max((time.Duration(pipelines)*time.Second/calmLooks).Truncate(Interval), Interval), longestRest)
}

// Sleep is Rest for a pipeline that is idle and has no input, on an engine that tells when some comes.
func Sleep(pipelines int) time.Duration {
	return min(max((time.Duration(pipelines)*time.Second/sleepyLooks).Truncate(time.Second), time.Second), longestSleep)
}

// UntilTick returns the wait for the next multiple of interval on the clock that is over half of one away.
// Pipelines that all wait for it wake the process once, which costs more than a look at one does.
func UntilTick(interval time.Duration) time.Duration {
	return interval*3/2 - (time.Duration(time.Now().UnixNano())+interval/2)%interval
}

// Watcher is an Engine that can tell cheaply whether it needs to be observed.
type Watcher interface {
	// Behind reports whether input waits, or may.
	Behind() bool
}

// pace counts the ticks of a loop.
type pace struct {
	// watcher is nil for an engine that must be observed at every tick.
	watcher Watcher
	// calm is the time since the pipeline was last behind or decided on, and rested that since it was observed.
	calm, rested time.Duration
}

// due reports whether to observe at this tick.
func (p *pace) due(pipelines int) bool {
	rest := Rest(pipelines)
	if p.calm += Interval; rest > Interval && (p.watcher == nil || p.watcher.Behind()) {
		p.calm = 0
	}
	if p.rested += Interval; p.calm > CalmAfter && p.rested < rest {
		return false
	}
	p.rested = 0
	return true
}
