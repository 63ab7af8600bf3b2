package controller

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/partitioner"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/threads"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
)

// The actions of a user's pin, and of its end.
const rescaled, unpinned scaler.Action = "rescale", "unpin"

// Pin commits a user's pin to a lone store, with the plan that it calls for, and returns that plan's epoch.
// Whoever drives the engine finds both there. A cluster's leader commits pins itself, since it has to place the tasks.
func (a *Advisor) Pin(ctx context.Context, pin view.Pin) (epoch uint64, err error) {
	a.committing.Lock()
	defer a.committing.Unlock()
	epoch, err = a.commitPin(ctx, pin.Stage.Name, pin.Tasks, pin.Until, scaler.Decision{Action: rescaled, Reason: pin.String()})
	threads.Wake(a.pinned)
	return epoch, err
}

// Unpin commits the end of a pin that has had its time. The size stays: to change it is for the policy.
func (a *Advisor) Unpin(ctx context.Context, stage string) error {
	_, err := a.commitPin(ctx, stage, 0, time.Time{}, scaler.Decision{Action: unpinned, Reason: view.PinExpired(stage)})
	return err
}

func (a *Advisor) commitPin(
	ctx context.Context, stage string, tasks int, until time.Time, decision scaler.Decision,
) (epoch uint64, err error) {
	name := a.Spec().Name
	for {
		record, _ := a.control.store.Pipeline(name)
		record.Definition.Name, decision.Stages = name, resized(record.Plan, stage, tasks)
		ruling := rule(decision)
		if len(ruling.Stages) > 0 {
			record.Plan = ruling.Next(record.Plan)
		}
		ruling.Entry.At, ruling.Entry.Epoch = time.Now(), record.Plan.Epoch
		if err = a.control.store.Put(ctx, record.Pinned(stage, tasks, until), ruling.Entry); err == nil {
			a.Enacted(ruling, record.Plan)
		}
		if !errors.Is(err, raftstore.ErrStale) {
			return record.Plan.Epoch, err
		}
	}
}

// resized returns the stages of a plan with one of them at a size, or nil if that is 0 or the size that it has.
func resized(plan pipeline.Plan, name string, tasks int) (stages []pipeline.StagePlan) {
	for i, stage := range plan.Stages {
		if stage.Name == name && tasks != 0 && tasks != stage.Parallelism {
			stages = slices.Clone(plan.Stages)
			stages[i] = partitioner.Resized(stage, tasks)
		}
	}
	return stages
}

// Settled returns the latest epoch whose state has all reached its owners. It is for an advisor that is Managing.
func (a *Advisor) Settled() uint64 {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.meter.settled
}
