package simulator

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/trace"
	"github.com/tsalps/tsalps/scaler"
)

const (
	// restartInterval is how often an engine that restarts has new metrics.
	restartInterval = 5 * time.Second
	// calmInterval is the longest time between two observations.
	calmInterval = 30 * time.Second
	// alertIntervals is how many of the shortest intervals follow an event, before they start to grow.
	alertIntervals = 2
)

// Trial is one policy on one load.
type Trial struct {
	World World
	// Load is in records a second, and has a Step and no gaps.
	Load   trace.Series
	Policy controller.Policy
	// First is the plan to start on. The default is a cold start.
	First []pipeline.StagePlan
	// Period is how often the policy is asked while anything happens. The default is as often as
	// the engine has news. While nothing does, each interval is as long as the calm before it.
	Period time.Duration
	// Failures holds times from the start, in order. A worker dies at the worst moment after each: just before a checkpoint counts.
	Failures []time.Duration
	// Respond, if set, gives the truth anew at each step of the load and each change of plan.
	Respond func(plan pipeline.Plan, rate float64) World
	// Context, if set, ends the trial early, with a result that means nothing.
	Context context.Context
	// OnStep and OnDecision, if set, are told of each step of the load once it is over, and of each decision.
	OnStep     func(Step)
	OnDecision func(time.Time, scaler.Decision)
}

// Step is what happened during one step of the load.
type Step struct {
	// Tasks is the mean number that were paid for.
	Tasks float64
	// Latency is the longest that a record took or has waited so far.
	Latency time.Duration
}

// Result is how a policy did.
type Result struct {
	TaskSeconds float64
	// Records counts all that arrived. Those that still wait at the end are Late if they are past the goal by then.
	Records, Late float64
	P99           time.Duration
	Rescales      int
	// Checkpoints counts those that were taken, CheckpointWork is the processor time of all, and CheckpointBytes their size.
	Checkpoints     int
	CheckpointWork  time.Duration
	CheckpointBytes float64
	Recoveries      []Recovery
}

// OnTime returns the share of the records that met the latency goal.
func (r Result) OnTime() float64 { return 1 - r.Late/max(r.Records, 1) }

// Run plays the trial. The same trial always has the same result.
func (t Trial) Run() Result {
	p := player{Trial: t, plan: pipeline.Plan{Epoch: 1, Stages: t.First}, period: cmp.Or(t.Period, controller.Interval).Seconds()}
	if p.plan.Settings = t.World.Spec.Settings; t.First == nil {
		p.plan.Stages = scaler.FirstStages(t.World.Spec, max(t.World.Cores, 1))
	}
	if t.World.Restart != (pipeline.Restart{}) {
		p.period = cmp.Or(t.Period, min(restartInterval, t.World.Restart.Pause/4+controller.Interval)).Seconds()
	}
	p.engine, p.due = NewEngine(t.World, p.plan, t.Load.Start), p.period
	for i, rate := range t.Load.Values {
		if t.Context != nil && t.Context.Err() != nil {
			break
		}
		p.play(float64(i+1)*t.Load.Step.Seconds(), rate)
	}
	queue := &p.engine.queue
	queue.abandon(p.engine.now)
	return Result{
		TaskSeconds: p.engine.taskSeconds, Records: queue.served, Late: queue.late,
		P99: queue.latencies.Quantile(0.99), Rescales: p.rescales,
		Checkpoints: p.engine.saver.count, CheckpointWork: duration(p.engine.saver.work), CheckpointBytes: p.engine.saver.bytes,
		Recoveries: p.engine.Recoveries(),
	}
}

// player is a trial under way. Its times are in seconds.
type player struct {
	Trial
	engine *Engine
	plan   pipeline.Plan
	period float64
	// due is when the policy is next asked, and stirred when the load, the keys or the plan last changed.
	due, stirred float64
	// rate is that of the present step.
	rate     float64
	rescales int
	// down says that the policy has yet to see the attempt after a failure.
	down bool
}

// Recoverer is a policy that has a part in recoveries, as ALPS has.
type Recoverer interface {
	Recover(plan pipeline.Plan, since time.Duration) []pipeline.StagePlan
	Lapse(since time.Duration)
	Resume(since time.Duration)
}

// play goes to the end of one step of the load.
func (p *player) play(end, rate float64) {
	e := p.engine
	paid, start := e.taskSeconds, e.now
	p.rate = rate
	p.respond()
	for p.stirred, e.queue.worst = start, 0; p.due <= end; {
		if p.advance(p.due); e.Down() || p.down && e.now-e.report.at < p.period/2 {
			p.due, p.stirred = e.now+p.period, e.now
			continue
		}
		// A backlog that grows towards the goal is no calm, for a policy that goes by the backlog.
		if e.report.fresh == freshSamples || e.failure.open || rate > e.capacity && e.queue.age(e.now) < e.queue.goal {
			p.stirred = e.now
		}
		p.ask()
		next := e.now + min(max(e.now-p.stirred-alertIntervals*p.period, p.period), max(calmInterval.Seconds(), p.period))
		// A real event falls anywhere in an interval, so here it falls in the middle of a short one.
		if event := min(end, e.nextChange(), p.failureAt()); next > event-p.period/2 {
			next = max(event-p.period/2, e.now+p.period)
		}
		// Flink's metrics come at a fixed pace.
		if p.due = next; p.World.Flink != nil {
			p.due = e.now + p.period
		}
	}
	p.advance(end)
	if p.OnStep != nil {
		p.OnStep(Step{Tasks: (e.taskSeconds - paid) / (end - start), Latency: duration(max(e.queue.worst, e.queue.age(end)))})
	}
}

// failureAt returns the time from which the next failure waits for its moment.
func (p *player) failureAt() float64 {
	if len(p.Failures) == 0 || p.World.Checkpoints == nil || p.engine.failure.open {
		return math.Inf(1)
	}
	return p.Failures[0].Seconds()
}

// advance goes on until a time, and has the engine fail on the way if that is due.
func (p *player) advance(until float64) {
	e := p.engine
	if from := p.failureAt(); from < until {
		e.Advance(from-e.now, p.rate)
		// The first step may only reach the cut.
		for range 2 {
			e.Advance(min(e.UntilWorst(), until-e.now), p.rate)
		}
		if e.now < until-instant {
			p.fail()
		}
	}
	e.Advance(until-e.now, p.rate)
}

func (p *player) fail() {
	if policy, recovers := p.Policy.(Recoverer); recovers && p.World.Flink == nil {
		policy.Lapse(duration(p.engine.now - p.engine.report.at))
		p.plan.Stages = policy.Recover(p.plan, 0)
		p.plan.Epoch++
	}
	p.Failures, p.down = p.Failures[1:], true
	p.respond()
	p.engine.Fail(p.plan)
}

func (p *player) respond() {
	if p.Respond != nil {
		p.engine.Become(p.Respond(p.plan, p.rate))
	}
}

func (p *player) ask() {
	if policy, recovers := p.Policy.(Recoverer); recovers && p.down {
		policy.Resume(p.engine.SinceFailure())
	}
	p.down = false
	before := p.engine.report.Epoch
	observation := p.engine.Observe()
	if observation.Epoch != before {
		p.stirred = p.engine.now
	}
	decision := p.Policy.Decide(p.plan, observation)
	if len(decision.Stages) > 0 {
		p.plan, p.stirred = decision.Next(p.plan), p.engine.now
		p.respond()
		p.engine.Apply(p.plan)
	}
	if decision.Resizes() {
		p.rescales++
	}
	if decision.Action != scaler.Keep && p.OnDecision != nil {
		p.OnDecision(observation.At, decision)
	}
}
