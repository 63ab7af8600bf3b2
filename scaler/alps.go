// Package scaler is ALPS, the policy that sizes and partitions a pipeline's stages.
//
// Each observation updates a model of every stage: what a record costs, how
// many records follow from it, and how they spread over keys. Demand at the
// sources is carried through those models, and each stage gets the cheapest
// layout whose hottest task can take its part. All stages change in one step.
//
// The package is pure. Its only clock is the sum of the observations' intervals,
// so the same observations always give the same decisions.
package scaler

import (
	"slices"

	"github.com/tsalps/tsalps/pipeline"
)

// ALPS decides for one pipeline. It is not safe for concurrent use.
type ALPS struct {
	stages []*stage
	cpu    processor
	// now is the number of seconds observed.
	now float64
	// read is the engine's count of records read, which falls only if its counters are reset.
	read int64
	// doubting says that the last observation could not be trusted.
	doubting bool
}

// New returns a policy that has observed nothing.
func New(spec *pipeline.Spec) *ALPS {
	a := &ALPS{}
	for _, specified := range spec.Stages {
		s := newStage(specified, spec.Goals)
		for _, from := range specified.From {
			link := &edge{from: a.stages[slices.Index(spec.Stages, from)], to: s}
			s.inputs, link.from.outputs = append(s.inputs, link), append(link.from.outputs, link)
		}
		a.stages = append(a.stages, s)
	}
	return a
}

// Confine holds from the next observation on. A stage that pins names keeps the size
// that the plan gives it, and no other grows by more than the spare slots.
func (a *ALPS) Confine(plan pipeline.Plan, pins map[string]int, spare int) {
	for i, s := range a.stages {
		s.bounds, s.spare = s.Parallelism, spare
		if _, pinned := pins[s.Name]; pinned {
			s.bounds = pipeline.Bounds{Min: plan.Stages[i].Parallelism, Max: plan.Stages[i].Parallelism}
		}
	}
}

// Decide takes the next observation, made under plan, which must fit the spec.
// Any stages that it returns fit the spec too.
func (a *ALPS) Decide(plan pipeline.Plan, observation *pipeline.Observation) Decision {
	doubt, doubted := a.doubt(plan, observation), a.doubting
	a.read, a.doubting = observation.Records.Read, doubt != ""
	switch {
	case a.doubting && doubted:
		return Decision{}
	case a.doubting:
		return Decision{Action: Hold, Reason: "keeping the plan until the measurements make sense again: " + doubt}
	}
	a.observe(plan, observation)
	// What a stage can take depends on those after it, and what it is sent on those before.
	for _, s := range slices.Backward(a.stages) {
		s.findRoom(&a.cpu, a.now)
	}
	catchingUp := false
	for _, s := range a.stages {
		s.findRate()
		catchingUp = catchingUp || s.source != nil && s.pressed && s.source.behind()
	}
	moves := make([]move, len(a.stages))
	for i, s := range a.stages {
		moves[i] = s.decide(a.now, catchingUp)
	}
	return a.conclude(moves)
}

func (a *ALPS) observe(plan pipeline.Plan, observation *pipeline.Observation) {
	seconds := observation.Interval.Seconds()
	a.now += seconds
	for i, s := range a.stages {
		s.observe(plan.Stages[i], observation.Stages[i], seconds)
	}
	a.cpu.observe(observation, a.stages)
}

// conclude folds the moves of all stages into one decision.
func (a *ALPS) conclude(moves []move) Decision {
	var decision Decision
	var clauses []clause
	for i, s := range a.stages {
		if s.source != nil && s.source.kind == live {
			decision.Numbers.Sources = append(decision.Numbers.Sources, s.source.numbers(s.Name))
		}
		if s.cost.known() {
			decision.Numbers.Stages = append(decision.Numbers.Stages, s.numbers(moves[i]))
		}
		if moves[i].action != Keep {
			clauses = append(clauses, s.explain(moves[i], &a.cpu))
			s.sizedFor.arrivals, s.sizedFor.cost = s.origin.source.arrivals, s.cost.predict()
		}
	}
	for _, action := range []Action{Hold, Repartition, Shrink, Grow} {
		if slices.ContainsFunc(moves, func(m move) bool { return m.action == action }) {
			decision.Action = action
		}
	}
	if decision.Action != Keep && decision.Action != Hold {
		for _, m := range moves {
			decision.Stages = append(decision.Stages, m.plan)
		}
	}
	decision.Reason = joinClauses(clauses)
	return decision
}
