package scaler

import (
	"cmp"
	"math"
	"slices"

	"github.com/tsalps/tsalps/pipeline"
)

// catchUp is a way to run the pipeline while it catches up after a failure.
type catchUp struct {
	layouts []layout
	// capacity is the arrivals a second that it takes with nothing to spare, and limit what keeps that from being more.
	capacity float64
	limit    Limit
	// narrowest is the stage that sets it, or nil if the cores do.
	narrowest *stage
}

func (z catchUp) tasks() (tasks int) {
	for _, l := range z.layouts {
		tasks += l.tasks
	}
	return tasks
}

// usualCost returns the seconds of a record over a longer time than ALPS goes by.
// Near its capacity, a pipeline's recovery would swing widely with each passing hiccup.
func (s *stage) usualCost() float64 { return cmp.Or(s.usual.value(), s.cost.predict()) }

// plainShare returns that of a layout by its keys alone. What else holds tasks back, real failures tell better.
func (s *stage) plainShare(l layout) float64 {
	return l.share / s.layoutWith(l.method, l.tasks, 1).share
}

// grows reports whether the attempt after a failure can have more tasks than the one before.
func (c *chiron) grows() bool {
	return !c.engine.restarts() && c.failover == nil && !c.frozen && !c.spec.Advise
}

// cores returns how many there would be after a failure, or 0 if that is unknown.
func (c *chiron) cores() int { return min(c.engine.cores, cmp.Or(c.reserve.Cores, c.engine.cores)) }

// fastestCatchUp returns the fastest catch-up that there would be room for.
func (c *chiron) fastestCatchUp() catchUp { return c.catchUpFor(math.Inf(1)) }

// catchUpFor returns the smallest catch-up that takes so many arrivals a second, or comes as near as there is room for.
func (c *chiron) catchUpFor(wanted float64) catchUp {
	present := c.catchUpAt(0)
	if !c.grows() || c.reserve.Spare < 0 {
		return present
	}
	// What one stage cannot take, the others need no tasks for.
	widest := c.catchUpAt(math.MaxFloat32)
	slots, low, high := present.tasks()+c.reserve.Spare, present.capacity, min(wanted, widest.capacity)
	if best := c.catchUpAt(high); best.tasks() <= slots {
		best.limit, best.narrowest = widest.limit, widest.narrowest
		return best
	}
	const halvings = 12
	best := present
	for range halvings {
		middle := math.Sqrt(max(low, 1) * high)
		if tried := c.catchUpAt(middle); tried.tasks() <= slots {
			best, low = tried, middle
		} else {
			high = middle
		}
	}
	best.limit = LimitSlots
	return best
}

// catchUpAt gives each stage the tasks for so many arrivals a second, and no fewer than it has unless slots are lost.
func (c *chiron) catchUpAt(arrivals float64) catchUp {
	z := catchUp{layouts: make([]layout, len(c.stages)), capacity: math.MaxFloat32}
	for i, s := range c.stages {
		z.layouts[i] = s.current
		wanted := 1 / (arrivals*s.mean*s.usualCost() + s.activity.upkeep.value())
		if arrivals > 0 && s.cost.known() && wanted < s.current.share && s.useful > s.current.tasks {
			larger := s.smallest(s.current.method, wanted, pipeline.Bounds{Min: s.current.tasks, Max: s.useful})
			if larger.share < s.current.share && larger.tasks > s.current.tasks {
				z.layouts[i] = larger
			}
		}
	}
	cut := c.cut(z.layouts)
	var computing float64
	for i, s := range c.stages {
		if !s.cost.known() || s.mean == 0 {
			continue
		}
		computing += s.mean * s.usualCost() * min(s.processor.share.value(), 1)
		takes := max(1/s.plainShare(z.layouts[i])-s.activity.upkeep.value(), 0) / s.usualCost()
		if sink := s.sink.taken; sink > 0 && sink < takes && sink/s.mean < z.capacity {
			z.capacity, z.narrowest, z.limit = sink/s.mean, s, LimitSink
		} else if takes/s.mean < z.capacity {
			z.capacity, z.narrowest, z.limit = takes/s.mean, s, s.usefulLimit
		}
	}
	if cores := float64(c.cores()); cores > 0 && cores < z.capacity*computing {
		z.capacity, z.narrowest, z.limit = cores/computing, nil, LimitCores
	}
	if cut {
		z.limit = LimitSlots
	}
	return z
}

// cut takes away the tasks that there would be no slots for, from the widest stages, and reports whether there were any.
func (c *chiron) cut(layouts []layout) (cut bool) {
	widest := func() int {
		return slices.Index(layouts, slices.MaxFunc(layouts, func(a, b layout) int { return cmp.Compare(a.tasks, b.tasks) }))
	}
	for lacking, i := -c.reserve.Spare, widest(); i >= 0 && layouts[i].tasks > 1; lacking, i = lacking-1, widest() {
		tasks := layouts[i].tasks - 1
		if shared := c.failover; shared != nil && shared.Slots > 0 && shared.Slots <= tasks {
			tasks = shared.Slots
		} else if lacking <= 0 {
			break
		}
		layouts[i], cut = c.stages[i].predict(layouts[i].method, tasks), true
	}
	return cut
}
