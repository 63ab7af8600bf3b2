package cluster

import (
	"context"
	"fmt"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/raftstore"
)

// amend commits a change to a pipeline, unless change says that there is none.
func (l *leader) amend(ctx context.Context, name string, change func(*raftstore.Pipeline) (bool, error)) error {
	return l.exclusively(func() error {
		record, err := l.find(name)
		if err != nil {
			return err
		}
		if changed, err := change(&record); err != nil || !changed {
			return err
		}
		return l.put(ctx, record)
	})
}

// Stop returns once a pipeline has made its last checkpoint and given up its slots.
func (c *Controller) Stop(ctx context.Context, name string) (view.Outcome, error) {
	return asLeader(ctx, c, func(ctx context.Context, l *leader) (view.Outcome, error) {
		if err := l.amend(ctx, name, func(record *raftstore.Pipeline) (bool, error) {
			changed := record.Wanted != raftstore.WantStopped
			*record = record.Stopping()
			return changed, nil
		}); err != nil {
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
		outcome := view.Outcome{Message: name + " is starting"}
		return outcome, l.amend(ctx, name, func(record *raftstore.Pipeline) (bool, error) {
			changed := record.Wanted != raftstore.WantRunning || record.Phase == raftstore.Failed
			record.Wanted = raftstore.WantRunning
			if record.Phase == raftstore.Stopped || record.Phase == raftstore.Failed {
				*record = record.Ended(raftstore.Pending, "")
			} else {
				outcome = outcomeOf(*record)
			}
			return changed, nil
		})
	})
}

// Delete ends a pipeline at once, and returns when its checkpoints and rejects are deleted.
// Its output stays, and so does a job on Flink that it only manages.
func (c *Controller) Delete(ctx context.Context, name string) (view.Outcome, error) {
	return asLeader(ctx, c, func(ctx context.Context, l *leader) (view.Outcome, error) {
		var t *tender
		outcome := view.Outcome{Message: name + " is deleted"}
		if spec := l.onFlink(name); spec != nil && spec.Adopts() {
			outcome.Message += ", and its job runs on in Flink"
		}
		if err := l.exclusively(func() error {
			record, _ := l.store.Pipeline(name)
			if record.Wanted == raftstore.WantDeleted {
				t = l.tenderOf(record)
				return nil
			}
			if _, err := l.find(name); err != nil {
				return err
			}
			t = l.tenderOf(record)
			return l.put(ctx, record.Deleting())
		}); err != nil {
			return view.Outcome{}, err
		}
		err := l.await(ctx, func() (bool, error) {
			record, _ := l.store.Pipeline(name)
			return record.ID != t.id, nil
		})
		if parting := t.parting.Load(); parting != nil {
			outcome.Warning = *parting
		}
		return outcome, err
	})
}

func outcomeOf(record raftstore.Pipeline) view.Outcome {
	return view.Outcome{Message: fmt.Sprintf("%s is %s", record.Definition.Name, record.Phase), Warning: record.Problem}
}
