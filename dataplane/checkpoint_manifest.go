package dataplane

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/tsalps/tsalps/dataplane/eventtime"
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/statemgr"
	"github.com/tsalps/tsalps/statemgr/blob"
)

// manifestVersion covers the manifest, the segments that it lists, the hashing of keys and their shards.
const manifestVersion = 1

// manifest is a checkpoint. Its maps go by pipeline.Step.StateKey, so it does not depend on the plan, or on steps without state.
type manifest struct {
	Version    int                       `json:"version"`
	Records    pipeline.RecordCounts     `json:"records"`
	Sources    map[string]sourceState    `json:"sources"`
	Aggregates map[string]aggregateState `json:"aggregates"`
	Sinks      map[string][]byte         `json:"sinks"`
	// Group is set for a group, whose one keyed stage has the state of all members.
	Group *bookState `json:"group,omitempty"`
}

type sourceState struct {
	Position []byte `json:"position"`
	// Records is the number of the next record.
	Records    int64                       `json:"records,omitempty"`
	Ended      bool                        `json:"ended,omitempty"`
	Partitions map[int]eventtime.Partition `json:"partitions,omitempty"`
}

// aggregateState is that of any keyed step.
type aggregateState struct {
	// Ended is set once the stage has seen all its input.
	Ended bool `json:"ended,omitempty"`
	// ClosedUntil is the step's frontier, such as the end of the last window that was written.
	ClosedUntil int64           `json:"closed_until"`
	Ledger      statemgr.Ledger `json:"ledger"`
	Pulse       step.Pulse      `json:"pulse,omitzero"`
	// Held is the rows of state, for which a restore makes room.
	Held int `json:"held,omitempty"`
}

// segments returns the blobs of state that the manifest needs, by name.
func (m *manifest) segments() map[string]statemgr.Segment {
	all := map[string]statemgr.Segment{}
	for _, aggregate := range m.Aggregates {
		for _, segment := range aggregate.Ledger.Segments {
			all[segment.Blob] = segment
		}
	}
	if m.Group != nil {
		for _, page := range m.Group.Ledger.Segments {
			all[page.Blob] = page
		}
	}
	return all
}

// ErrStateUnused refuses a start that would drop saved state. In a cluster it is apply that asks about that.
var ErrStateUnused = errors.New("the checkpoint holds state that no step of the edited pipeline can use")

// checkUsed returns ErrStateUnused unless every source and aggregate in the manifest is still in spec.
func (m *manifest) checkUsed(spec *pipeline.Spec) error {
	for _, key := range slices.Concat(slices.Collect(maps.Keys(m.Sources)), slices.Collect(maps.Keys(m.Aggregates))) {
		if !slices.ContainsFunc(spec.Steps, func(step *pipeline.Step) bool { return step.StateKey() == key }) {
			return fmt.Errorf("%w: %s", ErrStateUnused, key)
		}
	}
	return nil
}

// loadManifest returns an empty manifest where there is no checkpoint.
func loadManifest(ctx context.Context, store blob.Store, from pipeline.Checkpoint) (*manifest, error) {
	loaded := &manifest{Version: manifestVersion}
	if from.Number == 0 {
		return loaded, nil
	}
	data, err := loadBlob(ctx, store, from.Manifest, from.Checksum)
	if err != nil {
		return nil, err
	}
	var versioned struct{ Version int }
	if err := json.Unmarshal(data, &versioned); err != nil || versioned.Version != manifestVersion {
		return nil, fmt.Errorf("the checkpoint has version %d, and this tsalps reads %d; upgrade it",
			versioned.Version, manifestVersion)
	}
	return loaded, json.Unmarshal(data, loaded)
}

// errChecksum is what a damaged blob gives.
var errChecksum = errors.New("its checksum is wrong")

// loadBlob gives an *Interruption unless the blob is surely lost.
func loadBlob(ctx context.Context, store blob.Store, name string, checksum uint64) ([]byte, error) {
	data, err := store.Get(ctx, name, func(data []byte) error {
		if xxh3.Hash(data) != checksum {
			return errChecksum
		}
		return nil
	})
	switch {
	case err == nil:
		return data, nil
	case errors.Is(err, errChecksum):
		return nil, damage(blob.Locate(store, name), errChecksum)
	case errors.Is(err, fs.ErrNotExist):
		return nil, damage(blob.Locate(store, name), fs.ErrNotExist)
	default:
		return nil, &Interruption{Cause: err}
	}
}

// damage offers no earlier checkpoint, since going back would repeat output.
func damage(name string, cause error) error {
	return fmt.Errorf("the checkpoint is damaged: %s: %w; put back a good copy and start again, or else move the output away "+
		"and start afresh: with tsalps apply FILE --discard-state in a cluster, or with another --data for tsalps run", name, cause)
}
