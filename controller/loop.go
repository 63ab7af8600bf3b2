package controller

import (
	"context"
	"fmt"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler"
)

// loop is the control of one pipeline.
type loop struct {
	*Advisor
	name     string
	plan     pipeline.Plan
	engine   Engine
	pace     pace
	observer Observer
	// awaited is the epoch of the last plan that a pin called for, and expiring says that a pin has an end.
	awaited  uint64
	expiring bool
}

// Manage controls an engine that has been started on plan, and returns nil once
// ctx is done. It returns early if a decision cannot be committed or applied;
// the engine then runs on under its last plan.
func (c *Controller) Manage(ctx context.Context, spec *pipeline.Spec, plan pipeline.Plan, engine Engine) error {
	l := &loop{Advisor: c.Advisor(spec), name: spec.Name, plan: plan, engine: engine}
	l.pace.watcher, _ = engine.(Watcher)
	c.managed.Add(1)
	defer c.managed.Add(-1)
	if err := l.run(ctx); err != nil && ctx.Err() == nil {
		return fmt.Errorf("pipeline %q is no longer being scaled: %w", spec.Name, err)
	}
	return l.Save(context.WithoutCancel(ctx), true)
}

func (l *loop) run(ctx context.Context) error {
	tick := time.NewTimer(UntilTick(Interval))
	defer tick.Stop()
	err := l.enact(ctx, rule(scaler.Starting(l.plan.Stages)))
	if err == nil {
		err = l.Prime(ctx)
	}
	for err == nil {
		wait, rung := Interval, (<-chan struct{})(nil)
		pipelines := int(l.control.managed.Load())
		if sleeper, sleeps := l.engine.(Sleeper); sleeps && l.pace.calm > CalmAfter && l.restful() {
			wait, rung = Sleep(pipelines), sleeper.Set()
		}
		tick.Reset(UntilTick(wait))
		select {
		case <-ctx.Done():
			return nil
		case <-rung:
		case <-l.pinned:
			l.pace.calm = 0
		case <-tick.C:
		}
		if l.pace.due(pipelines) || wait > Interval {
			err = l.turn(ctx)
		}
	}
	return err
}

// Prime has an endless pipeline learn the History of the controller's options. It is for the goroutine that calls Advise.
func (a *Advisor) Prime(ctx context.Context) error {
	if history := a.control.options.History; len(history.Values) > 0 && a.spec.Endless() {
		return a.Learn(ctx, history)
	}
	return nil
}

func (l *loop) turn(ctx context.Context) error {
	l.committing.Lock()
	defer l.committing.Unlock()
	if err := l.followPins(ctx); err != nil {
		return err
	}
	frozen := l.control.store.Freeze().Holds(l.control.store.Now())
	if ruling := l.observer.Observe(ctx, l.engine, l.Advisor, l.plan, frozen); ruling != nil {
		return l.enact(ctx, ruling)
	}
	if l.observer.Observation.Silent() && l.pace.calm > CalmAfter {
		return nil // There is nothing new to store.
	}
	return l.Save(ctx, false)
}

// followPins applies the plan that a pin has committed, keeps the policy off pinned stages, and ends a pin whose time is up.
func (l *loop) followPins(ctx context.Context) error {
	record, _ := l.control.store.Pipeline(l.name)
	if record.Plan.Epoch > l.plan.Epoch {
		l.plan, l.awaited = record.Plan, record.Plan.Epoch
		if err := l.apply(ctx); err != nil {
			return err
		}
	}
	l.Confine(l.plan, record.Pins, pipeline.MaxFlinkParallelism)
	l.expiring = len(record.PinsUntil) > 0
	if stage := record.ExpiredPin(l.control.store.Now()); stage != "" {
		return l.Unpin(ctx, stage)
	}
	return nil
}

func (l *loop) apply(ctx context.Context) error {
	l.pace.calm = 0
	if err := l.engine.Apply(ctx, l.plan); err != nil {
		return fmt.Errorf("cannot apply plan %d: %w", l.plan.Epoch, err)
	}
	return nil
}

// enact commits a ruling, and only then applies it.
func (l *loop) enact(ctx context.Context, ruling *Ruling) error {
	l.pace.calm = 0
	changes := len(ruling.Stages) > 0 && ruling.Action != scaler.Start
	if changes {
		l.plan = ruling.Next(l.plan)
	}
	ruling.Entry.At, ruling.Entry.Epoch = time.Now(), l.plan.Epoch
	if err := l.control.store.Commit(ctx, l.name, ruling.Entry, ruling.Stages, l.plan.Settings); err != nil {
		return fmt.Errorf("cannot commit a decision: %w", err)
	}
	if changes {
		if err := l.apply(ctx); err != nil {
			return err
		}
	}
	l.Enacted(ruling, l.plan)
	return nil
}

// restful reports whether nothing but input could call for a decision.
func (l *loop) restful() bool {
	seen := &l.observer.Observation
	return seen.Silent() && pipeline.CountTasks(l.plan.Stages) == len(l.plan.Stages) && !l.expiring && seen.Settled >= l.awaited
}
