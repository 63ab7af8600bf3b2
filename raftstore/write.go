package raftstore

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/pipeline"
)

// NewID returns a name that nothing has had, and that is safe in a file's name.
func NewID() string {
	const length = 16 // That is 80 random bits.
	return strings.ToLower(rand.Text()[:length])
}

// Commit records a decision on a pipeline. With stages it makes them and the settings
// the plan of the decision's epoch, which must be later than any before; without, the plan
// stays. A decision that has been overtaken gets ErrStale.
func (s *Store) Commit(
	ctx context.Context, name string, decision Decision, stages []pipeline.StagePlan, settings pipeline.Settings,
) error {
	return s.write(ctx, command{Kind: decide, Name: name, Decision: decision, Stages: stages, PlanSettings: settings})
}

// Put stores a pipeline if its Version is still the stored one, which is 0 for
// a new pipeline, and otherwise gives ErrStale. The decisions are added to the
// stored ones. The stored memory stays, and so does the checkpoint unless the record has Discarded it.
func (s *Store) Put(ctx context.Context, record Pipeline, decisions ...Decision) error {
	record.Decisions, record.Checkpoint, record.Memory = decisions, pipeline.Checkpoint{}, nil
	return s.write(ctx, command{Kind: put, Name: record.Definition.Name, Record: record})
}

// Remember replaces the memory of a pipeline, and leaves its Version alone. It gives ErrStale for one that is gone.
func (s *Store) Remember(ctx context.Context, name, pipelineID string, memory []byte) error {
	return s.write(ctx, command{Kind: remember, Name: name, ID: pipelineID, Memory: memory})
}

// SetFreeze replaces the freeze.
func (s *Store) SetFreeze(ctx context.Context, next Freeze) error {
	return s.write(ctx, command{Kind: freeze, Freeze: next})
}

// Delete forgets a pipeline.
func (s *Store) Delete(ctx context.Context, pipelineID string) error {
	return s.write(ctx, command{Kind: remove, ID: pipelineID})
}

// Resume commits a new attempt of a lone store's pipeline, and returns the checkpoint that it starts from.
func (s *Store) Resume(
	ctx context.Context, name string,
) (pipelineID string, attempt uint64, from pipeline.Checkpoint, err error) {
	if _, err := s.Lead(ctx); err != nil {
		return "", 0, from, err
	}
	record, _ := s.Pipeline(name)
	if record.ID == "" {
		record.ID, record.Definition.Name = NewID(), name
	}
	if record.Wanted == WantStopped {
		record.Wanted = WantRunning
	}
	record.Attempt, record.Lead, record.Began = record.Attempt+1, loneID, record.Revision
	if err := s.Put(ctx, record); err != nil {
		return "", 0, from, err
	}
	fenced, _ := s.Pipeline(name)
	return record.ID, record.Attempt, fenced.Checkpoint, nil
}

// PutWorker adds or replaces a worker.
func (s *Store) PutWorker(ctx context.Context, worker Worker) error {
	return s.write(ctx, command{Kind: putWorker, Worker: worker})
}

// RemoveWorker forgets a worker.
func (s *Store) RemoveWorker(ctx context.Context, name string) error {
	return s.write(ctx, command{Kind: removeWorker, Name: name})
}

// Configure replaces the settings.
func (s *Store) Configure(ctx context.Context, settings Settings) error {
	return s.write(ctx, command{Kind: configure, Settings: settings})
}

// Advance raises the index to the present time in microseconds, which no count of changes overtakes.
// Workers ignore an index below one that they have seen, and may have seen entries that a Recover has lost.
func (s *Store) Advance(ctx context.Context) error {
	return s.AdvanceTo(ctx, uint64(s.Now().UnixMicro()))
}

// AdvanceTo raises the index to at least floor. The first gives the cluster its id.
func (s *Store) AdvanceTo(ctx context.Context, floor uint64) error {
	return s.write(ctx, command{Kind: advance, Floor: floor, ID: NewID()})
}

// Import takes the pipelines of an export into a store that has none. The cluster that they came from
// may have made more attempts since, so theirs go on from the present time in milliseconds.
// Its clock goes on too, since a checkpoint may have state under the number of a member that is gone.
func (s *Store) Import(ctx context.Context, state State, members []*Member) error {
	if err := s.Advance(ctx); err != nil {
		return err
	}
	all := Batch{Pipelines: slices.Collect(maps.Values(state.Pipelines)), Members: members}
	return s.writeInPieces(ctx, command{Kind: importAll, Floor: uint64(s.Now().UnixMilli()), Clock: state.Clock}, all)
}

// write commits a command, and returns the state's answer to it.
func (s *Store) write(ctx context.Context, c command) error {
	if c.Version = formatVersion; c.Kind != stage {
		c.Request = requestOf(ctx)
	}
	entry, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return s.log.Append(ctx, entry)
}
