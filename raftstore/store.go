// Package raftstore keeps what a cluster must not lose in a state machine that Raft
// replicates: pipelines with their plans, attempts and checkpoints, the members of groups, workers and settings.
//
// Open gives a lone store, in memory or on disk, whose calls wait for it to elect
// itself. OpenMember gives one server of a group, which answers ErrNotLeader
// unless it leads. A Store is safe for concurrent use.
package raftstore

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
)

const (
	loneID = "local"
	// logEntries is how long the log grows at least before a snapshot replaces it. A plan can take tens of kilobytes.
	logEntries = 128
	// leaderTimeout is the silence that a follower bears. It stands for election within three of them.
	leaderTimeout = 500 * time.Millisecond
)

// The reasons for which a store does not answer.
var (
	ErrClosed    = errors.New("the decision log is closed")
	ErrNotLeader = errors.New("this server is not the leader")
	// ErrUncertain is for a change that may or may not have been committed.
	ErrUncertain = errors.New("the leader lost its majority before the change was confirmed")
)

// Store is a running Raft node.
type Store struct {
	raft    *raft.Raft
	log     Log
	machine *machine
	storage storage
	// streams is nil in a lone store.
	streams *streams
	self    Server
	// fresh says that no earlier process left anything to catch up with.
	fresh bool
	// displaced says that a damaged log lies beside this one.
	displaced bool

	leadership leadership
	closing    chan struct{}
	following  sync.WaitGroup
	// asking is read-locked by each request to Raft, which may never answer one that a shutdown overtakes.
	asking sync.RWMutex
	// staging is held while the pieces of one batch are written.
	staging sync.Mutex
	waiting commitQueue
}

// Open starts a lone store that keeps its log in directory, or in memory if that is empty.
func Open(directory string) (*Store, error) {
	s, err := open(directory, func(s *Store) error {
		if _, err := s.storage.votes.Get([]byte(identityKey)); err == nil {
			return errors.New("it belongs to a server: use another directory")
		}
		address, loopback := raft.NewInmemTransport(loneID)
		return s.start(loopback, raft.Server{ID: loneID, Address: address}, true)
	})
	if errors.Is(err, errDamaged) {
		err = fmt.Errorf("%w; put back a good copy, or start afresh with another --data", err)
	}
	return s, err
}

// HasLog reports whether a store has been opened in directory.
func HasLog(directory string) bool { return exists(filepath.Join(directory, logFile)) }

// Reopen is Open for a directory that must hold a log already.
func Reopen(directory string) (*Store, error) {
	if _, err := os.Stat(filepath.Join(directory, logFile)); err != nil {
		return nil, fmt.Errorf("%q holds no log of tsalps run: %w", directory, err)
	}
	return Open(directory)
}

func open(directory string, start func(*Store) error) (*Store, error) {
	s := &Store{machine: newMachine(), closing: make(chan struct{})}
	s.log, s.leadership.changed = raftLog{s}, make(chan struct{})
	var err error
	if s.storage, err = openStorage(directory); err == nil {
		var used bool
		if used, err = raft.HasExistingState(s.storage.logs, s.storage.votes, s.storage.snapshots); err == nil {
			s.fresh = !used
			err = start(s)
		}
		if err == nil {
			return s, nil
		}
		err = errors.Join(err, s.storage.close())
	}
	return nil, fmt.Errorf("cannot open the decision log in %q: %w", directory, err)
}

func raftConfig(id raft.ServerID) *raft.Config {
	config := raft.DefaultConfig()
	config.LocalID = id
	config.Logger = hclog.NewNullLogger()
	config.HeartbeatTimeout, config.ElectionTimeout, config.LeaderLeaseTimeout = leaderTimeout+1, leaderTimeout+1, leaderTimeout
	config.SnapshotInterval, config.SnapshotThreshold, config.TrailingLogs = time.Hour, math.MaxUint64, logEntries // See compact.
	config.ShutdownOnRemove = false
	return config
}

// start runs Raft. If the store is fresh and may found a group, it is that group's only member.
func (s *Store) start(network raft.Transport, self raft.Server, found bool) (err error) {
	config, disk := raftConfig(self.ID), s.storage
	if s.fresh && found {
		alone := raft.Configuration{Servers: []raft.Server{self}}
		if err := raft.BootstrapCluster(config, disk.logs, disk.votes, disk.snapshots, network, alone); err != nil {
			return err
		}
	}
	state := &clusterWatch{FSM: s.machine, store: s}
	if s.raft, err = raft.NewRaft(config, state, disk.logs, disk.votes, disk.snapshots, network); err != nil {
		return err
	}
	s.following.Go(s.followElections)
	s.following.Go(s.compact)
	if len(s.Servers()) != 1 {
		return nil
	}
	// A follower whose timeout is shortened stops waiting for a leader at once.
	// Timeouts that were short all along would keep an idle node busy.
	shorter := s.raft.ReloadableConfig()
	shorter.HeartbeatTimeout--
	return s.raft.ReloadConfig(shorter)
}

// ask makes a request of Raft, and puts its errors in our terms.
func (s *Store) ask(request func() error) error {
	s.asking.RLock()
	defer s.asking.RUnlock()
	select {
	case <-s.closing:
		return ErrClosed
	default:
	}
	switch err := request(); {
	case errors.Is(err, raft.ErrNotLeader), errors.Is(err, raft.ErrLeadershipTransferInProgress):
		return ErrNotLeader
	case errors.Is(err, raft.ErrLeadershipLost):
		return ErrUncertain
	default:
		return err
	}
}

// Verify returns nil if this node still leads, and has applied all that was
// committed before the call. The reads that follow it are linearizable.
func (s *Store) Verify(ctx context.Context) error {
	return errors.Join(s.log.Verify(), ctx.Err(), s.machine.failure())
}

// Close hands over the leadership, if it can, and stops the node once the writes under way are done. Call it once.
func (s *Store) Close() error {
	s.Resign()
	close(s.closing)
	s.following.Wait()
	s.asking.Lock()
	defer s.asking.Unlock()
	stopped := s.raft.Shutdown()
	if s.streams != nil {
		_ = s.streams.Close() // Raft waits for calls to silent peers, which this ends.
	}
	return errors.Join(stopped.Error(), s.storage.close())
}
