package scaler

import (
	"math"
	"slices"

	"github.com/tsalps/tsalps/pipeline"
)

const (
	// A task's load may reach a ceiling between these, and is sized for at least margin below it.
	lowestCeiling, highestCeiling = 0.5, 0.99
	margin                        = 0.01
	// tailWait is the 99th percentile of an exponential wait, in units of its mean.
	tailWait = 4.6
	// An input that asks less than idleShare of what another does is idle.
	idleShare = 0.001
	// blindGrowth multiplies the throughput of a saturated stage whose demand cannot be seen, and blindMargin is its margin.
	blindGrowth, blindMargin = 4, 0.2
)

// stage is all that ALPS knows of one stage.
type stage struct {
	*pipeline.Stage
	engine          *engine
	methods         []method
	inputs, outputs []*edge
	writes          bool
	// feeders are the sources that it gets records from.
	feeders []*demand
	// period is the seconds between two bursts of its output, or 0 if that flows evenly.
	period float64
	// parts is how many equal ones its work has, if it is a broadcast.
	parts int
	// bounds are those of the spec unless the stage is pinned, and spare is how many more tasks there are slots for.
	bounds pipeline.Bounds
	spare  int
	// tuned, unless 0, is the most tasks that trials have shown it to need.
	tuned int
	// slotGroup names the stages that it shares slots with, if any. mostTasks, unless 0, is all that the engine has slots for.
	slotGroup string
	mostTasks int

	// source is nil unless the stage starts with one.
	source    *demand
	cost      costModel
	activity  activity
	processor processor
	keys      keyModel
	strain    strain
	sink      sinkModel
	pace      pace
	trial     trial
	check     check
	notice    notice
	// usual is the seconds of a record of late, once the tasks are warm.
	usual average
	// asked is the last move returned, and sizedFor what the stage knew when it last changed.
	asked    move
	sizedFor struct{ arrivals, cost float64 }

	plan pipeline.StagePlan
	// table is the tableShare of plan.
	table float64

	// The rest is worked out again for each observation.
	current layout
	// sizes bounds the number of tasks worth having, and limit says why there should be no more.
	sizes pipeline.Bounds
	limit Limit
	// sharers holds the places of the stages in its slots, its own too. Only the planner sets it.
	sharers []int
	// floor is the fewest tasks that the user's schedule allows.
	floor int
	// useful is what the largest of sizes would be if there were slots enough and no tuning, and usefulLimit says why.
	useful      int
	usefulLimit Limit
	// capacity is the most input a second that the stage could be made to take,
	// and room the same if the stages after it must keep up too.
	capacity, room float64
	// outlet is the most input a second that is worth taking for the sinks that have been full, here or further on.
	outlet float64
	// pressed says that this stage, or one after it, is holding its input back.
	pressed bool
	// flow is the rate at which it must be able to take input, for each record a second that arrives at the pipeline.
	// mean is the rate at which it gets it, over bursts and the rests between.
	flow, mean float64
	// rate is the input a second to size for. If open is set, the real demand may be any amount more.
	rate float64
	open bool
	// demanded is what rate would be if nothing limited it.
	demanded float64
	// stored says that all of its input is there from the start.
	stored bool
	// origin is the source that asks the most of it.
	origin *stage
}

func newStage(specified *pipeline.Stage, goals pipeline.Goals, engine *engine) *stage {
	s := &stage{Stage: specified, engine: engine, methods: methodsOf(specified), strain: strain{factor: 1}, pace: pace{caution: 1}}
	s.bounds, s.spare, s.origin = specified.Parallelism, specified.Parallelism.Max, s
	s.writes = s.sinkName() != ""
	if aggregate, ok := specified.Steps[0].Operation.(*pipeline.Aggregate); ok {
		s.period = max(aggregate.Window.Slide, aggregate.Emit).Seconds()
	}
	if broadcast, ok := specified.Steps[0].Operation.(*pipeline.Broadcast); ok {
		s.parts = broadcast.Parts
	}
	if len(specified.From) == 0 {
		s.source = newDemand(specified.Steps[0].Endless, goals, engine)
		s.feeders = []*demand{s.source}
	}
	return s
}

func (s *stage) connect(from *stage) {
	link := &edge{from: from, to: s}
	s.inputs, from.outputs = append(s.inputs, link), append(from.outputs, link)
	s.origin = from.origin
	for _, source := range from.feeders {
		if !slices.Contains(s.feeders, source) {
			s.feeders = append(s.feeders, source)
		}
	}
}

// atSources adds up a measure over the sources that the stage gets records from.
func (s *stage) atSources(measure func(*demand) float64) (sum float64) {
	for _, source := range s.feeders {
		sum += measure(source)
	}
	return sum
}

// adopt takes the plan that has come into force, whoever asked for it.
func (s *stage) adopt(plan pipeline.StagePlan) {
	before, asked := s.plan, s.asked
	s.plan, s.asked = plan, move{}
	if sameLayout(plan, before) {
		return
	}
	if plan.Partitioning != before.Partitioning {
		s.strain = strain{factor: 1}
	}
	if before.Parallelism > 0 {
		s.trial.changed(before.Parallelism, plan.Parallelism, s.activity.latest, asked)
		s.pace.changed(s.engine.now, before.Parallelism, plan.Parallelism)
		s.check.begin(s, asked)
		s.sizedFor.arrivals, s.sizedFor.cost = s.atSources((*demand).arrivals), s.cost.predict()
		s.cost.resize(before.Parallelism, plan.Parallelism, s.bent(before.Parallelism, plan.Parallelism))
		s.pressed = s.origin.pressed
	}
	s.activity.restart(plan.Parallelism)
	s.table = s.tableShare(plan)
}

func sameLayout(a, b pipeline.StagePlan) bool {
	return a.Parallelism == b.Parallelism && a.Partitioning == b.Partitioning && slices.Equal(a.Owners, b.Owners)
}

// observe must be called on the stages in order. lagging says that records wait at some source.
func (s *stage) observe(observed *pipeline.StageObservation, seconds float64, lagging, recovering bool) {
	a := &s.activity
	a.observe(observed.Tasks, seconds, s.cost.seconds.value())
	s.slotGroup, s.mostTasks, s.keys.ranges = observed.SlotGroup, max(observed.MostTasks, 0), max(observed.KeyGroups, 0)
	if kept := fading(seconds, s.engine.memory()); s.engine.warming() {
		a.cold = a.readings
		s.cost.observeCold(a.latest, kept)
	} else {
		if recovering {
			a.cold = -pointsASize // The sizes of a catch-up are too far from the usual ones to tell the bend.
		}
		s.usual.add(a.latest.busy, a.latest.records, fading(seconds, usualCostMemory))
		s.cost.observe(a.latest, kept, s.plan.Parallelism, a.readings-a.cold)
	}
	s.processor.observe(observed.Probe, seconds)
	for i, input := range s.inputs {
		input.observe(observed.Received[i], seconds)
	}
	keysChanged := s.keys.observe(observed.Keys, lagging && a.saturated())
	if s.Partitioning != pipeline.None && observed.Keys == nil && a.age >= steadyMemory {
		s.inferKeys()
		keysChanged = true
	}
	if keysChanged {
		s.table = s.tableShare(s.plan)
	}
	s.current = s.measure(s.plan, s.table)
	s.strain.observe(s, seconds, lagging)
	s.trial.observe(a.latest, seconds)
	s.check.observe(s)
}

// inferKeys goes by the tasks, on an engine that shows no keys. Splitting hides the heat, so nothing ever shows that it may end.
func (s *stage) inferKeys() {
	if s.plan.Partitioning == pipeline.TSA {
		s.methods = []method{split}
	} else {
		s.keys.infer(s.activity.skew(), s.plan.Parallelism)
	}
}

// findRoom works out how much the stage could take. It needs that of the stages after it.
func (s *stage) findRoom(recovering bool) {
	pressedAfter := slices.ContainsFunc(s.outputs, func(output *edge) bool { return output.to.pressed })
	// The first reading after a change takes in the change itself, and may show tasks that had not started.
	s.pressed = pressedAfter || s.activity.saturated() || s.activity.isBlocked() || s.pressed && s.activity.readings == 1
	sinkIsFull := s.writes && s.activity.isBlocked() && !pressedAfter
	s.findSizes(sinkIsFull, recovering)
	s.sink.observe(sinkIsFull, s.activity.throughput.value(), s.engine)
	s.room, s.outlet = min(s.capacity, s.sink.most()), s.sink.most()
	for _, output := range s.outputs {
		if fanOut := output.fanOut.value(); fanOut > 0 {
			s.room, s.outlet = min(s.room, output.to.room/fanOut), min(s.outlet, output.to.outlet/fanOut)
		}
	}
}

// findRate works out how much the stage should take, given the arrivals at all
// of so many sources. It needs that of the stages before it.
func (s *stage) findRate(arrivals float64, sources int) {
	s.rate, s.flow, s.open, s.stored = 0, 0, false, true
	if s.source != nil {
		s.rate, s.open, s.stored = s.source.rate(s.pressed), s.source.kind != live, s.source.kind == stored
		if s.flow = 1 / float64(sources); arrivals > 0 {
			s.flow = s.source.arrivals() / arrivals
		}
	}
	s.demanded, s.mean = s.rate, s.flow
	largest, mostDemanded := -1.0, 0.0
	for _, input := range s.inputs {
		mostDemanded = max(mostDemanded, input.from.demanded)
	}
	for _, input := range s.inputs {
		from, fanOut := input.from, input.fanOut.value()
		s.demanded, s.flow = s.demanded+from.demanded*fanOut, s.flow+from.flow*fanOut*input.burstiness()
		s.mean += from.mean * fanOut
		if s.rate += from.rate * fanOut * input.haste(); from.rate*fanOut > largest {
			largest, s.origin = from.rate*fanOut, from.origin
		}
		s.stored = s.stored && from.stored
		// A file that has been read, or a source that has yet to send, says nothing of the inputs that are at work.
		s.open = s.open || (from.open || !input.fanOut.known()) && from.demanded >= idleShare*mostDemanded
	}
	if throughput := s.activity.throughput.value(); s.open && s.activity.saturated() {
		s.rate = max(s.rate, blindGrowth*throughput)
	} else if s.open {
		s.rate = max(s.rate, throughput)
	}
	// How many rows a window has is not known until all have come.
	if slices.ContainsFunc(s.inputs, (*edge).floods) {
		s.rate, s.open = max(s.rate, blindGrowth*s.activity.latest.records/s.engine.interval), true
	}
	s.demanded, s.rate = max(s.demanded, s.rate), min(s.rate, s.room)
}

// work returns the number of tasks that a rate would keep busy all the time.
// It errs low by more than rounding can, so that a round load gets the same size on every processor.
func (s *stage) work(rate float64) float64 {
	const rounding = 1e-9
	return max((rate*s.cost.predict()+s.activity.upkeep.value())*(1-rounding), math.SmallestNonzeroFloat32)
}

// load returns the share of its time that the hottest task of a layout needs for the stage's rate.
func (s *stage) load(l layout) float64 { return s.work(s.rate) * l.share }

// ceiling returns the highest load at which the wait in a task's queue takes no more than half of the latency goal.
// With random arrivals, the mean wait is load/(1-load) times half the time of a record.
func (s *stage) ceiling() float64 {
	cost := s.cost.predict()
	odds := max(s.engine.goal/2-cost, 0) / (tailWait * cost / 2)
	return min(max(odds/(1+odds), lowestCeiling), highestCeiling)
}

// target returns the load that a new size is to give the hottest task.
func (s *stage) target() float64 {
	if s.open {
		return s.ceiling() - blindMargin
	}
	return s.ceiling() * (1 - margin - s.origin.source.headroom())
}
