package scaler

import (
	"math"
	"slices"

	"github.com/tsalps/tsalps/pipeline"
)

const (
	// A task's load may reach a ceiling between these, and is sized for margin below it.
	lowestCeiling, highestCeiling = 0.7, 0.9
	margin                        = 0.1
	// tailWait is the 99th percentile of an exponential wait, in units of its mean.
	tailWait = 4.6
	// blindGrowth multiplies the throughput of a saturated stage whose demand cannot be seen.
	blindGrowth = 4
)

// stage is all that ALPS knows of one stage.
type stage struct {
	*pipeline.Stage
	methods         []method
	inputs, outputs []*edge
	// goal is the latency goal in seconds.
	goal   float64
	writes bool
	// bounds are those of the spec unless the stage is pinned, and spare is how many more tasks there are slots for.
	bounds pipeline.Bounds
	spare  int

	// source is nil unless the stage starts with one.
	source   *demand
	cost     costModel
	activity activity
	keys     keyModel
	pace     pace
	trial    trial
	notice   notice
	// sizedFor is what the stage knew when it last moved.
	sizedFor struct{ arrivals, cost float64 }

	// The rest is worked out again for each observation.
	plan    pipeline.StagePlan
	current layout
	done    work
	// sizes bounds the number of tasks worth having, and limit says why there should be no more.
	sizes pipeline.Bounds
	limit Limit
	// useful is what the largest of sizes would be if there were slots enough.
	useful int
	// sharesCores says that evening out the tasks would gain nothing, and only copy state:
	// the cores are all in use, or the stage computes and holds nothing back.
	sharesCores bool
	// capacity is the most input a second that the stage could be made to take,
	// and room the same if the stages after it must keep up too.
	capacity, room float64
	// pressed says that this stage, or one after it, is holding its input back.
	pressed bool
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

func newStage(specified *pipeline.Stage, goals pipeline.Goals) *stage {
	s := &stage{Stage: specified, methods: methodsOf(specified), goal: goals.Latency.Seconds(), pace: newPace()}
	s.bounds, s.spare = specified.Parallelism, pipeline.MaxParallelism
	s.writes = slices.ContainsFunc(specified.Steps, func(step *pipeline.Step) bool {
		_, writes := step.Operation.(*pipeline.Write)
		return writes
	})
	if len(specified.From) == 0 {
		s.source = newDemand(specified.Steps[0].Endless, goals)
	}
	return s
}

// observe must be called on the stages in order.
func (s *stage) observe(plan pipeline.StagePlan, observed pipeline.StageObservation, seconds float64) {
	s.plan, s.done = plan, sumWork(observed.Tasks)
	s.cost.observe(s.done, seconds)
	s.activity.observe(observed.Tasks, s.done, seconds, s.cost.seconds.value())
	s.keys.observe(observed.Keys, seconds)
	s.trial.observe(s.done, seconds)
	for i, input := range s.inputs {
		input.observe(observed.Received[i], seconds)
	}
	if s.source != nil {
		s.source.observe(observed.Source, s.done.queued, seconds)
	}
	s.current = s.measure(plan)
}

// findRoom works out how much the stage could take. It needs that of the stages after it.
func (s *stage) findRoom(cpu *processor, now float64) {
	pressedAfter := slices.ContainsFunc(s.outputs, func(output *edge) bool { return output.to.pressed })
	s.pressed = pressedAfter || s.activity.saturated() || s.activity.isBlocked()
	s.findCapacity(cpu, now, s.writes && s.activity.isBlocked() && !pressedAfter)
	s.room = s.capacity
	for _, output := range s.outputs {
		if fanOut := output.fanOut.value(); fanOut > 0 {
			s.room = min(s.room, output.to.room/fanOut)
		}
	}
}

// findRate works out how much the stage should take. It needs that of the stages before it.
func (s *stage) findRate() {
	s.rate, s.open, s.stored, s.origin = 0, false, true, s
	if s.source != nil {
		s.rate, s.open, s.stored = s.source.rate(s.pressed), s.source.kind != live, s.source.kind == stored
	}
	s.demanded = s.rate
	largest := -1.0
	for _, input := range s.inputs {
		s.demanded += input.from.demanded * input.fanOut.value()
		flow := input.from.rate * input.fanOut.value()
		if s.rate += flow; flow > largest {
			largest, s.origin = flow, input.from.origin
		}
		s.stored = s.stored && input.from.stored
		s.open = s.open || input.from.open || !input.fanOut.known()
	}
	if throughput := s.activity.throughput.value(); s.open && s.activity.saturated() {
		s.rate = max(s.rate, blindGrowth*throughput)
	} else if s.open {
		s.rate = max(s.rate, throughput)
	}
	s.demanded, s.rate = max(s.demanded, s.rate), min(s.rate, s.room)
}

// work returns the number of tasks that rate would keep busy all the time.
// It errs low by more than rounding can, so that a round load gets the same size on every processor.
func (s *stage) work() float64 {
	const rounding = 1e-9
	return (s.rate*s.cost.predict() + s.activity.upkeep.value()) * (1 - rounding)
}

// ceiling returns the highest load at which a task's queue stays within the latency goal.
func (s *stage) ceiling() float64 {
	return min(max(1-tailWait*s.cost.predict()/s.goal, lowestCeiling), highestCeiling)
}

// wantedShare returns the largest share of the work that a task should be given.
func (s *stage) wantedShare() float64 {
	return (s.ceiling() - margin) / max(s.work(), math.SmallestNonzeroFloat32)
}

// wanted returns the size that the stage would take if that is more than there are slots for, and otherwise 0.
func (s *stage) wanted() int {
	if s.limit != LimitSlots || s.rate <= 0 {
		return 0
	}
	tasks := s.cheapest(s.wantedShare()*s.rate/s.demanded, pipeline.Bounds{Min: s.sizes.Max, Max: s.useful}).tasks
	if tasks == s.sizes.Max {
		return 0
	}
	return tasks
}

func (s *stage) numbers(m move) Sizing {
	return Sizing{
		Stage: s.Name, Rate: s.rate, SecondsARecord: s.cost.perRecord(), SecondsAByte: s.cost.perByte,
		Load: s.work() * s.current.share, Predicted: s.work() * m.layout.share,
		HotKey: s.keys.hottest, HotShare: s.keys.top(), Limit: m.limit, Wanted: s.wanted(),
	}
}
