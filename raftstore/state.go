package raftstore

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/raft"

	"github.com/tsalps/tsalps/pipeline"
)

const (
	// formatVersion is the version of the commands, the snapshots and the directory that holds them.
	formatVersion = 1
	// keptDecisions is how many of a pipeline's decisions the state remembers.
	keptDecisions = 100
)

// ErrStale refuses a decision that was made without knowing the latest plan.
var ErrStale = errors.New("a later plan has been committed")

// Decision is why a pipeline's plan changed, or why it did not.
type Decision struct {
	At time.Time `json:"at"`
	// Epoch is that of the plan in force after the decision.
	Epoch  uint64 `json:"epoch"`
	Action string `json:"action"`
	Reason string `json:"reason"`
	// Numbers is the evidence for it. The store does not look inside.
	Numbers json.RawMessage `json:"numbers,omitempty"`
}

// History is what the store holds of one pipeline. Readers must not change it.
type History struct {
	// Plan is the latest, and has epoch 0 if there is none.
	Plan pipeline.Plan `json:"plan"`
	// Decisions holds the recent ones, the oldest first.
	Decisions []Decision `json:"decisions"`
}

// command is one entry of the log.
type command struct {
	Version  uint64   `json:"version"`
	Pipeline string   `json:"pipeline"`
	Decision Decision `json:"decision"`
	// Stages is the new plan, or empty if the plan stays.
	Stages []pipeline.StagePlan `json:"stages,omitempty"`
}

// snapshot is the whole state, as it is stored.
type snapshot struct {
	Version   uint64             `json:"version"`
	Pipelines map[string]History `json:"pipelines"`
}

// state is the replicated state machine. It reads no clock and has no effects,
// and it replaces a History instead of changing it, so that copies stay valid.
type state struct {
	mutex     sync.RWMutex
	pipelines map[string]History
	// unreadable is set by an entry that could not be applied. From there on the state cannot be trusted.
	unreadable error
}

func (s *state) history(name string) (History, error) {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	return s.pipelines[name], s.unreadable
}

// Apply implements raft.FSM. It returns an error or nil.
func (s *state) Apply(entry *raft.Log) any {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var next command
	malformed := json.Unmarshal(entry.Data, &next)
	if err := cmp.Or(checkVersion(next.Version), malformed); err != nil {
		s.unreadable = fmt.Errorf("entry %d of the log: %w", entry.Index, err)
	}
	if s.unreadable != nil {
		return s.unreadable
	}
	history, epoch := s.pipelines[next.Pipeline], next.Decision.Epoch
	if epoch < history.Plan.Epoch || epoch == history.Plan.Epoch && len(next.Stages) > 0 {
		return fmt.Errorf("epoch %d of pipeline %q: %w", epoch, next.Pipeline, ErrStale)
	}
	if len(next.Stages) > 0 {
		history.Plan = pipeline.Plan{Epoch: epoch, Stages: next.Stages}
	}
	forgotten := max(len(history.Decisions)+1-keptDecisions, 0)
	history.Decisions = slices.Concat(history.Decisions[forgotten:], []Decision{next.Decision})
	s.pipelines[next.Pipeline] = history
	return nil
}

// Snapshot implements raft.FSM.
func (s *state) Snapshot() (raft.FSMSnapshot, error) {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	return &snapshot{Version: formatVersion, Pipelines: maps.Clone(s.pipelines)}, s.unreadable
}

// Restore implements raft.FSM.
func (s *state) Restore(stored io.ReadCloser) error {
	restored := snapshot{Pipelines: map[string]History{}}
	if err := json.NewDecoder(stored).Decode(&restored); err != nil {
		return err
	}
	if err := checkVersion(restored.Version); err != nil {
		return err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.pipelines, s.unreadable = restored.Pipelines, nil
	return nil
}

// Persist implements raft.FSMSnapshot. Raft cancels the sink after an error.
func (s *snapshot) Persist(sink raft.SnapshotSink) error {
	if err := json.NewEncoder(sink).Encode(s); err != nil {
		return err
	}
	return sink.Close()
}

// Release implements raft.FSMSnapshot.
func (*snapshot) Release() {}

func checkVersion(version uint64) error {
	if version > formatVersion {
		return fmt.Errorf("a later tsalps wrote it in format %d, and this one reads format %d: upgrade, or use another directory",
			version, formatVersion)
	}
	return nil
}
