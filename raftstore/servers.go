package raftstore

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"github.com/tsalps/tsalps/transport"
)

const (
	// peerTimeout bounds one call to another server, and peerConnections those that are kept open to it.
	peerTimeout     = 5 * time.Second
	peerConnections = 3
)

// Server is a member of the group.
type Server struct {
	Name string
	// ID belongs to its directory, so a server that has lost its log is another member and cannot vote as the old one.
	ID      string
	Address string
	Voter   bool
}

func (s Server) raftID() raft.ServerID { return raft.ServerID(s.ID + "@" + s.Name) }

func (s Server) raftAddress() raft.ServerAddress { return raft.ServerAddress(s.ID + "@" + s.Address) }

func (s Server) asVoter() raft.Server { return raft.Server{ID: s.raftID(), Address: s.raftAddress()} }

func serverOf(member raft.Server) Server {
	id, name, _ := strings.Cut(string(member.ID), "@")
	_, address, _ := strings.Cut(string(member.Address), "@")
	return Server{Name: name, ID: id, Address: address, Voter: member.Suffrage == raft.Voter}
}

// Config describes one server of a group.
type Config struct {
	Name      string
	Directory string
	Node      *transport.Node
	// Joining keeps a server with no log from founding a group of its own. It waits to be admitted instead.
	Joining bool
	// Log is told of damage.
	Log *slog.Logger
}

// OpenMember starts one server of a group. One that is Joining sets a damaged log aside, and
// waits to be admitted as a new member. So it cannot vote on what it has forgotten.
func OpenMember(config Config) (*Store, error) {
	s, err := config.open()
	if !errors.Is(err, errDamaged) {
		return s, err
	}
	if !config.Joining {
		return nil, fmt.Errorf("%w; start it with --join and the other servers or, if there are none, "+
			"start a new cluster with another --data and restore a backup", err)
	}
	if failure := setAside(config.Directory); failure != nil {
		return nil, errors.Join(err, failure)
	}
	config.Log.Error("the log is set aside, and the other servers will send theirs; if most of them have none, restore a backup",
		"error", err, "kept", config.Directory+asideSuffix)
	return config.open()
}

// Displaced reports whether the server has set a damaged log aside. It then never founds a group, since it has been in one.
func (s *Store) Displaced() bool { return s.displaced }

func (config Config) open() (*Store, error) {
	return open(config.Directory, func(s *Store) (err error) {
		if s.displaced = exists(config.Directory + asideSuffix); s.displaced && s.fresh && !config.Joining {
			return fmt.Errorf("its log was damaged, and is now in %q: start it with --join and the other servers",
				config.Directory+asideSuffix)
		}
		if s.self, err = s.storage.identify(config.Name, s.fresh); err != nil {
			return err
		}
		if err := s.storage.recallCluster(config.Node); err != nil {
			return err
		}
		s.self.Address = config.Node.Address()
		s.streams = newStreams(config.Node, s.self)
		network := raft.NewNetworkTransportWithLogger(s.streams, peerConnections, peerTimeout, hclog.NewNullLogger())
		if err := s.start(network, s.self.asVoter(), !config.Joining); err != nil {
			return errors.Join(err, network.Close())
		}
		s.streams.group.Store(s.raft)
		return nil
	})
}

// HandleMistaken has the store tell of each process that dials this server's address for another member of a Raft group.
func (s *Store) HandleMistaken(handler func(from transport.Peer)) {
	s.streams.node.HandleUnserved(func(wanted string, from transport.Peer) {
		if id, isRaft := strings.CutPrefix(wanted, protocol); isRaft && id != s.self.ID {
			handler(from)
		}
	})
}

// Self returns this server. Its Voter is not set: see Servers.
func (s *Store) Self() Server { return s.self }

// Servers returns the members, as far as this server knows.
func (s *Store) Servers() []Server { return s.log.Servers() }

// Voters returns those of the Servers that have a vote.
func (s *Store) Voters() []Server {
	return slices.DeleteFunc(s.Servers(), func(server Server) bool { return !server.Voter })
}

// Addresses returns those of the members.
func (s *Store) Addresses() []string {
	var addresses []string
	for _, server := range s.Servers() {
		addresses = append(addresses, server.Address)
	}
	return addresses
}

// Leader returns the leader, if this server knows of one.
func (s *Store) Leader() (Server, bool) { return s.log.Leader() }

// Admit adds a server or changes its address, and gives it a vote if Voter is set, which
// it should be only once the server has caught up. It never takes a vote away.
func (s *Store) Admit(server Server) error {
	return s.ask(func() error {
		if server.Voter {
			return s.raft.AddVoter(server.raftID(), server.raftAddress(), 0, 0).Error()
		}
		return s.raft.AddNonvoter(server.raftID(), server.raftAddress(), 0, 0).Error()
	})
}

// Expel takes a server out of the group.
func (s *Store) Expel(server Server) error {
	return s.ask(func() error { return s.raft.RemoveServer(server.raftID(), 0, 0).Error() })
}

// Recover makes the stopped server in directory the only member of its group, with all that
// its log holds. It is for a majority that is gone for good; the others must join again empty.
func Recover(directory string) (Server, error) {
	if _, err := os.Stat(filepath.Join(directory, logFile)); err != nil {
		return Server{}, fmt.Errorf("%q holds no server's log: %w", directory, err)
	}
	disk, err := openStorage(directory)
	if err != nil {
		return Server{}, fmt.Errorf("cannot open the decision log in %q: %w", directory, err)
	}
	self, err := disk.identity()
	if err == nil {
		// The server corrects its address when it starts.
		_, nowhere := raft.NewInmemTransport(self.raftAddress())
		alone := raft.Configuration{Servers: []raft.Server{self.asVoter()}}
		err = raft.RecoverCluster(raftConfig(self.raftID()), newMachine(), disk.logs, disk.votes, disk.snapshots, nowhere, alone)
	}
	if err := errors.Join(err, disk.close()); err != nil {
		return Server{}, fmt.Errorf("cannot recover the server in %q: %w", directory, err)
	}
	return self, nil
}

// Found makes a server that is Joining the only member of a new group. It does nothing to one that has a log, or has voted.
func (s *Store) Found() error {
	return s.ask(func() error {
		err := s.raft.BootstrapCluster(raft.Configuration{Servers: []raft.Server{s.self.asVoter()}}).Error()
		if errors.Is(err, raft.ErrCantBootstrap) {
			return nil
		}
		return err
	})
}
