// Package scaler is ALPS, the policy that sizes and partitions a pipeline's stages.
//
// Each observation updates a model of every stage: what a record costs, how
// many records follow from it, and how they spread over keys. Demand at the
// sources is carried through those models, and each stage gets the cheapest
// layout whose hottest task can take its part. All stages change in one step.
//
// What a change costs sets the pace. Where it is live, the stages follow the
// load (follow.go). Where it is a restart, a planner looks hours ahead and
// spends on restarts only the lateness that the goal allows (planner.go).
//
// Between changes of size it keeps the recovery goal (chiron.go), with the model of package recovery.
//
// The package is pure: the same observations always give the same decisions.
package scaler

import (
	"math"
	"slices"

	"github.com/tsalps/tsalps/pipeline"
)

// repeatAfter is the seconds until a change that was not applied is asked for again.
const repeatAfter = 1.0

// ALPS decides for one pipeline. It is not safe for concurrent use.
type ALPS struct {
	stages []*stage
	// sources are the stages that start with one.
	sources []*stage
	engine  engine
	// history is that of the arrivals at all sources together.
	history history
	// uncounted is the arrivals since they were last added to it.
	uncounted average
	planner   planner
	chiron    chiron
	// tuning is nil until there has been one.
	tuning *Tuning

	// read is the engine's count of records read, which falls only if its counters are reset.
	read int64
	// withheld says why the last observation led to no decision, if it could not have.
	withheld withholding
	// asked is the last change returned, until the plan changes, and askedAt its time.
	asked   string
	askedAt float64
	moves   []move
	// askedSettings and settingsAskedAt are the same for settings.
	askedSettings   pipeline.Settings
	settingsAskedAt float64
	// settings are those of the plan in force.
	settings pipeline.Settings
}

// New returns a policy that has observed nothing.
func New(spec *pipeline.Spec) *ALPS {
	a := &ALPS{history: newHistory(HistoryStep), moves: make([]move, len(spec.Stages))}
	a.engine.goal, a.engine.forecasts = spec.Goals.Latency.Seconds(), true
	a.planner = planner{engine: &a.engine, rollback: rollback{engine: &a.engine}}
	a.planner.lookahead = lookahead{engine: &a.engine, history: &a.history, budget: &a.planner.budget, risk: newRisk()}
	for _, specified := range spec.Stages {
		s := newStage(specified, spec.Goals, &a.engine)
		for _, from := range specified.From {
			s.connect(a.stages[slices.Index(spec.Stages, from)])
		}
		if a.stages = append(a.stages, s); s.source != nil {
			a.sources = append(a.sources, s)
		}
	}
	a.planner.stages = a.stages
	a.chiron = chiron{engine: &a.engine, spec: spec, stages: a.stages, reserve: Reserve{Spare: math.MaxInt32}}
	return a
}

// WithoutForecasts has a take the load to stay as it is, which shows what forecasts are worth.
func (a *ALPS) WithoutForecasts() *ALPS {
	a.engine.forecasts = false
	return a
}

// Confine holds from the next observation on. A stage that pins names keeps the size
// that the plan gives it, and no other grows by more than the spare slots.
func (a *ALPS) Confine(plan pipeline.Plan, pins map[string]int, spare int) {
	for i, s := range a.stages {
		s.bounds, s.spare = s.Parallelism, max(spare, 0)
		if _, pinned := pins[s.Name]; pinned {
			s.bounds = pipeline.Bounds{Min: plan.Stages[i].Parallelism, Max: plan.Stages[i].Parallelism}
		}
	}
}

// Decide takes the next observation and the latest plan, which the engine may still be
// on its way to. Any stages that it returns fit the spec. They need not be applied.
func (a *ALPS) Decide(plan pipeline.Plan, observation *pipeline.Observation) Decision {
	before := a.withheld
	a.withheld, a.read = a.withhold(plan, observation), observation.Records.Read
	if a.chiron.observe(plan, observation, a.withheld.state); a.withheld.state == Blind && (a.Recovering() || a.chiron.unreported) {
		return Decision{} // That the counters go back with a recovery is no news.
	}
	if a.withheld.state == Changing || a.withheld.state == "" {
		a.observeDemand(observation, before.state == Blind || before.state == Troubled)
	}
	switch a.withheld.state {
	case "":
	case Changing, before.state:
		return Decision{}
	default:
		return Decision{Action: Hold, Reason: a.withheld.reason()}
	}
	a.observeWork(plan, observation)
	load := a.assess()
	a.reviewRecovery(load)
	if decision := a.resize(load); decision.Action != Keep {
		return decision
	}
	return a.resettle(plan)
}

// resize returns the decision about the stages.
func (a *ALPS) resize(load load) Decision {
	// The tasks that a recovery started with stay until it has caught up.
	load.recovering, load.behind = a.Recovering(), load.behind || a.Recovering()
	if a.asked != "" && a.engine.now-a.askedAt < repeatAfter {
		return Decision{}
	}
	// What the planner has asked for stands until it has thought again.
	if !a.plans() || a.planner.decide(load, a.moves) {
		a.asked = ""
	}
	if !a.plans() {
		for i, s := range a.stages {
			a.moves[i] = s.follow(load.behind)
		}
	}
	return a.conclude()
}

// plans reports whether changes are dear enough, and the load is known well enough, to plan them.
func (a *ALPS) plans() bool {
	return a.engine.restarts() && !slices.ContainsFunc(a.sources, func(s *stage) bool { return s.source.kind != live })
}

// observeDemand takes the sources' side of an observation. After a gap their counts may hold all that came meanwhile.
func (a *ALPS) observeDemand(observation *pipeline.Observation, afterGap bool) {
	a.engine.observe(observation, a.withheld.state == Changing)
	seconds, total := observation.Interval.Seconds(), load{}
	arrived, anyLive, unsure := 0.0, false, false
	for i, s := range a.stages {
		if s.source == nil {
			continue
		}
		arrived += s.source.observe(&observation.Stages[i], seconds, afterGap)
		total.add(s)
		anyLive, unsure = anyLive || s.source.kind == live, unsure || s.source.unsure
	}
	if !anyLive || afterGap {
		a.uncounted = average{}
		return
	}
	late := unsure || a.uncounted.known()
	if a.uncounted.add(arrived, seconds, 1); !unsure {
		if a.history.observe(observation.At, a.uncounted); a.plans() {
			a.planner.lookahead.observe(total.arrivals, a.uncounted)
		}
		a.uncounted = average{}
	}
	if late {
		arrived = total.arrivals * seconds
	}
	if a.plans() {
		a.planner.observe(total, arrived, seconds)
	}
}

func (a *ALPS) observeWork(plan pipeline.Plan, observation *pipeline.Observation) {
	if plan.Settings != a.settings && a.engine.known && plan.Epoch == a.engine.epoch+1 && a.runs(plan) {
		a.engine.epoch = plan.Epoch // Nothing has moved or restarted.
	}
	a.settings = plan.Settings
	if replanned := a.engine.follow(plan, observation); replanned {
		a.asked = ""
		for i, s := range a.stages {
			s.adopt(plan.Stages[i])
		}
	}
	lagging := slices.ContainsFunc(a.sources, func(s *stage) bool { return s.source.lagging() })
	for i, s := range a.stages {
		s.observe(&observation.Stages[i], observation.Interval.Seconds(), lagging, a.Recovering())
	}
}

// runs reports whether the stages already run as plan has them.
func (a *ALPS) runs(plan pipeline.Plan) bool {
	return slices.EqualFunc(a.stages, plan.Stages, func(s *stage, next pipeline.StagePlan) bool { return sameLayout(s.plan, next) })
}

// load is the demand at all sources together.
type load struct {
	// read is the records a second that are being taken.
	arrivals, read, backlog float64
	// behind says that some source has a backlog that calls for more than it has, or that grows.
	behind bool
	// growing says that a backlog which the stages hold back does.
	growing bool
	// recovering says that the backlog is that of a failure.
	recovering bool
	// inferred says that some source tells neither its arrivals nor its backlog.
	inferred bool
}

func (l *load) add(s *stage) {
	// No number of tasks would drain a backlog that no stage is holding back.
	if l.arrivals += s.source.arrivals(); s.pressed || s.engine.changing {
		l.backlog += s.source.backlog()
	}
	l.read, l.growing = l.read+s.activity.throughput.value(), l.growing || s.pressed && s.source.growing()
	l.inferred = l.inferred || !s.source.tells
	l.behind = l.behind || s.pressed && s.source.behind() || s.source.stalling()
}

// assess carries the models through the graph. What a stage can take
// depends on those after it, and what it is sent on those before.
func (a *ALPS) assess() (total load) {
	for _, s := range slices.Backward(a.stages) {
		s.findRoom(a.Recovering())
	}
	for _, s := range a.sources {
		total.add(s)
	}
	for _, s := range a.stages {
		s.findRate(total.arrivals, len(a.sources))
	}
	return total
}

// conclude folds the moves of all stages into one decision.
func (a *ALPS) conclude() Decision {
	var decision Decision
	for _, action := range []Action{Hold, Repartition, Shrink, Grow} {
		if slices.ContainsFunc(a.moves, func(m move) bool { return m.action == action }) {
			decision.Action = action
		}
	}
	if decision.Action == Keep {
		return decision
	}
	var clauses []clause
	for i, s := range a.stages {
		if a.moves[i].action != Keep {
			clauses = append(clauses, s.explain(a.moves[i]))
		}
	}
	decision.Reason, decision.Numbers = joinClauses(clauses), a.numbers(a.moves)
	if decision.Action != Hold {
		a.asked, a.askedAt = decision.Reason, a.engine.now
		for i, s := range a.stages {
			decision.Stages, s.asked = append(decision.Stages, a.moves[i].plan), a.moves[i]
		}
	}
	return decision
}
