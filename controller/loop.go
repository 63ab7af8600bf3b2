package controller

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
)

// Interval is the time between two observations.
const Interval = 100 * time.Millisecond

// loop is the control of one pipeline.
type loop struct {
	*Advisor
	store  *raftstore.Store
	plan   pipeline.Plan
	engine Engine
	// blind says that the last attempt to observe failed.
	blind bool
}

// Manage controls an engine that has been started on plan, and returns nil once
// ctx is done. It returns early if a decision cannot be committed or applied;
// the engine then runs on under its last plan.
func (c *Controller) Manage(ctx context.Context, spec *pipeline.Spec, plan pipeline.Plan, engine Engine) error {
	l := loop{Advisor: c.Advisor(spec, c.options.Policy(spec)), store: c.store, plan: plan, engine: engine}
	ticker := time.NewTicker(Interval)
	defer ticker.Stop()
	err := l.enact(ctx, scaler.Starting(plan.Stages))
	for err == nil {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			err = l.turn(ctx)
		}
	}
	if ctx.Err() == nil {
		return fmt.Errorf("pipeline %q is no longer being scaled: %w", spec.Name, err)
	}
	return nil
}

func (l *loop) turn(ctx context.Context) error {
	observation, err := l.engine.Observe(ctx)
	wasBlind := l.blind
	if l.blind = err != nil; l.blind {
		if wasBlind || ctx.Err() != nil {
			return ctx.Err()
		}
		reason := fmt.Sprintf("keeping the plan until the engine can be observed again: %v", err)
		return l.enact(ctx, scaler.Decision{Action: scaler.Hold, Reason: reason})
	}
	if observation.Epoch < l.plan.Epoch {
		return nil // The engine came to its end before it took the plan.
	}
	decision := l.Advise(l.plan, &observation)
	if decision.Action == scaler.Keep {
		return nil
	}
	return l.enact(ctx, decision)
}

// enact is the one place that acts: it commits a decision, and only then applies it.
func (l *loop) enact(ctx context.Context, decision scaler.Decision) error {
	numbers, err := json.Marshal(decision.Numbers)
	if err != nil {
		return err
	}
	changes := len(decision.Stages) > 0 && decision.Action != scaler.Start
	if changes {
		l.plan = pipeline.Plan{Epoch: l.plan.Epoch + 1, Stages: decision.Stages}
	}
	entry := raftstore.Decision{
		At: time.Now(), Epoch: l.plan.Epoch, Action: string(decision.Action), Reason: decision.Reason, Numbers: numbers,
	}
	if err := l.store.Commit(ctx, l.spec.Name, entry, decision.Stages); err != nil {
		return fmt.Errorf("cannot commit a decision: %w", err)
	}
	if changes {
		if err := l.engine.Apply(ctx, l.plan); err != nil {
			return fmt.Errorf("cannot apply plan %d: %w", l.plan.Epoch, err)
		}
	}
	l.Enacted(decision)
	return nil
}
