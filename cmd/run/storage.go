package run

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/tsalps/tsalps/cmd/daemon"
	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/controller/lone"
	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/dataplane/connector/spool"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/statemgr/blob"
	"github.com/tsalps/tsalps/transport"
)

// storage is what a run keeps in its data directory.
type storage struct {
	store *raftstore.Store
	// blobs and spools are nil if it has no directory, and so takes no checkpoints.
	blobs  blob.Store
	spools *spool.Set
}

func openStorage(ctx context.Context, data string) (*storage, error) {
	if err := daemon.CheckDataForRun(data); err != nil {
		return nil, err
	}
	store, err := lone.Open(ctx, data)
	if err != nil || data == "" {
		return &storage{store: store}, err
	}
	blobs, err := blob.Open(filepath.Join(data, "checkpoints"))
	if err != nil {
		return nil, errors.Join(err, store.Close())
	}
	return &storage{store: store, blobs: blobs, spools: spool.NewSet(filepath.Join(data, "spool"))}, nil
}

func (s *storage) close() error {
	if s.spools != nil {
		_ = s.spools.Close() // What it had accepted is on disk already.
	}
	return s.store.Close()
}

// resume commits a new attempt of a pipeline, which goes on from its last checkpoint.
func (s *storage) resume(ctx context.Context, spec *pipeline.Spec) (*dataplane.Checkpoints, error) {
	record, _ := s.store.Pipeline(spec.Name)
	if err := controller.CheckSavedState(&record, spec); err != nil {
		return nil, err
	}
	id, attempt, from, err := s.store.Resume(ctx, spec.Name)
	job := transport.Job{Pipeline: id, Attempt: attempt}
	return &dataplane.Checkpoints{
		Job: job, Store: s.blobs, From: from,
		Interval: dataplane.CommitInterval, Spools: s.spools,
		Commit: func(ctx context.Context, checkpoint pipeline.Checkpoint) (stale bool, err error) {
			return false, s.store.CommitCheckpoint(ctx, transport.Commitment{Job: job, Checkpoint: checkpoint})
		},
	}, err
}
