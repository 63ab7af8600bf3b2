package cluster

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

// sendExpectations returns when ctx ends. A follower leaves it to its leader, if it has one.
func (c *Controller) sendExpectations(ctx context.Context) {
	for sleep.For(ctx, expectInterval) == nil {
		self := c.store.Self()
		if current, known := c.store.Leader(); known && current.ID != self.ID {
			continue
		}
		for _, server := range c.store.Servers() {
			if server.Address != self.Address {
				patient, cancel := context.WithTimeout(ctx, health.Timeout)
				_, _ = expect.Do(patient, c.node, server.Address, expectation{server, self.Address}) // It may well be down.
				cancel()
			}
		}
	}
}

// hearExpectation has a server that is a cluster by itself give way, unless users have come to rely on that cluster.
func (c *Controller) hearExpectation(_ context.Context, e expectation) (none transport.Empty, err error) {
	self, voters := c.store.Self(), c.store.Servers()
	if e.Server.ID == self.ID || len(voters) != 1 || voters[0].ID != self.ID || !c.store.Ready() {
		return none, nil
	}
	rivalry := fmt.Errorf("this server has started a new cluster, but the cluster at %s has its server %q at this address: "+
		"to be that server again, empty --data and start with --join %[1]s; "+
		"or else run 'tsalps cluster remove %[2]s' there, or stop that cluster",
		e.Sender, e.Server.Name)
	if len(c.store.Export().Pipelines) > 0 {
		c.toldOfRival.Do(func() { c.log.Error("there are two clusters", "error", rivalry) })
		return none, nil
	}
	select {
	case c.refused <- rivalry:
	default:
	}
	return none, nil
}

// Refused tells if the server should end, because it has founded a cluster beside the one that it belongs to.
func (c *Controller) Refused() <-chan error { return c.refused }
