// Package raftstore keeps each pipeline's plan and recent decisions in a state
// machine that Raft replicates. The group has one node, in memory or on disk.
//
// A Store is safe for concurrent use. Opening it waits for no election: the
// calls that need a leader do, and a lone node elects itself at once.
package raftstore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"github.com/tsalps/tsalps/pipeline"
)

const (
	nodeID = "local"
	// logEntries is how long the log grows before a snapshot replaces it. A plan can take tens of kilobytes.
	logEntries       = 128
	snapshotInterval = 10 * time.Second
)

// ErrClosed is what a closed Store answers.
var ErrClosed = errors.New("the decision log is closed")

// Store is a running Raft node.
type Store struct {
	raft    *raft.Raft
	state   state
	storage storage
	// fresh says that no earlier process left anything to catch up with.
	fresh bool
	// settled is closed once the node leads and has applied its log, or has given up with leadErr.
	settled chan struct{}
	leadErr error
	closing chan struct{}
	// commits is read-locked by each commit: Raft may never answer one that a shutdown overtakes.
	commits sync.RWMutex
}

// Open starts a node that keeps its log in directory, or in memory if that is empty.
func Open(directory string) (*Store, error) {
	if directory == "" {
		return start(memoryStorage())
	}
	var store *Store
	disk, err := diskStorage(directory)
	if err == nil {
		if store, err = start(disk); err == nil {
			return store, nil
		}
		err = errors.Join(err, disk.close())
	}
	return nil, fmt.Errorf("cannot open the decision log in %q: %w", directory, err)
}

func start(storage storage) (*Store, error) {
	config := raft.DefaultConfig()
	config.LocalID = nodeID
	config.Logger = hclog.NewNullLogger()
	config.SnapshotInterval, config.SnapshotThreshold, config.TrailingLogs = snapshotInterval, logEntries, logEntries
	address, transport := raft.NewInmemTransport(nodeID)

	used, err := raft.HasExistingState(storage.logs, storage.votes, storage.snapshots)
	if err == nil && !used {
		members := raft.Configuration{Servers: []raft.Server{{ID: nodeID, Address: address}}}
		err = raft.BootstrapCluster(config, storage.logs, storage.votes, storage.snapshots, transport, members)
	}
	if err != nil {
		return nil, err
	}
	s := &Store{
		state:   state{pipelines: map[string]History{}},
		storage: storage,
		fresh:   !used,
		settled: make(chan struct{}),
		closing: make(chan struct{}),
	}
	if s.raft, err = raft.NewRaft(config, &s.state, storage.logs, storage.votes, storage.snapshots, transport); err != nil {
		return nil, err
	}
	go func() {
		s.leadErr = s.lead()
		close(s.settled)
	}()
	return s, nil
}

// lead wins the election and applies what earlier processes committed.
func (s *Store) lead() error {
	// A follower whose timeout is shortened stops waiting for a leader at once.
	// Timeouts that were short all along would keep an idle node busy.
	shorter := s.raft.ReloadableConfig()
	shorter.HeartbeatTimeout--
	if err := s.raft.ReloadConfig(shorter); err != nil {
		return err
	}
	select {
	case <-s.closing:
		return ErrClosed
	case <-s.raft.LeaderCh():
	}
	if err := s.raft.Barrier(0).Error(); err != nil {
		return err
	}
	// Runs that are shorter than snapshotInterval would let the log grow for ever.
	first, err := s.storage.logs.FirstIndex()
	if err == nil && s.raft.LastIndex() > first+2*logEntries {
		return s.raft.Snapshot().Error()
	}
	return err
}

func (s *Store) awaitLeader(ctx context.Context) error {
	select {
	case <-s.settled:
		return s.leadErr
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Ready reports whether the node can commit without waiting for an election.
func (s *Store) Ready() bool {
	select {
	case <-s.settled:
		return s.leadErr == nil && s.raft.State() == raft.Leader
	default:
		return false
	}
}

// History returns what has been committed for a pipeline. It waits for the
// election only if an earlier process left a log.
func (s *Store) History(ctx context.Context, name string) (History, error) {
	if !s.fresh {
		if err := s.awaitLeader(ctx); err != nil {
			return History{}, err
		}
	}
	return s.state.history(name)
}

// Commit records a decision on a pipeline. With stages it makes them the plan of
// the decision's epoch, which must be later than any before; without, the plan
// stays. A decision that has been overtaken gets ErrStale.
func (s *Store) Commit(ctx context.Context, name string, decision Decision, stages []pipeline.StagePlan) error {
	entry, err := json.Marshal(command{Version: formatVersion, Pipeline: name, Decision: decision, Stages: stages})
	if err != nil {
		return err
	}
	if err := s.awaitLeader(ctx); err != nil {
		return err
	}
	s.commits.RLock()
	defer s.commits.RUnlock()
	applied := s.raft.Apply(entry, 0)
	if err := applied.Error(); errors.Is(err, raft.ErrRaftShutdown) {
		return ErrClosed
	} else if err != nil {
		return err
	}
	refusal, _ := applied.Response().(error)
	return refusal
}

// Close stops the node once the writes under way are done. Call it once.
func (s *Store) Close() error {
	close(s.closing)
	<-s.settled
	s.commits.Lock()
	defer s.commits.Unlock()
	return errors.Join(s.raft.Shutdown().Error(), s.storage.close())
}
