package cluster

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/tsalps/tsalps/controller/cluster/fleet"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
)

// A request waits restartPatience for a pipeline that keeps restarting and, once it is committed, for mostAttempts.
const restartPatience, mostAttempts = 5 * time.Second, 4

// revision returns a pipeline as a request would have it, and the decisions to commit with it: none if nothing changes.
type revision func(*pipeline.Spec, raftstore.Pipeline, fleet.Fleet) (raftstore.Pipeline, []raftstore.Decision, error)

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
		if done = (record.Steady() || record.AtRest()) && workers.Answering(record.Crew); !done {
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
	for asked, attempt := time.Now(), record.Attempt; !done && err == nil; {
		looping := !record.Live() || record.Attempt > attempt+1
		if waited := time.Since(asked); looping && waited > restartPatience || waited > suspendTimeout {
			return record, view.Conflict("%q is still %s, so nothing was changed: %s",
				name, record.Phase, cmp.Or(record.Problem, "try again when tsalps status shows it running"))
		}
		_ = l.threads.Sleep(ctx, retryPause)
		record, done, err = l.tryRevision(ctx, name, revise)
	}
	if err != nil || !record.Live() {
		return record, err
	}
	epoch, attempts := record.Plan.Epoch, record.Attempt+mostAttempts
	record, err = l.awaitPipeline(ctx, name, func(now raftstore.Pipeline) bool {
		return now.Settled >= epoch || now.AtRest() || now.Attempt >= attempts
	})
	switch {
	case err != nil:
	case record.Phase == raftstore.Failed:
		err = fmt.Errorf("%q failed before the change was in force: %s", name, record.Problem)
	case record.Settled < epoch && !record.AtRest():
		err = fmt.Errorf("%q has the change, but keeps restarting: %s", name, record.Problem)
	}
	return record, err
}
