package scaler

import (
	"math"

	"github.com/tsalps/tsalps/pipeline"
)

const (
	// sizeStep is the least factor between the capacities of two candidates.
	sizeStep = 1.04
	// rareRisk is the share of the records that no size is ever chosen for.
	rareRisk = 1e-4
	// floorSteps is how many steps before a floor a stage stops shrinking below it.
	floorSteps = 12
	// freeRoom is how many times its load a stage is sized for where that takes no slot.
	freeRoom = 2
)

// size is one way to run the whole pipeline.
type size struct {
	// layouts has one for each stage. It is nil for the present size.
	layouts []layout
	slots   float64
	// capacity is the arrivals a second that it can take.
	capacity float64
}

func presentSize(stages []*stage) size {
	return sizeOf(stages, func(i int) layout { return stages[i].current })
}

func sizeOf(stages []*stage, layoutOf func(stage int) layout) size {
	z := size{capacity: math.Inf(1), slots: inSlots(stages, func(i int) float64 { return float64(layoutOf(i).tasks) })}
	for i, s := range stages {
		if s.cost.known() && s.flow > 0 {
			takes := max(s.ceiling()/layoutOf(i).share-s.activity.upkeep.value(), 0) / s.cost.predict()
			z.capacity = min(z.capacity, min(takes, s.capacity)/s.flow)
		}
	}
	return z
}

// inSlots adds up a measure of the stages. Of those that share slots, only the largest counts.
func inSlots(stages []*stage, measure func(stage int) float64) (sum float64) {
	for i, s := range stages {
		if s.sharers[0] == i {
			sum += largestOf(s.sharers, measure)
		}
	}
	return sum
}

func largestOf(places []int, measure func(stage int) float64) (largest float64) {
	for _, place := range places {
		largest = max(largest, measure(place))
	}
	return largest
}

// findSharers tells each stage which share its slots.
func findSharers(stages []*stage) {
	for i, s := range stages {
		s.sharers = s.sharers[:0]
		for j, other := range stages {
			if j == i || s.slotGroup != "" && other.slotGroup == s.slotGroup {
				s.sharers = append(s.sharers, j)
			}
		}
	}
}

// workOf returns the seconds of a slot that one arrival takes.
func workOf(stages []*stage) float64 {
	return inSlots(stages, func(i int) float64 { return stages[i].flow * stages[i].cost.predict() })
}

// layoutsFor returns the cheapest layouts within bounds that take so many arrivals a second.
// A stage whose slots are paid for anyway gets room to spare, so that it is never the cause of a restart.
func layoutsFor(stages []*stage, arrivals float64, bounds []pipeline.Bounds) []layout {
	layouts := make([]layout, len(stages))
	for i, s := range stages {
		if layouts[i] = s.current; s.cost.known() {
			layouts[i] = s.cheapest(s.ceiling()/s.work(arrivals*s.flow), bounds[i])
		}
	}
	for i, s := range stages {
		tasks, paid := layouts[i].tasks, int(largestOf(s.sharers, func(j int) float64 { return float64(layouts[j].tasks) }))
		if paid > tasks && s.cost.known() {
			free := pipeline.Bounds{Min: tasks, Max: max(min(paid, bounds[i].Max), tasks)}
			layouts[i] = s.cheapest(s.ceiling()/s.work(freeRoom*arrivals*s.flow), free)
		}
	}
	return layouts
}

// candidateSizes returns the cheapest sizes for the loads that a schedule may meet, the smallest first.
// If keep is set, no stage is smaller in any of them than it is now.
func candidateSizes(stages []*stage, keep bool, plan *schedule) []size {
	least, most := loadRange(plan.ahead)
	// Room for as much again halves the time that a restart makes records late.
	surprise := math.Ln2
	for surprise < min(plan.widest, leastSurprise+riskBins*riskWidth) && plan.risk.above(surprise) > rareRisk {
		surprise += riskWidth
	}
	most = max(most, plan.need, plan.peak)*max(math.Exp(surprise), plan.headroom*notableChange) + plan.backlog/plan.step
	if plan.cheap {
		most = max(most, min(presentSize(stages).capacity, most)*notableChange)
	}
	bounds, room := make([]pipeline.Bounds, len(stages)), math.Inf(1)
	for i, s := range stages {
		if bounds[i] = s.plannedSizes(keep, plan.step); s.flow > 0 {
			room = min(room, s.capacity*s.ceiling()/s.flow)
		}
	}
	var sizes []size
	for wanted := min(least, room); ; {
		layouts := layoutsFor(stages, wanted, bounds)
		next := sizeOf(stages, func(i int) layout { return layouts[i] })
		next.layouts = layouts
		if sizes = append(sizes, next); next.capacity >= most || wanted >= room || !(next.capacity*sizeStep >= wanted) {
			return sizes
		}
		wanted = min(max(next.capacity, wanted)*sizeStep, room)
	}
}

// plannedSizes returns those that the stage may have after a restart now. It keeps
// its tasks while its input is unknown, and for a floor that is near.
func (s *stage) plannedSizes(keep bool, step float64) pipeline.Bounds {
	e := s.engine
	kept := s.Floor(e.at, e.ahead(floorSteps*step))
	if keep || s.open {
		kept = s.current.tasks
	}
	return pipeline.Bounds{Min: s.sizes.Clamp(min(kept, s.current.tasks)), Max: s.sizes.Max}
}
