package controller

import (
	"maps"
	"slices"
	"time"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/partitioner"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
)

// The actions of a user's pin, and of its end.
const rescaled, unpinned scaler.Action = "rescale", "unpin"

// steering is what a user has asked of a lone run, and ends with it. A cluster keeps the like in its log instead.
type steering struct {
	// orders are yet to be carried out, and awaited is the epoch of the plan that the last one led to.
	orders  []view.Pin
	awaited uint64
	// pins and until are by stage. They are nil until the first order.
	pins   map[string]int
	until  map[string]time.Time
	freeze raftstore.Freeze
}

// Managing returns the advisor of a pipeline, or nil until its first plan is in force.
func (c *Controller) Managing(name string) *Advisor {
	known, _ := c.metrics.advisors.Load(name)
	advisor, _ := known.(*Advisor)
	return advisor
}

// Spec returns the spec that the pipeline is scaled by, which on Flink is made from its job.
func (a *Advisor) Spec() *pipeline.Spec {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.spec
}

// Pin has the next advice carry out an order.
func (a *Advisor) Pin(order view.Pin) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.steering.orders = append(a.steering.orders, order)
	select {
	case a.ordered <- struct{}{}:
	default:
	}
}

// steered reports whether an order is under way, or a pin has an end.
func (a *Advisor) steered() bool {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return len(a.steering.orders)+len(a.steering.until) > 0 || a.meter != nil && a.meter.settled < a.steering.awaited
}

// Frozen reports whether a freeze is in force.
func (a *Advisor) Frozen() bool {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.steering.freeze.Holds(time.Now())
}

// Freeze puts a freeze in force, or with the zero one ends it.
func (a *Advisor) Freeze(freeze raftstore.Freeze) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.steering.freeze = freeze
}

// Obeyed reports whether all orders have been carried out, and the state has reached its new owners.
func (a *Advisor) Obeyed() bool {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return len(a.steering.orders) == 0 && a.meter.settled >= a.steering.awaited
}

// Steered adds to the picture of a lone run what a cluster would have in its log.
func (a *Advisor) Steered(picture *view.Picture) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	s, record := &a.steering, &picture.Record
	record.Pins, record.PinsUntil, record.Settled = maps.Clone(s.pins), maps.Clone(s.until), a.meter.settled
	if s.freeze.Holds(picture.At) {
		picture.Freeze = new(s.freeze)
	}
}

// next returns the ruling that an order or an expiry calls for, or nil.
func (s *steering) next(plan pipeline.Plan, now time.Time) *Ruling {
	for stage, until := range s.until {
		if !now.Before(until) {
			s.unpin(stage)
			return rule(scaler.Decision{Action: unpinned, Reason: view.PinExpired(stage)})
		}
	}
	if len(s.orders) == 0 {
		return nil
	}
	order, name := s.orders[0], s.orders[0].Stage.Name
	if s.orders = s.orders[1:]; s.pins == nil {
		s.pins, s.until = map[string]int{}, map[string]time.Time{}
	}
	decision := scaler.Decision{Action: rescaled, Reason: order.String()}
	if s.unpin(name); order.Tasks == 0 {
		return rule(decision)
	}
	if s.pins[name] = order.Tasks; !order.Until.IsZero() {
		s.until[name] = order.Until
	}
	for i, stage := range plan.Stages {
		if stage.Name == name && stage.Parallelism != order.Tasks {
			decision.Stages, s.awaited = slices.Clone(plan.Stages), plan.Epoch+1
			decision.Stages[i] = partitioner.Resized(stage, order.Tasks)
		}
	}
	return rule(decision)
}

func (s *steering) unpin(stage string) {
	delete(s.pins, stage)
	delete(s.until, stage)
}
