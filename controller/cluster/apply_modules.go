package cluster

import (
	"context"
	"errors"
	"fmt"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/statemgr/blob"
)

// putModules sees to it that the store has the WebAssembly module of each submitted pipeline.
// It runs exclusively, together with the commit, so that no sweep comes between them.
func (l *leader) putModules(ctx context.Context, submission Submission) error {
	stored := map[string]bool{"": true}
	for _, definition := range submission.Pipelines {
		hash := definition.Code.ModuleHash()
		if stored[hash] {
			continue
		}
		blobs, err := l.blobs()
		if err != nil {
			return err
		}
		binary := submission.Modules[hash]
		if blob.ModuleHash(binary) != hash {
			binary, err = blob.GetModule(ctx, blobs, hash) // That may be another cluster's copy.
		}
		if err == nil {
			err = blob.PutModule(ctx, blobs, l.moduleOwner(), binary)
		} else if errors.Is(err, blob.ErrNoModule) {
			return view.Invalid("the module of %q was not sent along: apply it with the tsalps command", definition.Name)
		}
		if stored[hash] = true; err != nil {
			return fmt.Errorf("cannot store the module of %q: %w", definition.Name, err)
		}
	}
	return nil
}

// moduleOwner marks this cluster's copies, unless they are on the servers' disks, which no other can share.
func (l *leader) moduleOwner() string {
	if l.store.Settings().Store == "" {
		return ""
	}
	return l.store.Cluster()
}

// usedModules returns the hashes of those that some pipeline or trial names.
func (l *leader) usedModules() map[string]bool {
	used := map[string]bool{}
	for _, e := range l.trials.Present() {
		used[e.Module] = true
	}
	for _, record := range l.store.Export().Pipelines {
		if hash := record.Definition.Code.ModuleHash(); hash != "" {
			used[hash] = true
		}
	}
	return used
}

// sweepModules deletes those that no pipeline names. What it leaves after a failure, the next sweep takes.
func (l *leader) sweepModules(ctx context.Context) {
	err := l.exclusively(func() error {
		blobs, err := l.blobs()
		if err == nil {
			// A leader that has been deposed would not know of the latest pipelines.
			err = l.store.Verify(ctx)
		}
		if err != nil {
			return err
		}
		return blob.SweepModules(ctx, blobs, l.moduleOwner(), l.usedModules())
	})
	if err != nil && ctx.Err() == nil {
		l.log.Warn("cannot delete the modules that are no longer used", "error", err)
	}
}
