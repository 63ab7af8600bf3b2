package raftstore

import (
	"context"
	"errors"
	"time"

	"github.com/hashicorp/raft"
)

// Log puts the commands of all servers in one order. It is Raft, but for in a simulation.
type Log interface {
	// Append returns the state's answer to an entry once that is committed, or else ErrNotLeader or ErrUncertain.
	Append(ctx context.Context, entry []byte) error
	// Verify returns nil if this server still leads, and has applied all that was committed before the call.
	Verify() error
	// Servers and Leader are as those of a Store.
	Servers() []Server
	Leader() (Server, bool)
	// Now reads the server's wall clock.
	Now() time.Time
}

// Over returns a store that writes to log, and the state machine to which the caller applies what that commits.
// Such a store holds no elections, admits no servers, and needs no Close.
func Over(log Log) (*Store, raft.FSM) {
	s := &Store{machine: newMachine(), log: log}
	return s, s.machine
}

// Now reads the server's wall clock, which may step either way. It is for times that go in the log, or come from it.
func (s *Store) Now() time.Time { return s.log.Now() }

// raftLog is the Log of a store that runs Raft.
type raftLog struct{ store *Store }

func (raftLog) Now() time.Time { return time.Now() }

func (l raftLog) Append(ctx context.Context, entry []byte) error {
	if l.store.streams == nil {
		if _, err := l.store.Lead(ctx); err != nil {
			return err
		}
	} else if err := ctx.Err(); err != nil {
		return err
	}
	return l.store.ask(func() error {
		applied := l.store.raft.Apply(entry, 0)
		if err := applied.Error(); err != nil {
			return err
		}
		refusal, _ := applied.Response().(error)
		return refusal
	})
}

func (l raftLog) Verify() error {
	s := l.store
	if !s.Ready() {
		return ErrNotLeader
	}
	err := s.ask(func() error {
		// VerifyLeader needs no write to the log, but counts the answers of servers that have no vote.
		if len(s.Voters()) < len(s.Servers()) {
			return s.raft.Barrier(0).Error()
		}
		return s.raft.VerifyLeader().Error()
	})
	if errors.Is(err, ErrUncertain) {
		return ErrNotLeader
	}
	return err
}

func (l raftLog) Servers() (servers []Server) {
	for _, member := range l.store.raft.GetConfiguration().Configuration().Servers {
		servers = append(servers, serverOf(member))
	}
	return servers
}

func (l raftLog) Leader() (Server, bool) {
	address, id := l.store.raft.LeaderWithID()
	return serverOf(raft.Server{ID: id, Address: address}), id != ""
}
