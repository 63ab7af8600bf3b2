package controller

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler"
)

// Advisor is the half of a pipeline's loop that does not act: its policy and its
// metrics. Manage has one, and so has a cluster's leader. It is not safe for concurrent use.
type Advisor struct {
	spec    *pipeline.Spec
	policy  Policy
	meter   *meter
	options Options
}

// Advisor returns one that asks policy.
func (c *Controller) Advisor(spec *pipeline.Spec, policy Policy) *Advisor {
	return &Advisor{spec: spec, policy: policy, meter: c.metrics.meter(spec), options: c.options}
}

// Advise takes the next observation, made under plan, and returns what the policy would do.
func (a *Advisor) Advise(plan pipeline.Plan, observation *pipeline.Observation) scaler.Decision {
	decision := a.policy.Decide(plan, observation)
	a.meter.planned(plan.Stages)
	a.meter.observed(observation, decision.Numbers)
	if a.options.OnObservation != nil {
		a.options.OnObservation(a.spec, plan, observation)
	}
	return decision
}

// Enacted is told of a decision that has been committed.
func (a *Advisor) Enacted(decision scaler.Decision) {
	a.meter.decided(decision)
	if a.options.OnDecision != nil {
		a.options.OnDecision(a.spec, decision)
	}
}

// Forget removes the pipeline's metrics.
func (a *Advisor) Forget() {
	for _, vector := range a.meter.all {
		vector.DeletePartialMatch(prometheus.Labels{"pipeline": a.spec.Name})
	}
}
