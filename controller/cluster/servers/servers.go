// Package servers keeps the servers of a cluster one Raft group: they found it, join it, and are removed from it.
package servers

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tsalps/tsalps/controller/cluster/health"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/transport"
)

// callTimeout bounds a call to another server.
const callTimeout = 3 * time.Second

// identify returns the id of the server at an address.
const identify transport.Call[transport.Empty, string] = "server.identify"

// Config describes one server.
type Config struct {
	Node  *transport.Node
	Store *raftstore.Store
	// Settings are those that it was given. Empty ones leave the cluster's as they are.
	Settings raftstore.Settings
	// Join has the addresses of the servers that the user named. With Bootstrap they are all the first ones,
	// and start the cluster if none of them is in one.
	Join      []string
	Bootstrap bool
	Log       *slog.Logger
}

// Group is the servers, as one of them sees them. It is safe for concurrent use.
type Group struct {
	config Config
	node   *transport.Node
	store  *raftstore.Store
	log    *slog.Logger
	// changing is held from reading who is in the group until a change to that is committed.
	changing sync.Mutex

	refused     chan error
	toldOfRival sync.Once
}

// NewGroup does nothing until Serve is called.
func NewGroup(config Config) *Group {
	return &Group{config: config, node: config.Node, store: config.Store, log: config.Log, refused: make(chan error, 1)}
}

// Serve answers the other servers, but for Enrol, which the caller must bring to the leader.
func (g *Group) Serve() {
	g.store.HandleMistaken(g.giveWay)
	transport.Handle(g.node, identify, func(context.Context, transport.Empty) (string, error) { return g.store.Self().ID, nil })
	transport.Handle(g.node, enquire, func(context.Context, transport.Empty) (membership, error) { return g.membership(), nil })
}

// AsMember returns this server as its own log has it.
func (g *Group) AsMember() (raftstore.Server, bool) {
	self := g.store.Self()
	for _, server := range g.store.Servers() {
		if server.ID == self.ID && server.Address == self.Address {
			return server, true
		}
	}
	return self, false
}

func (g *Group) find(name string) (raftstore.Server, bool) {
	for _, server := range g.store.Servers() {
		if server.Name == name {
			return server, true
		}
	}
	return raftstore.Server{}, false
}

// answers reports whether a server is running at its address.
func (g *Group) answers(ctx context.Context, server raftstore.Server) bool {
	id, err := g.identify(ctx, server.Address)
	return err == nil && id == server.ID
}

func (g *Group) identify(ctx context.Context, address string) (id string, err error) {
	ctx, cancel := context.WithTimeout(ctx, health.Timeout)
	defer cancel()
	return identify.Do(ctx, g.node, address, transport.Empty{})
}

// Statuses lists the servers in order of name. It is for the leader.
func (g *Group) Statuses(ctx context.Context) []view.ServerStatus {
	servers := g.store.Servers()
	statuses := make([]view.ServerStatus, len(servers))
	var calls sync.WaitGroup
	for i, server := range servers {
		calls.Go(func() {
			statuses[i] = view.ServerStatus{Name: server.Name, Address: server.Address, State: "follower"}
			switch {
			case server.ID == g.store.Self().ID:
				statuses[i].State = "leader"
			case !g.answers(ctx, server):
				statuses[i].State = "lost"
			case !server.Voter:
				statuses[i].State = "joining"
			}
		})
	}
	calls.Wait()
	slices.SortFunc(statuses, func(a, b view.ServerStatus) int { return strings.Compare(a.Name, b.Name) })
	return statuses
}

// Remove takes the server of a name out of the group, and reports whether there was one.
// A leader that is asked to remove itself hands over, and gives raftstore.ErrNotLeader.
func (g *Group) Remove(ctx context.Context, name string) (found bool, err error) {
	g.changing.Lock()
	defer g.changing.Unlock()
	leaving, found := g.find(name)
	if !found {
		return false, nil
	}
	return true, g.remove(ctx, leaving)
}

func (g *Group) remove(ctx context.Context, leaving raftstore.Server) error {
	voters, running := 0, 0
	for _, server := range g.store.Servers() {
		if server.Voter && server.ID != leaving.ID {
			if voters++; g.answers(ctx, server) {
				running++
			}
		}
	}
	switch {
	case voters == 0:
		return view.Conflict("%s is the last server: a cluster needs one", leaving.Name)
	case 2*running <= voters:
		return view.Conflict("without %s, the %d of %d servers that run would be no majority: remove the lost ones first",
			leaving.Name, running, voters)
	case leaving.ID != g.store.Self().ID:
		return g.store.Expel(leaving)
	case g.store.Resign():
		return raftstore.ErrNotLeader
	default:
		return view.Conflict("%s leads, and no other server would take over: try again", leaving.Name)
	}
}
