package cluster

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/tsalps/tsalps/controller/grouping"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
	"github.com/tsalps/tsalps/statemgr/blob"
)

// largestEntry bounds the memory that one entry of a backup can take.
const largestEntry = 4 << 30

// Restore takes a backup into a cluster that has no pipelines. Those that were running go on from
// their checkpoints, and no earlier attempt can commit. The cluster keeps its own store and workers.
func (c *Controller) Restore(ctx context.Context, in io.Reader) (view.Outcome, error) {
	return asLeader(ctx, c, func(ctx context.Context, l *leader) (view.Outcome, error) {
		if len(l.store.Export().Pipelines) > 0 {
			return view.Outcome{}, notEmpty()
		}
		blobs, err := l.blobs()
		if err != nil {
			return view.Outcome{}, err
		}
		state, err := unpack(ctx, in, blobs)
		if err != nil {
			return view.Outcome{}, err
		}
		var restored int
		if err := l.exclusively(func() (err error) { restored, err = l.adopt(ctx, state); return err }); err != nil {
			return view.Outcome{}, err
		}
		return view.Outcome{Message: "restored " + english.Plural(restored, "pipeline", "")}, nil
	})
}

func (l *leader) adopt(ctx context.Context, state raftstore.State) (restored int, err error) {
	held, err := raftstore.Unpack(state.Members...)
	if err != nil {
		return 0, damaged(err)
	}
	members := slices.DeleteFunc(held.Members, func(member *raftstore.Member) bool { return member.Wanted == raftstore.WantDeleted })
	if err := checkMembers(state.Pipelines, members); err != nil {
		return 0, damaged(err)
	}
	restored = len(members)
	for name, record := range state.Pipelines {
		spec, err := record.Definition.Parse()
		if err != nil {
			return 0, damaged(err)
		}
		if spec.Name != name || record.ID == "" || record.Revision == 0 || !holdsTogether(spec, &record) {
			return 0, damaged(fmt.Errorf("its record of %q does not hold together", name))
		}
		if record.Live() {
			record = record.Ended(raftstore.Pending, "")
		}
		if !record.Group {
			record.Claims, restored = grouping.ClaimsOf(spec), restored+1
		}
		state.Pipelines[name] = record
	}
	if err := l.store.Import(ctx, state, members); errors.Is(err, raftstore.ErrNotEmpty) {
		return 0, notEmpty()
	} else if err != nil {
		return 0, err
	}
	return restored, l.adoptSettings(ctx, state)
}

// checkMembers refuses those that have no group, or the name or the number of another.
func checkMembers(jobs map[string]raftstore.Pipeline, members []*raftstore.Member) error {
	names, numbers := map[string]bool{}, map[uint64]bool{0: true}
	for _, member := range members {
		if _, taken := jobs[member.Name()]; taken || names[member.Name()] || numbers[member.Number] || !jobs[member.Group].Group {
			return fmt.Errorf("its record of %q does not hold together", member.Name())
		}
		names[member.Name()], numbers[member.Number] = true, true
	}
	return nil
}

// adoptSettings takes in the pipelines that have been imported, with their freeze and their costs.
func (l *leader) adoptSettings(ctx context.Context, state raftstore.State) error {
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

// holdsTogether reports whether a plan suits its spec, once any stage that is short of slots has its minimum.
func holdsTogether(spec *pipeline.Spec, record *raftstore.Pipeline) bool {
	if spec.Flink != nil {
		return matchesVertices(record)
	}
	stages := slices.Clone(record.Plan.Stages)
	for i := range min(len(stages), len(spec.Stages)) {
		if stages[i].Parallelism > 0 {
			stages[i].Parallelism = max(stages[i].Parallelism, spec.Stages[i].Parallelism.Min)
		}
	}
	return scaler.Fits(spec, stages)
}

// unpack puts a backup's blobs in the store, and returns its state once the checksum has held.
func unpack(ctx context.Context, in io.Reader, blobs blob.Store) (state raftstore.State, err error) {
	packed, err := gzip.NewReader(in)
	if err != nil {
		return state, damaged(err)
	}
	for archive := tar.NewReader(packed); ; {
		name, data, err := nextEntry(archive)
		if err != nil {
			return state, damaged(err)
		}
		if name == stateEntry {
			if _, err = io.Copy(io.Discard, packed); err == nil {
				state, err = raftstore.ReadState(bytes.NewReader(data))
			}
			return state, damaged(err)
		}
		blobName, isBlob := strings.CutPrefix(name, blobsFolder)
		if !isBlob {
			return state, damaged(fmt.Errorf("it holds %q", name))
		}
		if err := blobs.Put(ctx, blobName, data); errors.Is(err, fs.ErrNotExist) {
			return state, view.Conflict("the servers are still deleting a pipeline of this backup: try again in a minute")
		} else if err != nil {
			return state, err
		}
	}
}

func nextEntry(archive *tar.Reader) (name string, data []byte, err error) {
	header, err := archive.Next()
	if err != nil {
		return "", nil, err
	}
	if header.Size > largestEntry {
		return "", nil, fmt.Errorf("%q is larger than %d GiB", header.Name, largestEntry>>30)
	}
	data, err = io.ReadAll(archive)
	return header.Name, data, err
}

func damaged(cause error) error {
	if cause == nil {
		return nil
	}
	return view.Invalid("this is not a whole backup from tsalps cluster backup: %w", cause)
}

func notEmpty() error {
	return view.Conflict("the cluster has pipelines: restore into a new cluster")
}
