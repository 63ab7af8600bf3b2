package checkpoint

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/tsalps/tsalps/dataplane/eventtime"
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/statemgr"
	"github.com/tsalps/tsalps/statemgr/blob"
	"github.com/tsalps/tsalps/transport"
)

// version covers the manifest, the segments that it lists, the hashing of keys and their shards.
const version = 1

// Manifest is a checkpoint. Its maps go by pipeline.Step.StateKey, so it does not depend on the plan, or on steps without state.
type Manifest struct {
	Version    int                    `json:"version"`
	Records    pipeline.RecordCounts  `json:"records"`
	Sources    map[string]SourceState `json:"sources"`
	Aggregates map[string]KeyedState  `json:"aggregates"`
	Sinks      map[string][]byte      `json:"sinks"`
	// Group is set for a group, whose one keyed stage has the state of all members.
	Group *Book `json:"group,omitempty"`
}

// SourceState is how far a source had read.
type SourceState struct {
	Position []byte `json:"position"`
	// Records is the number of the next record.
	Records    int64                       `json:"records,omitempty"`
	Ended      bool                        `json:"ended,omitempty"`
	Partitions map[int]eventtime.Partition `json:"partitions,omitempty"`
}

// KeyedState is how far a keyed step had come, and where its state is.
type KeyedState struct {
	// Ended is set once the stage has seen all its input.
	Ended bool `json:"ended,omitempty"`
	// ClosedUntil is the step's frontier, such as the end of the last window that was written.
	ClosedUntil int64           `json:"closed_until"`
	Ledger      statemgr.Ledger `json:"ledger"`
	Pulse       step.Pulse      `json:"pulse,omitzero"`
	// Held is the rows of state, for which a restore makes room.
	Held int `json:"held,omitempty"`
}

// NewManifest returns one with nothing in it but its counts.
func NewManifest(records pipeline.RecordCounts) *Manifest {
	return &Manifest{
		Version: version, Records: records,
		Sources: map[string]SourceState{}, Aggregates: map[string]KeyedState{}, Sinks: map[string][]byte{},
	}
}

// Point completes the pointer to a job's manifest, of which data is the JSON. That is to be stored under pointer.Manifest.
func (m *Manifest) Point(pointer *pipeline.Checkpoint, job transport.Job, data []byte) {
	pointer.Manifest, pointer.Checksum = BlobName(job, "%d.manifest", pointer.Number), xxh3.Hash(data)
	pointer.Bytes, pointer.Written, pointer.Records = int64(len(data)), int64(len(data)), m.Records
	for _, segment := range m.Segments() {
		if pointer.Bytes += int64(segment.Bytes); segment.Checkpoint == pointer.Number {
			pointer.Written += int64(segment.Bytes)
		}
	}
}

// Segments returns the blobs of state that the manifest needs, by name.
func (m *Manifest) Segments() map[string]statemgr.Segment {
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

// CheckUsed returns ErrStateUnused unless every source and aggregate in the manifest is still in spec.
func (m *Manifest) CheckUsed(spec *pipeline.Spec) error {
	for _, key := range slices.Concat(slices.Collect(maps.Keys(m.Sources)), slices.Collect(maps.Keys(m.Aggregates))) {
		if !slices.ContainsFunc(spec.Steps, func(step *pipeline.Step) bool { return step.StateKey() == key }) {
			return fmt.Errorf("%w: %s", ErrStateUnused, key)
		}
	}
	return nil
}

// Load returns the manifest that from points to, or an empty one where there is no checkpoint.
func Load(ctx context.Context, store blob.Store, from pipeline.Checkpoint) (*Manifest, error) {
	loaded := &Manifest{Version: version}
	if from.Number == 0 {
		return loaded, nil
	}
	data, err := loadBlob(ctx, store, from.Manifest, from.Checksum)
	if err != nil {
		return nil, err
	}
	var versioned struct{ Version int }
	if err := json.Unmarshal(data, &versioned); err != nil || versioned.Version != version {
		return nil, fmt.Errorf("the checkpoint has version %d, and this tsalps reads %d; upgrade it",
			versioned.Version, version)
	}
	return loaded, json.Unmarshal(data, loaded)
}
