package raftstore

import (
	"context"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"

	"github.com/tsalps/tsalps/transport"
)

const (
	// protocol is followed by a server's id, so that no other server at its address is taken for it.
	protocol = "raft-"
	// Raft rests for up to ten seconds once a peer has failed a dozen calls, and would leave one that has
	// just come back waiting. So a call fails slowly: it dials every redialPause, for dialPatience.
	redialPause  = 200 * time.Millisecond
	dialPatience = 30 * time.Second
)

// streams carries Raft over a node's port. It implements raft.StreamLayer.
type streams struct {
	net.Listener
	node *transport.Node
	self Server
	open context.Context
	stop context.CancelFunc
	// group is set once Raft runs.
	group atomic.Pointer[raft.Raft]
}

func newStreams(node *transport.Node, self Server) *streams {
	s := &streams{Listener: node.Listener(protocol + self.ID), node: node, self: self}
	s.open, s.stop = context.WithCancel(context.Background())
	return s
}

func (s *streams) Dial(peer raft.ServerAddress, timeout time.Duration) (net.Conn, error) {
	id, address, _ := strings.Cut(string(peer), "@")
	for began := time.Now(); ; {
		ctx, cancel := context.WithTimeout(s.open, timeout)
		conn, err := s.node.Dial(ctx, address, protocol+id)
		cancel()
		if err == nil {
			return &stream{Conn: conn, release: context.AfterFunc(s.open, func() { _ = conn.Close() })}, nil
		}
		if time.Since(began) > dialPatience || !s.lists(peer) {
			return nil, err
		}
		select {
		case <-s.open.Done():
			return nil, err
		case <-time.After(redialPause):
		}
	}
}

// lists reports whether the group still has a member at that address.
func (s *streams) lists(peer raft.ServerAddress) bool {
	group := s.group.Load()
	return group != nil && slices.ContainsFunc(group.GetConfiguration().Configuration().Servers, func(member raft.Server) bool {
		return member.Address == peer
	})
}

func (s *streams) Addr() net.Addr { return peerAddress(s.self.raftAddress()) }

func (s *streams) Close() error {
	s.stop()
	return s.Listener.Close()
}

// stream is a connection that closes with its streams.
type stream struct {
	net.Conn
	release func() bool
}

func (s *stream) Close() error {
	s.release()
	return s.Conn.Close()
}

type peerAddress string

func (peerAddress) Network() string  { return "tcp" }
func (a peerAddress) String() string { return string(a) }
