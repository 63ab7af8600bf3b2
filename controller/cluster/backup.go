package cluster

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

// Backup writes all pipelines, each with a whole checkpoint, while they run on. A *NotLeaderError may come after some output.
func (c *Controller) Backup(ctx context.Context, out io.Writer) error {
	_, err := asLeader(ctx, c, func(ctx context.Context, l *leader) (struct{}, error) { return struct{}{}, l.backup(ctx, out) })
	return err
}

func (l *leader) backup(ctx context.Context, out io.Writer) error {
	blobs, err := l.blobs()
	if err != nil {
		return err
	}
	packed, _ := gzip.NewWriterLevel(out, gzip.BestSpeed) // The level is a valid one.
	archive := tar.NewWriter(packed)
	state, err := l.copyAll(ctx, blobs, archive)
	if err != nil {
		return err
	}
	if err := copyModules(ctx, blobs, archive, state.Pipelines); err != nil {
		return err
	}
	// A leader that has been deposed would not have seen the checkpoints that made blobs vanish.
	if err := l.store.Verify(ctx); err != nil {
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
func (l *leader) copyAll(ctx context.Context, blobs blob.Store, archive *tar.Writer) (raftstore.State, error) {
	copied := map[string]bool{}
	for range copyRounds {
		before, records := l.store.Export(), map[string]raftstore.Pipeline{}
		for _, name := range slices.Sorted(maps.Keys(before.Pipelines)) {
			if record, err := l.copyPipeline(ctx, blobs, archive, name, copied); err == nil {
				records[name] = record
			} else if !errors.Is(err, view.ErrNotFound) {
				return before, fmt.Errorf("cannot back up %q: %w", name, err)
			}
		}
		state, err := l.store.Whole()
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
func (l *leader) copyPipeline(
	ctx context.Context, blobs blob.Store, archive *tar.Writer, name string, copied map[string]bool,
) (raftstore.Pipeline, error) {
	for range copyRounds {
		record, err := l.find(name)
		if err != nil {
			return record, err
		}
		stillLatest := func() bool {
			now, _ := l.store.Pipeline(name)
			return now.ID == record.ID && now.Checkpoint.Manifest == record.Checkpoint.Manifest
		}
		names, err := blobs.List(ctx, record.ID+"/")
		if err != nil {
			return record, err
		}
		listedAll, state := stillLatest(), slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			return strings.HasPrefix(name, record.ID+"/spool-")
		})
		copiedAll, err := copyBlobs(ctx, blobs, archive, state, copied)
		if err != nil {
			return record, err
		}
		if listedAll && copiedAll || stillLatest() {
			// The rest are messages that a broker no longer has. Those that vanish are no reason to
			// go round again: the pipeline has dealt with them, and a busy one would never be caught up with.
			_, err := copyBlobs(ctx, blobs, archive, names, copied)
			return record, err
		}
	}
	return raftstore.Pipeline{}, errors.New("its checkpoints change faster than they can be copied: stop it, or use a faster link")
}

// copyBlobs adds those that are not yet copied, and reports whether none had vanished.
func copyBlobs(ctx context.Context, blobs blob.Store, archive *tar.Writer, names []string, copied map[string]bool) (bool, error) {
	all := true
	for _, name := range names {
		if copied[name] {
			continue
		}
		data, err := blobs.Get(ctx, name, nil)
		if errors.Is(err, fs.ErrNotExist) {
			all = false
			continue
		}
		if err != nil {
			return false, err
		}
		if err := addEntry(archive, blobsFolder+name, data); err != nil {
			return false, err
		}
		copied[name] = true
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
