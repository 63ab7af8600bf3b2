package controller

import (
	"context"
	"errors"
	"fmt"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler"
)

// Followed is the action of a plan that only records what an engine already runs.
const Followed scaler.Action = "follow"

// ErrNothingNew is what Observe gives between two readings of an engine that measures seldom.
var ErrNothingNew = errors.New("nothing has been measured since the last observation")

// Drift is what Observe gives while an engine runs other sizes than its plan has, as when it lacks slots.
type Drift struct {
	Stages []pipeline.StagePlan
	Reason string
}

func (d *Drift) Error() string { return d.Reason }

// Observer turns whatever an engine reports into rulings. Its zero value is ready for use.
type Observer struct {
	// Observation is the latest. It lies here so that a look allocates nothing.
	Observation pipeline.Observation
	// Failure is why the last look at the engine failed, if it did.
	Failure error
}

// Observe observes an engine, and returns what to commit, or nil.
func (l *Observer) Observe(ctx context.Context, engine Engine, advisor *Advisor, plan pipeline.Plan, frozen bool) *Ruling {
	observation, err := engine.Observe(ctx)
	if err == nil {
		l.Observation, l.Failure = observation, nil
		return advisor.Advise(plan, &l.Observation, frozen)
	}
	if errors.Is(err, ErrNothingNew) || ctx.Err() != nil {
		return nil
	}
	if drift, drifted := errors.AsType[*Drift](err); drifted {
		return rule(scaler.Decision{Action: Followed, Stages: drift.Stages, Reason: drift.Reason})
	}
	wasBlind := l.Failure != nil
	if l.Failure = err; wasBlind {
		return nil
	}
	return rule(scaler.Decision{
		Action: scaler.Hold, Reason: fmt.Sprintf("keeping the plan until the engine can be observed again: %v", err),
	})
}
