package servers

import (
	"context"
	"fmt"
	"time"

	"github.com/tsalps/tsalps/controller/cluster/health"
	"github.com/tsalps/tsalps/pipeline/sleep"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/transport"
)

// A server that has lost its data and is started with no --join takes itself for the first, and founds a cluster.
// Only the servers of its old one know better, so they keep telling each address whom they expect there.
const (
	expect         transport.Call[expectation, transport.Empty] = "server.expect"
	expectInterval                                              = time.Second
)

// expectation says which server a cluster has at the address that it is sent to.
type expectation struct {
	Server raftstore.Server
	// Sender is the address of a server of that cluster.
	Sender string
}

// SendExpectations returns when ctx ends. A follower leaves it to its leader, if it has one.
func (g *Group) SendExpectations(ctx context.Context) {
	for sleep.For(ctx, expectInterval) == nil {
		self := g.store.Self()
		if current, known := g.store.Leader(); known && current.ID != self.ID {
			continue
		}
		for _, server := range g.store.Servers() {
			if server.Address != self.Address {
				patient, cancel := context.WithTimeout(ctx, health.Timeout)
				_, _ = expect.Do(patient, g.node, server.Address, expectation{server, self.Address}) // It may well be down.
				cancel()
			}
		}
	}
}

// hearExpectation has a server that is a cluster by itself give way, unless users have come to rely on that cluster.
func (g *Group) hearExpectation(_ context.Context, e expectation) (none transport.Empty, err error) {
	self, voters := g.store.Self(), g.store.Servers()
	if e.Server.ID == self.ID || len(voters) != 1 || voters[0].ID != self.ID || !g.store.Ready() {
		return none, nil
	}
	rivalry := fmt.Errorf("this server has started a new cluster, but the cluster at %s has its server %q at this address: "+
		"to be that server again, empty --data and start with --join %[1]s; "+
		"or else run 'tsalps cluster remove %[2]s' there, or stop that cluster",
		e.Sender, e.Server.Name)
	if len(g.store.Export().Pipelines) > 0 {
		g.toldOfRival.Do(func() { g.log.Error("there are two clusters", "error", rivalry) })
		return none, nil
	}
	select {
	case g.refused <- rivalry:
	default:
	}
	return none, nil
}

// Refused tells if the server should end, because it has founded a cluster beside the one that it belongs to.
func (g *Group) Refused() <-chan error { return g.refused }
