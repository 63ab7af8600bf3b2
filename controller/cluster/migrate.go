package cluster

import (
	"context"
	"fmt"
	"slices"

	"github.com/tsalps/tsalps/controller/cluster/fleet"
	"github.com/tsalps/tsalps/controller/cluster/transition"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
)

// Migrate moves a task, named as STAGE/NUMBER, and keeps it there for as long as both exist.
// It returns when its state has moved.
func (c *Controller) Migrate(ctx context.Context, name, task, worker string) (view.Outcome, error) {
	return asLeader(ctx, c, func(ctx context.Context, l *leader) (view.Outcome, error) {
		if l.onFlink(name) != nil {
			return view.Outcome{}, view.Invalid("%q runs on Flink, which places its own tasks", name)
		}
		if err := l.lift(ctx, name, "it is migrated", func(member *raftstore.Member) error {
			return l.checkMigration(member, task, worker)
		}); err != nil {
			return view.Outcome{}, err
		}
		outcome := view.Outcome{Message: fmt.Sprintf("%s is on %s", task, worker)}
		record, err := l.revise(ctx, name, func(
			_ *pipeline.Spec, record raftstore.Pipeline, workers fleet.Fleet,
		) (raftstore.Pipeline, []raftstore.Decision, error) {
			before := record.Plan.Stages
			if older, _ := l.store.Pipeline(record.Follows); older.Live() && task == transition.LeadTask(&record) && worker != older.Lead {
				return record, nil, view.Conflict("%s reads what %s receives, so it stays on that group's lead: migrate the group's %s",
					task, record.Follows, transition.LeadTask(&older))
			}
			stages, warning, err := transition.Migrated(record, workers, task, worker)
			if outcome.Warning = warning; err != nil || record.Placed[task] == worker {
				return record, nil, err
			}
			if record.Placed = raftstore.With(record.Placed, task, worker); !transition.SameStages(stages, before) {
				record = transition.Replanned(record, stages, workers)
			}
			return record, []raftstore.Decision{transition.Moving("migrate", task+" is pinned to "+worker, before, stages)}, nil
		})
		if now := transition.WorkersByTask(record.Plan.Stages)[task]; err == nil && now != worker {
			err = fmt.Errorf("%s did not stay on %s: tsalps explain %s says why", task, worker, name)
		}
		return outcome, err
	})
}

// checkMigration refuses, before a member is lifted out for it, what would be refused afterwards.
func (l *leader) checkMigration(member *raftstore.Member, task, worker string) error {
	spec, err := l.parser.parse(member.Latest())
	if err != nil {
		return err
	}
	record := raftstore.Pipeline{Definition: member.Definition, Phase: raftstore.Stopped}
	record.Plan.Stages = scaler.FirstStages(spec, 1)
	if member.Wanted == raftstore.WantRunning {
		record.Lead = member.Group
	}
	for i, stage := range record.Plan.Stages {
		record.Plan.Stages[i].Workers = slices.Repeat([]string{member.Group}, stage.Parallelism)
	}
	_, _, err = transition.Migrated(record, l.roster.fleet(), task, worker)
	return err
}
