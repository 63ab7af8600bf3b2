package controller

import (
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler"
	"github.com/tsalps/tsalps/scaler/recovery"
)

// withALPS runs use under the mutex, unless the policy is another.
func (a *Advisor) withALPS(use func(*scaler.ALPS)) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.alps != nil {
		use(a.alps)
	}
}

// Tune is that of ALPS. An edit ends it.
func (a *Advisor) Tune(tuning scaler.Tuning) {
	a.withALPS(func(alps *scaler.ALPS) { alps.Tune(tuning) })
}

// SetReserve is that of ALPS.
func (a *Advisor) SetReserve(reserve scaler.Reserve) {
	a.withALPS(func(alps *scaler.ALPS) { alps.SetReserve(reserve) })
}

// Recover is that of ALPS, with what is left after the failure. It changes no size under advice or a freeze.
func (a *Advisor) Recover(plan pipeline.Plan, since time.Duration, left scaler.Reserve, frozen bool) []pipeline.StagePlan {
	stages := plan.Stages
	a.withALPS(func(alps *scaler.ALPS) {
		alps.SetReserve(left)
		alps.Freeze(frozen)
		alps.Lapse(time.Since(a.observedAt) - since)
		stages = alps.Recover(plan, since)
	})
	return stages
}

// Resume is that of ALPS.
func (a *Advisor) Resume(since time.Duration) {
	a.withALPS(func(alps *scaler.ALPS) { alps.Resume(since) })
}

// Recovering is that of ALPS.
func (a *Advisor) Recovering() (recovering bool) {
	a.withALPS(func(alps *scaler.ALPS) { recovering = alps.Recovering() })
	return recovering
}

// Outage is that of ALPS.
func (a *Advisor) Outage() (pace recovery.Pace) {
	a.withALPS(func(alps *scaler.ALPS) { pace = alps.Outage() })
	return pace
}

// Needs is that of ALPS.
func (a *Advisor) Needs(horizon time.Duration) (needs []scaler.Need) {
	a.withALPS(func(alps *scaler.ALPS) { needs = alps.Needs(horizon) })
	return needs
}

// Confine is that of ALPS.
func (a *Advisor) Confine(plan pipeline.Plan, pins map[string]int, spare int) {
	a.withALPS(func(alps *scaler.ALPS) {
		if len(plan.Stages) == len(a.spec.Stages) {
			alps.Confine(plan, pins, spare)
		}
	})
}
