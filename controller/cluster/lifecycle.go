package cluster

import (
	"context"
	"fmt"

	"github.com/tsalps/tsalps/controller/cluster/transition"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/raftstore"
)

// howToRerun is for a user who expects a finished pipeline to start over.
const howToRerun = "to read its input again, delete it and apply its file"

// amend commits what is wanted of a job, unless that is no change. It returns the job as it was.
func (l *leader) amend(ctx context.Context, name string, wanted raftstore.Wanted) (record raftstore.Pipeline, err error) {
	err = l.exclusively(func() error {
		if record, err = l.find(name); err != nil {
			return err
		}
		if next, changed := transition.Steered(record, wanted); changed {
			return l.put(ctx, next)
		}
		return nil
	})
	return record, err
}

// Stop returns once a pipeline has made its last checkpoint and given up its slots.
func (c *Controller) Stop(ctx context.Context, name string) (view.Outcome, error) {
	return asLeader(ctx, c, func(ctx context.Context, l *leader) (view.Outcome, error) {
		if members := l.grouped(name); members != nil {
			return l.wantAll(ctx, members, raftstore.WantStopped)
		}
		if _, err := l.amend(ctx, name, raftstore.WantStopped); err != nil {
			return view.Outcome{}, err
		}
		stopped := func(record raftstore.Pipeline) bool { return !record.Live() || record.Wanted != raftstore.WantStopped }
		if spec := l.onFlink(name); spec != nil {
			record, err := l.awaitFlink(ctx, name, stopped)
			return stoppedOnFlink(record, spec), err
		}
		record, err := l.awaitPipeline(ctx, name, stopped)
		return outcomeOf(record), err
	})
}

// Start has a stopped or failed pipeline go on from its checkpoint. It returns once that is committed.
func (c *Controller) Start(ctx context.Context, name string) (view.Outcome, error) {
	return asLeader(ctx, c, func(ctx context.Context, l *leader) (view.Outcome, error) {
		if members := l.grouped(name); members != nil {
			return l.wantAll(ctx, members, raftstore.WantRunning)
		}
		was, err := l.amend(ctx, name, raftstore.WantRunning)
		if was.Phase == raftstore.Stopped || was.Phase == raftstore.Failed {
			return view.Outcome{Message: name + " is starting"}, err
		}
		outcome := outcomeOf(was)
		if was.Phase == raftstore.Finished {
			outcome.Warning = "nothing was started: " + howToRerun
		}
		return outcome, err
	})
}

// Delete ends a pipeline at once, and returns when its checkpoints and rejects are deleted.
// Its output stays, and so does a job on Flink that it only manages.
// It refuses to drop the undelivered rows of a member unless discardBacklog is set.
func (c *Controller) Delete(ctx context.Context, name string, discardBacklog bool) (view.Outcome, error) {
	return asLeader(ctx, c, func(ctx context.Context, l *leader) (view.Outcome, error) {
		if members := l.grouped(name); members != nil {
			return l.deleteAll(ctx, members, discardBacklog)
		}
		var r *reconciler
		outcome := view.Outcome{Message: name + " is deleted"}
		if spec := l.onFlink(name); spec != nil && spec.Adopts() {
			outcome.Message += ", and its job runs on in Flink"
		}
		if err := l.exclusively(func() error {
			record, _ := l.store.Pipeline(name)
			if record.Wanted == raftstore.WantDeleted {
				r = l.reconcilerOf(record)
				return nil
			}
			if _, err := l.find(name); err != nil {
				return err
			}
			if record.Group {
				return view.Conflict("the group %s goes by itself once no job reads through it or catches up with it: delete those", name)
			}
			r = l.reconcilerOf(record)
			return l.put(ctx, record.Deleting())
		}); err != nil {
			return view.Outcome{}, err
		}
		err := l.await(ctx, func() (bool, error) {
			record, _ := l.store.Pipeline(name)
			return record.ID != r.id, nil
		})
		if parting := r.parting.Load(); parting != nil {
			outcome.Warning = *parting
		}
		return outcome, err
	})
}

func outcomeOf(record raftstore.Pipeline) view.Outcome {
	return view.Outcome{Message: fmt.Sprintf("%s is %s", record.Definition.Name, record.Phase), Warning: record.Problem}
}
