package cluster

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
)

// revision returns a pipeline as a request would have it, and the decisions to commit with it: none if nothing changes.
type revision func(*pipeline.Spec, raftstore.Pipeline, fleet) (raftstore.Pipeline, []raftstore.Decision, error)

// tryRevision commits a revision, unless the pipeline is starting, recovering or in doubt of a worker.
func (l *leader) tryRevision(
	ctx context.Context, name string, revise revision,
) (record raftstore.Pipeline, done bool, err error) {
	l.roster.probe(ctx) // The user may know of a loss that no heartbeat has shown yet.
	err = l.exclusively(func() error {
		if record, err = l.find(name); err != nil {
			return err
		}
		workers := l.roster.fleet()
		if done = (steady(record) || atRest(record)) && workers.answering(record.Crew); !done {
			return ctx.Err()
		}
		spec, err := l.specOf(record)
		if err != nil {
			return err
		}
		var decisions []raftstore.Decision
		if record, decisions, err = revise(spec, record, workers); err != nil || len(decisions) == 0 {
			return err
		}
		return l.put(ctx, record, decisions...)
	})
	return record, done, err
}

// revise commits a revision as soon as it can, and returns the pipeline once that is in force.
func (l *leader) revise(ctx context.Context, name string, revise revision) (raftstore.Pipeline, error) {
	record, done, err := l.tryRevision(ctx, name, revise)
	for !done && err == nil {
		l.scheduler.wait(ctx, nil, retryPause)
		record, done, err = l.tryRevision(ctx, name, revise)
	}
	if err != nil || !record.Live() {
		return record, err
	}
	epoch := record.Plan.Epoch
	record, err = l.awaitPipeline(ctx, name, func(now raftstore.Pipeline) bool { return now.Settled >= epoch || atRest(now) })
	if err == nil && record.Phase == raftstore.Failed {
		err = fmt.Errorf("%q failed before the change was in force: %s", name, record.Problem)
	}
	return record, err
}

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
			if record.Placed = with(record.Placed, task, worker); !sameStages(stages, before) {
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

// with returns a copy of a map in which key has value, or is absent if that is zero.
func with[V comparable](entries map[string]V, key string, value V) map[string]V {
	var zero V
	changed := make(map[string]V, len(entries)+1)
	maps.Copy(changed, entries)
	if changed[key] = value; value == zero {
		delete(changed, key)
	}
	return changed
}
