package cluster

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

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
			_ *pipeline.Spec, record raftstore.Pipeline, workers fleet,
		) (raftstore.Pipeline, []raftstore.Decision, error) {
			before := record.Plan.Stages
			if older, _ := l.store.Pipeline(record.Follows); older.Live() && task == leadTask(&record) && worker != older.Lead {
				return record, nil, view.Conflict("%s reads what %s receives, so it stays on that group's lead: migrate the group's %s",
					task, record.Follows, leadTask(&older))
			}
			stages, warning, err := migrated(record, workers, task, worker)
			if outcome.Warning = warning; err != nil || record.Placed[task] == worker {
				return record, nil, err
			}
			if record.Placed = raftstore.With(record.Placed, task, worker); !sameStages(stages, before) {
				record = replanned(record, stages, workers)
			}
			return record, []raftstore.Decision{moving("migrate", task+" is pinned to "+worker, before, stages)}, nil
		})
		if now := workersByTask(record.Plan.Stages)[task]; err == nil && now != worker {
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
	_, _, err = migrated(record, l.roster.fleet(), task, worker)
	return err
}

// migrated returns a pipeline's stages with one task on another worker, and a warning if that crowds its rack.
func migrated(record raftstore.Pipeline, workers fleet, task, worker string) ([]pipeline.StagePlan, string, error) {
	name, stages := record.Definition.Name, slices.Clone(record.Plan.Stages)
	target, err := workers.lookUp(worker)
	from, exists := workersByTask(stages)[task]
	switch {
	case err != nil:
		return nil, "", err
	case !record.Live():
		return nil, "", view.Conflict("%q is %s, so it has no tasks to move", name, record.Phase)
	case !exists:
		return nil, "", view.NotFound("%q has no task %q: tsalps status shows those that it has", name, task)
	case !target.usable():
		return nil, "", view.Conflict("%s takes no tasks: it is draining, or does not answer", worker)
	case from != worker && target.free() == 0:
		return nil, "", view.Conflict("%s has no free slot: all %d are in use", worker, target.Slots)
	}
	cut := strings.LastIndex(task, "/")
	number, _ := strconv.Atoi(task[cut+1:]) // The id is one that view.TaskID made.
	stage := &stages[slices.IndexFunc(stages, func(stage pipeline.StagePlan) bool { return stage.Name == task[:cut] })]
	stage.Workers = slices.Clone(stage.Workers)
	stage.Workers[number] = worker
	// An idle pipeline takes no slots until now, and then one for each task.
	if tasks := countOn(stages, worker); record.Idle && tasks > target.free() {
		return nil, "", view.Conflict("%s has %d free of the %s that %q would take there", worker, target.free(),
			english.Plural(tasks, "slot", ""), name)
	}
	return stages, workers.crowding(*stage, target), nil
}
