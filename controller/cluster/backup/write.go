// Package backup writes a cluster's pipelines and their checkpoints to one file while they run, and reads such a file.
package backup

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/statemgr/blob"
)

// A backup is a tar file in gzip, whose checksum covers it. It holds each blob under blobsFolder, and last the state.
const (
	blobsFolder = "blobs/"
	stateEntry  = "state.json"
	// copyRounds is how often a backup tries to catch up with a pipeline that deletes its old blobs meanwhile.
	copyRounds = 20
)

// copier writes one backup.
type copier struct {
	store   *raftstore.Store
	blobs   blob.Store
	archive *tar.Writer
	// copied has the names of the blobs that are in the archive.
	copied map[string]bool
}

// Write writes all pipelines of a store that leads, each with a whole checkpoint.
func Write(ctx context.Context, out io.Writer, store *raftstore.Store, blobs blob.Store) error {
	packed, _ := gzip.NewWriterLevel(out, gzip.BestSpeed) // The level is a valid one.
	archive := tar.NewWriter(packed)
	c := copier{store: store, blobs: blobs, archive: archive, copied: map[string]bool{}}
	state, err := c.copyAll(ctx)
	if err != nil {
		return err
	}
	if err := c.copyModules(ctx, state.Pipelines); err != nil {
		return err
	}
	// A leader that has been deposed would not have seen the checkpoints that made blobs vanish.
	if err := store.Verify(ctx); err != nil {
		return err
	}
	encoded, err := json.Marshal(state)
	if err != nil {
		return err
	}
	return errors.Join(addEntry(archive, stateEntry, encoded), archive.Close(), packed.Close())
}

// copyAll returns the state, with checkpoints whose blobs are all in the archive. The members are read last, since no
// checkpoint may be ahead of them. One that changes its job meanwhile would be in neither checkpoint or in both,
// so it then goes round again.
func (c copier) copyAll(ctx context.Context) (raftstore.State, error) {
	for range copyRounds {
		before, records := c.store.Export(), map[string]raftstore.Pipeline{}
		for _, name := range slices.Sorted(maps.Keys(before.Pipelines)) {
			if record, err := c.copyPipeline(ctx, name); err == nil {
				records[name] = record
			} else if !errors.Is(err, view.ErrNotFound) {
				return before, fmt.Errorf("cannot back up %q: %w", name, err)
			}
		}
		state, err := c.store.Whole()
		if err != nil || state.Moves == before.Moves && putBack(state.Pipelines, records) {
			return state, err
		}
	}
	return raftstore.State{}, errors.New("pipelines change faster than they can be copied: try again when no apply is under way")
}

// putBack replaces jobs by the records that were copied of them, and reports whether each has one that fits its members.
func putBack(jobs, copied map[string]raftstore.Pipeline) bool {
	maps.DeleteFunc(jobs, func(_ string, job raftstore.Pipeline) bool { return job.Wanted == raftstore.WantDeleted })
	for name, job := range jobs {
		if jobs[name] = copied[name]; copied[name].ID != job.ID || job.Group && copied[name].Revision != job.Revision {
			return false
		}
	}
	return true
}

// copyPipeline returns the pipeline with a checkpoint whose blobs are all in the archive.
// It relies on a blob being deleted only after a checkpoint that does not need it is committed.
func (c copier) copyPipeline(ctx context.Context, name string) (raftstore.Pipeline, error) {
	for range copyRounds {
		record, exists := c.store.Pipeline(name)
		if !exists || record.Wanted == raftstore.WantDeleted {
			return record, view.NoPipeline(name)
		}
		stillLatest := func() bool {
			now, _ := c.store.Pipeline(name)
			return now.ID == record.ID && now.Checkpoint.Manifest == record.Checkpoint.Manifest
		}
		names, err := c.blobs.List(ctx, record.ID+"/")
		if err != nil {
			return record, err
		}
		listedAll, state := stillLatest(), slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			return strings.HasPrefix(name, record.ID+"/spool-")
		})
		copiedAll, err := c.copyBlobs(ctx, state)
		if err != nil {
			return record, err
		}
		if listedAll && copiedAll || stillLatest() {
			// The rest are messages that a broker no longer has. Those that vanish are no reason to
			// go round again: the pipeline has dealt with them, and a busy one would never be caught up with.
			_, err := c.copyBlobs(ctx, names)
			return record, err
		}
	}
	return raftstore.Pipeline{}, errors.New("its checkpoints change faster than they can be copied: stop it, or use a faster link")
}

// copyBlobs adds those that are not yet copied, and reports whether none had vanished.
func (c copier) copyBlobs(ctx context.Context, names []string) (bool, error) {
	all := true
	for _, name := range names {
		if c.copied[name] {
			continue
		}
		data, err := c.blobs.Get(ctx, name, nil)
		if errors.Is(err, fs.ErrNotExist) {
			all = false
			continue
		}
		if err != nil {
			return false, err
		}
		if err := addEntry(c.archive, blobsFolder+name, data); err != nil {
			return false, err
		}
		c.copied[name] = true
	}
	return all, nil
}

func addEntry(archive *tar.Writer, name string, data []byte) error {
	if err := archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(data)), Mode: 0o600, ModTime: time.Now()}); err != nil {
		return err
	}
	_, err := archive.Write(data)
	return err
}

// copyModules adds the modules that the pipelines of a backup name.
func (c copier) copyModules(ctx context.Context, pipelines map[string]raftstore.Pipeline) error {
	copied := map[string]bool{"": true}
	for name, record := range pipelines {
		hash := record.Definition.Code.ModuleHash()
		if copied[hash] {
			continue
		}
		binary, err := blob.GetModule(ctx, c.blobs, hash)
		if err == nil {
			err = addEntry(c.archive, blobsFolder+blob.ModuleName(hash), binary)
		}
		if copied[hash] = true; err != nil {
			return fmt.Errorf("cannot back up %q: %w", name, err)
		}
	}
	return nil
}
