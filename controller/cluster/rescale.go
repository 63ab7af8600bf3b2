package cluster

import (
	"context"
	"time"

	"github.com/tsalps/tsalps/controller/cluster/fleet"
	"github.com/tsalps/tsalps/controller/cluster/transition"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/plural"
	"github.com/tsalps/tsalps/raftstore"
)

// Rescale pins the stage that holds a step to so many tasks, or with 0 hands it back to ALPS.
// It returns when the state has reached its new owners.
func (c *Controller) Rescale(ctx context.Context, name string, rescaling view.Rescaling) (view.Outcome, error) {
	return asLeader(ctx, c, func(ctx context.Context, l *leader) (outcome view.Outcome, err error) {
		if l.onFlink(name) != nil {
			return l.rescaleOnFlink(ctx, name, rescaling)
		}
		if _, isMember := l.store.Member(name); isMember && rescaling.Tasks == 0 {
			return view.Outcome{Message: name + " runs in a group, which ALPS sizes"}, nil
		}
		if err := l.lift(ctx, name, "it is rescaled", func(member *raftstore.Member) error {
			spec, err := l.parser.parse(member.Latest())
			if err == nil {
				_, err = rescaling.Pin(spec, l.store.Now())
			}
			return err
		}); err != nil {
			return outcome, err
		}
		var before []pipeline.StagePlan
		record, err := l.revise(ctx, name, func(
			spec *pipeline.Spec, record raftstore.Pipeline, workers fleet.Fleet,
		) (raftstore.Pipeline, []raftstore.Decision, error) {
			wanted, err := rescaling.Pin(spec, l.store.Now())
			if err != nil {
				return record, nil, err
			}
			outcome.Message, before = wanted.String(), record.Plan.Stages
			return l.reconcilerOf(record).pin(spec, record, workers.OpenTo(record), wanted)
		})
		if !record.Live() {
			outcome.Warning = outcomeOf(record).Message + ", so this holds from its next start"
			return outcome, err
		}
		if !transition.SameStages(record.Plan.Stages, transition.WithPins(record.Plan.Stages, record.Pins)) {
			outcome.Warning = "it has fewer tasks than are pinned, until there are slots for them"
		}
		outcome.Freed = transition.FreedWorkers(before, record.Plan.Stages)
		return outcome, err
	})
}

func (r *reconciler) pin(
	spec *pipeline.Spec, record raftstore.Pipeline, open fleet.Fleet, wanted view.Pin,
) (raftstore.Pipeline, []raftstore.Decision, error) {
	name, before := wanted.Stage.Name, record.Plan.Stages
	if record.Pins[name] == wanted.Tasks && record.PinsUntil[name].Equal(wanted.Until) {
		return record, nil, nil
	}
	stages := before
	if wanted.Tasks != 0 && wanted.Tasks != record.Pins[name] {
		stages, record.Owed = transition.WithPins(before, map[string]int{name: wanted.Tasks}), raftstore.With(record.Owed, name, 0)
	}
	record = record.Pinned(name, wanted.Tasks, wanted.Until)
	if needed := pipeline.CountTasks(stages); needed > open.Free() && needed > pipeline.CountTasks(before) {
		return record, nil, view.Conflict("%q would need %s, and the workers have %d for it: start a worker, or ask for fewer",
			spec.Name, plural.Count(needed, "slot"), open.Free())
	}
	if !record.Live() || transition.SameStages(stages, before) {
		return record, []raftstore.Decision{{Action: "rescale", Reason: wanted.String()}}, nil
	}
	stages, err := r.place(spec, record, stages, open)
	if err != nil {
		return record, nil, view.Conflict("%w", err)
	}
	decision := transition.Moving("rescale", wanted.String(), before, stages)
	return transition.Replanned(record, stages, open), []raftstore.Decision{decision}, nil
}

// unpin leaves the size as it is: to change that is for ALPS, when it is free to.
func (r *reconciler) unpin(record raftstore.Pipeline, stage string) error {
	return r.conclude(record.Pinned(stage, 0, time.Time{}), "unpin", view.PinExpired(stage))
}
