package raftstore

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/hashicorp/raft"
)

// formatVersion is the version of the commands, the snapshots and the directory that holds them.
// Format 2 adds freezes, memories and pins that expire, which a reader of format 1 would drop in silence.
// Format 3 adds groups with their members, batches, and checkpoints that share an entry.
// Format 4 adds the cluster's id. A server that dropped it from a snapshot would make another once it led.
const formatVersion = 4

// machine is the replicated state machine. It reads no clock and has no effects,
// and it replaces a record instead of changing it, so that copies stay valid.
type machine struct {
	mutex sync.RWMutex
	State
	indexes
	// staged is what State.Staged holds.
	staged     Batch
	compaction compaction
	// unreadable is set by an entry that could not be applied. From there on the state cannot be trusted.
	unreadable error
}

func newMachine() *machine {
	return &machine{State: emptyState(), indexes: newIndexes(), compaction: compaction{due: make(chan struct{}, 1)}}
}

func emptyState() State {
	return State{Version: formatVersion, Pipelines: map[string]Pipeline{}, Workers: map[string]Worker{}}
}

// Apply implements raft.FSM. It returns an error or nil.
func (m *machine) Apply(entry *raft.Log) any {
	var next command
	malformed := json.Unmarshal(entry.Data, &next)
	if malformed == nil && next.Piece != nil {
		next.unpacked, malformed = Unpack(next.Piece)
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if err := cmp.Or(checkVersion(next.Version), malformed); err != nil {
		m.unreadable = fmt.Errorf("entry %d of the log: %w", entry.Index, err)
	}
	if m.unreadable != nil {
		return m.unreadable
	}
	m.Index++
	defer m.noteEntry(&next)
	return m.executeOnce(&next)
}

// export needs the mutex.
func (m *machine) export() State {
	state := m.State
	state.Pipelines, state.Workers = maps.Clone(state.Pipelines), maps.Clone(state.Workers)
	return state
}

// capture returns everything at one moment, and leaves the packing of the members for later.
func (m *machine) capture() (snapshot, error) {
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	whole := snapshot{State: m.export(), members: make([]*Member, 0, m.members.Len())}
	for _, name := range slices.Sorted(maps.Keys(m.groups)) {
		m.groups[name].changes.Ascend(func(member *Member) bool {
			whole.members = append(whole.members, member)
			return true
		})
	}
	return whole, m.unreadable
}

func (m *machine) failure() error {
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	return m.unreadable
}

// Snapshot implements raft.FSM.
func (m *machine) Snapshot() (raft.FSMSnapshot, error) {
	m.compaction.begin()
	return m.capture()
}

// Restore implements raft.FSM.
func (m *machine) Restore(stored io.ReadCloser) error {
	state, err := ReadState(stored)
	if err != nil {
		return err
	}
	held, err := Unpack(state.Members...)
	if err != nil {
		return err
	}
	staged, err := Unpack(state.Staged...)
	if err != nil {
		return err
	}
	state.Members = nil
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.State, m.indexes, m.staged, m.unreadable = state, newIndexes(), staged, nil
	for name, record := range state.Pipelines {
		m.index(name, &record, 1)
	}
	for _, member := range held.Members {
		m.enter(member)
	}
	return nil
}

// ReadState reads a State from its JSON, and refuses one of a later format.
func ReadState(stored io.Reader) (State, error) {
	state := emptyState()
	malformed := json.NewDecoder(stored).Decode(&state)
	err := cmp.Or(checkVersion(state.Version), malformed)
	state.Version = formatVersion
	// JSON's null makes a map nil, to which the next entry could not add.
	if state.Pipelines == nil {
		state.Pipelines = map[string]Pipeline{}
	}
	if state.Workers == nil {
		state.Workers = map[string]Worker{}
	}
	return state, err
}

// snapshot is a State on its way to the disk.
type snapshot struct {
	State
	members []*Member
}

func (s snapshot) packed() (state State, err error) {
	state = s.State
	state.Members, err = Batch{Members: s.members}.pack()
	return state, err
}

// Persist implements raft.FSMSnapshot. Raft cancels the sink after an error.
func (s snapshot) Persist(sink raft.SnapshotSink) error {
	state, err := s.packed()
	if err != nil {
		return err
	}
	if err := json.NewEncoder(sink).Encode(state); err != nil {
		return err
	}
	return sink.Close()
}

// Release implements raft.FSMSnapshot.
func (snapshot) Release() {}

func checkVersion(version uint64) error {
	if version > formatVersion {
		return fmt.Errorf("a later tsalps wrote it in format %d, and this one reads format %d: upgrade, or use another directory",
			version, formatVersion)
	}
	return nil
}
