package simulator

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"time"

	"github.com/tsalps/tsalps/pipeline"
)

const (
	// livePause is the seconds for which a live rescale holds records up, as `experiment outage` measures it.
	livePause = 0.01
	// fullLoad keeps the wait of a task that is just full finite.
	fullLoad = 0.98
)

// Engine is one pipeline at work in a World.
type Engine struct {
	world  World
	start  time.Time
	random *rand.Rand
	// now is the seconds since start.
	now    float64
	queue  queue
	stages []stage

	plan pipeline.Plan
	// next is the plan on its way. The old one stops at pauseAt, and next runs from resumeAt.
	next              *pipeline.Plan
	pauseAt, resumeAt float64
	// startedAt is when the plan in force began, and warmerAt when its tasks next get faster.
	startedAt, warmerAt float64
	// paid is the number of tasks that are running or have been asked for.
	paid        int
	taskSeconds float64

	// capacity is the arrivals a second that can be taken, and narrowest the stage that sets it.
	capacity  float64
	narrowest int
	// shiftAt and fireAt are when heat next moves and the window next closes, and rows is what is left of its rows.
	shiftAt, fireAt, rows float64
	stalled               float64

	// computing is the seconds of a core that one arrival takes.
	computing float64
	saver     saver
	failure   failure

	interval interval
	report   report
}

// stage is a Stage under the plan in force.
type stage struct {
	// flow is its records for each arrival, and seconds the time that one takes.
	flow, seconds float64
	// keys is nil unless the stage is keyed.
	keys *spread
	// shares holds each task's part of the records, and hottest the largest.
	shares  []float64
	hottest float64
	// known holds the shares of the layouts that have been in force since the keys last moved.
	known map[layout][]float64
}

// layout is a plan for a stage whose shares depend on no table of owners.
type layout struct {
	tasks int
	split bool
}

// NewEngine returns an engine that is running plan at the time start.
func NewEngine(world World, plan pipeline.Plan, start time.Time) *Engine {
	e := &Engine{start: start, plan: plan, paid: world.paidFor(plan), random: rand.New(rand.NewPCG(1, 2))}
	e.Become(world)
	e.saver.cutAt = e.checkpointInterval()
	return e
}

// Become changes the truth, for the same Spec.
func (e *Engine) Become(world World) {
	e.world, e.queue.goal = world, world.Spec.Goals.Latency.Seconds()
	e.stages, e.fireAt = make([]stage, len(world.Stages)), nextMultiple(e.now, world.Window.Every)
	for i, flow := range world.Flows() {
		e.stages[i].flow = flow
	}
	e.shift()
}

// Store adds records that are there at once, as in a file.
func (e *Engine) Store(records float64) {
	e.queue.add(run{start: e.now, rate: math.Inf(1), records: records})
}

// Backlog returns the number of records that wait and can be read.
func (e *Engine) Backlog() float64 { return e.queue.waiting + e.failure.replay }

// Apply starts a change of plan, in place of any that is under way. New tasks are paid for from now.
func (e *Engine) Apply(plan pipeline.Plan) {
	if e.next == nil && plan.Settings != e.plan.Settings && reflect.DeepEqual(plan.Stages, e.plan.Stages) {
		e.plan = plan
		e.scheduleCheckpoint()
		return
	}
	if e.next == nil {
		e.pauseAt = e.world.Flink.checkpointAt(e.now)
	}
	if tasks := e.world.paidFor(plan); tasks > e.paid {
		if e.paid = tasks; e.next == nil || e.now < e.pauseAt {
			e.pauseAt = e.world.Flink.checkpointAt(e.now + e.world.Restart.Startup.Seconds())
		} else {
			e.resumeAt = max(e.resumeAt, e.now+e.world.Restart.Startup.Seconds())
		}
	}
	e.next, e.resumeAt = &plan, max(e.resumeAt, max(e.pauseAt, e.now)+max(e.world.Restart.Pause.Seconds(), livePause))
}

// Advance lets so many seconds pass, in which records arrive at rate.
func (e *Engine) Advance(seconds, rate float64) {
	for end := e.now + seconds; e.now < end-instant; {
		e.flow(min(end, e.nextEvent()), rate)
		if e.next != nil && e.now >= e.resumeAt {
			e.plan, e.paid, e.next, e.startedAt, e.warmerAt = *e.next, e.world.paidFor(*e.next), nil, e.now, e.now
			e.resume()
		}
		e.checkpoint()
		if e.now >= e.warmerAt {
			e.arrange()
		}
		if e.now >= e.shiftAt {
			e.shift()
		}
		if e.now >= e.fireAt {
			e.rows, e.fireAt = e.rows+e.world.Window.Rows, nextMultiple(e.now, e.world.Window.Every)
		}
	}
}

// nextEvent returns when the engine next does anything by itself.
func (e *Engine) nextEvent() float64 { return min(e.nextChange(), e.nextCheckpointEvent()) }

// nextChange is nextEvent without the checkpoints.
func (e *Engine) nextChange() float64 {
	next := min(e.shiftAt, e.fireAt, e.warmerAt)
	switch {
	case e.paused():
		return min(next, e.resumeAt)
	case e.next != nil:
		next = min(next, e.pauseAt)
	}
	if e.rows > 0 {
		next = min(next, e.now+max(e.rows/e.windowCapacity(), instant))
	}
	return next
}

func (e *Engine) paused() bool { return e.next != nil && e.now >= e.pauseAt }

func (e *Engine) windowCapacity() float64 {
	stage := &e.stages[e.world.Window.Stage]
	return 1 / (stage.seconds * stage.hottest)
}

func (e *Engine) flow(until, rate float64) {
	seconds, readable := until-e.now, rate*(1-e.world.Source.Stalled)
	e.queue.add(run{start: e.now, rate: readable, records: readable * seconds})
	e.stalled += (rate - readable) * seconds
	e.interval.arrived += rate * seconds
	switch {
	case e.paused():
		e.interval.paused = true
	case e.now < e.saver.stalledUntil-instant:
	case e.rows > 0:
		rows := min(e.rows, seconds*e.windowCapacity())
		e.rows, e.interval.rows, e.interval.firing = e.rows-rows, e.interval.rows+rows, e.interval.firing+seconds
	default:
		offered := e.service(readable)
		replayed, replaying := e.failure.serve(seconds, offered.capacity)
		served, pressed := e.queue.serve(e.now+replaying, until, offered)
		served, pressed = served+replayed, pressed+replaying
		e.interval.served, e.interval.pressed = e.interval.served+served, e.interval.pressed+pressed
		e.saver.uncovered += served
		if e.failure.open && pressed < seconds-instant {
			e.caughtUp(e.now + pressed)
		}
	}
	e.taskSeconds, e.now = e.taskSeconds+float64(e.paid)*seconds, until
}

// service takes each stage's hottest task for a queue with random arrivals and a fixed time for each.
func (e *Engine) service(rate float64) service {
	offered := service{capacity: e.capacity, work: e.world.Delay.Seconds()}
	if e.now < e.saver.savingUntil-instant && e.world.Cores > 0 {
		offered.capacity = min(e.capacity, (float64(e.world.Cores)-savingCores)/e.computing)
	}
	for i := range e.stages {
		stage := &e.stages[i]
		load := min(rate*stage.flow*stage.seconds*stage.hottest, fullLoad)
		offered.work, offered.wait = offered.work+stage.seconds, offered.wait+stage.seconds*load/(2*(1-load))
	}
	return offered
}

// shift puts the heat where it now belongs.
func (e *Engine) shift() {
	e.shiftAt, e.report.fresh = math.Inf(1), freshSamples
	for i, specified := range e.world.Spec.Stages {
		e.stages[i].known = map[layout][]float64{}
		if keys := e.world.Stages[i].Keys; specified.Partitioning != pipeline.None {
			e.stages[i].keys, e.shiftAt = keys.spreadAt(e.now+instant), min(e.shiftAt, nextMultiple(e.now, keys.Shift))
		}
	}
	e.arrange()
}

// arrange works out what the plan in force can take.
func (e *Engine) arrange() {
	e.capacity, e.narrowest = orUnlimited(e.world.Source.Delivers), -1
	computing, busiest := 0.0, 0.0
	slowness, lasts := e.world.Flink.slowness(e.now - e.startedAt)
	e.warmerAt = e.now + lasts
	for i, plan := range e.plan.Stages {
		stage, truth := &e.stages[i], &e.world.Stages[i]
		stage.shares = e.sharesOf(i, plan)
		stage.seconds, stage.hottest = slowness*truth.Seconds(plan.Parallelism), slices.Max(stage.shares)
		if truth.Computes {
			stage.seconds /= 1 - e.world.Crowding
			computing += stage.seconds * stage.flow
		}
		takes := min(1/(stage.seconds*stage.hottest), orUnlimited(truth.Sink), orUnlimited(truth.Shared)) / stage.flow
		if takes < e.capacity {
			e.capacity, e.narrowest = takes, i
		}
	}
	e.computing = computing
	if takes := orUnlimited(float64(e.world.Cores)) / computing; takes < e.capacity {
		e.capacity = takes
		for i, stage := range e.stages {
			if load := stage.seconds * stage.flow * stage.hottest; e.world.Stages[i].Computes && load > busiest {
				busiest, e.narrowest = load, i
			}
		}
	}
}

// sharesOf remembers its answers, since a policy may come back to a size millions of times.
func (e *Engine) sharesOf(i int, plan pipeline.StagePlan) []float64 {
	stage, key := &e.stages[i], layout{plan.Parallelism, plan.Partitioning == pipeline.TSA}
	if len(plan.Owners) > 0 && !key.split && e.world.Flink == nil {
		return stage.keys.shares(plan)
	}
	shares, known := stage.known[key]
	switch {
	case known:
		return shares
	case stage.keys != nil:
		shares = stage.keys.shares(e.world.Flink.dealing(plan))
	case len(e.world.Spec.Stages[i].From) == 0:
		shares = dealtShares(plan.Parallelism, e.world.Source.Partitions)
	default:
		shares = dealtShares(plan.Parallelism, 0)
	}
	stage.known[key] = shares
	return shares
}

// nextMultiple returns the first multiple of period after now, or infinity if period is 0.
func nextMultiple(now float64, period time.Duration) float64 {
	if period == 0 {
		return math.Inf(1)
	}
	return (math.Floor((now+instant)/period.Seconds()) + 1) * period.Seconds()
}
