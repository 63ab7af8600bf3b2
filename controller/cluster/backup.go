package cluster

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/tsalps/tsalps/controller/cluster/backup"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline/plural"
	"github.com/tsalps/tsalps/raftstore"
)

// Backup writes all pipelines, each with a whole checkpoint, while they run on. A *NotLeaderError may come after some output.
func (c *Controller) Backup(ctx context.Context, out io.Writer) error {
	_, err := asLeader(ctx, c, func(ctx context.Context, l *leader) (none struct{}, err error) {
		blobs, err := l.blobs()
		if err != nil {
			return none, err
		}
		return none, backup.Write(ctx, out, l.store, blobs)
	})
	return err
}

// Restore takes a backup into a cluster that has no pipelines. Those that were running go on from
// their checkpoints, and no earlier attempt can commit. The cluster keeps its own store and workers.
func (c *Controller) Restore(ctx context.Context, in io.Reader) (view.Outcome, error) {
	return asLeader(ctx, c, func(ctx context.Context, l *leader) (none view.Outcome, err error) {
		if !l.store.Empty() {
			return none, notEmpty()
		}
		blobs, err := l.blobs()
		if err != nil {
			return none, err
		}
		contents, err := backup.Read(ctx, in, blobs, l.moduleOwner())
		if err != nil {
			return none, err
		}
		if err := l.exclusively(func() error { return l.adopt(ctx, &contents) }); err != nil {
			return none, err
		}
		return view.Outcome{Message: "restored " + plural.Count(contents.Pipelines, "pipeline")}, nil
	})
}

// adopt takes in the pipelines of a backup, with their freeze and their costs.
func (l *leader) adopt(ctx context.Context, contents *backup.Contents) error {
	state := contents.State
	if err := l.store.Import(ctx, state, contents.Members); errors.Is(err, raftstore.ErrNotEmpty) {
		return notEmpty()
	} else if err != nil {
		return err
	}
	if state.Freeze.Holds(l.store.Now()) && l.freeze() == nil {
		if err := l.store.SetFreeze(ctx, state.Freeze); err != nil {
			return err
		}
	}
	adopted := slices.Collect(maps.Values(l.store.Export().Pipelines))
	for i := range adopted {
		adopted[i].Decisions = nil
	}
	l.committed(make([]raftstore.Pipeline, len(adopted)), adopted)
	if settings := l.store.Settings(); settings.Costs == "" {
		settings.Costs = state.Settings.Costs
		return l.store.Configure(ctx, settings)
	}
	return nil
}

func notEmpty() error {
	return view.Conflict("the cluster has pipelines: restore into a new cluster")
}
