package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/controller/grouping"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
	"github.com/tsalps/tsalps/statemgr/blob"
)

// largestEntry bounds the memory that one entry of a backup can take.
const largestEntry = 4 << 30

// Contents is what a backup holds beside its blobs, ready for raftstore.Store.Import.
type Contents struct {
	State   raftstore.State
	Members []*raftstore.Member
	// Pipelines counts the users', in groups or not.
	Pipelines int
}

// Read puts the blobs of a backup in a store, its modules as those of owner, and returns the rest with no attempt live.
// A damaged one gives view.ErrInvalid.
func Read(ctx context.Context, in io.Reader, blobs blob.Store, owner string) (none Contents, err error) {
	state, err := unpack(ctx, in, blobs, owner)
	if err != nil {
		return none, err
	}
	held, err := raftstore.Unpack(state.Members...)
	if err != nil {
		return none, damaged(err)
	}
	members := slices.DeleteFunc(held.Members, func(member *raftstore.Member) bool { return member.Wanted == raftstore.WantDeleted })
	if err := checkMembers(state.Pipelines, members); err != nil {
		return none, damaged(err)
	}
	restored := len(members)
	for name, record := range state.Pipelines {
		spec, err := record.Definition.Parse()
		if err != nil {
			return none, damaged(err)
		}
		if spec.Name != name || record.ID == "" || record.Revision == 0 || !holdsTogether(spec, &record) {
			return none, damaged(fmt.Errorf("its record of %q does not hold together", name))
		}
		if record.Live() {
			record = record.Ended(raftstore.Pending, "")
		}
		if !record.Group {
			record.Claims, restored = grouping.ClaimsOf(spec), restored+1
		}
		state.Pipelines[name] = record
	}
	return Contents{State: state, Members: members, Pipelines: restored}, nil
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
func unpack(ctx context.Context, in io.Reader, blobs blob.Store, owner string) (state raftstore.State, err error) {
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
		if blob.IsModule(blobName) {
			err = blob.PutModule(ctx, blobs, owner, data)
		} else {
			err = blobs.Put(ctx, blobName, data)
		}
		if errors.Is(err, fs.ErrNotExist) {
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

// matchesVertices reports whether a plan is for the vertices that are stored with it.
func matchesVertices(record *raftstore.Pipeline) bool {
	return slices.EqualFunc(record.Flink.Vertices, record.Plan.Stages, func(vertex pipeline.Vertex, stage pipeline.StagePlan) bool {
		return vertex.Name == stage.Name && stage.Parallelism > 0
	})
}
