package servers

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/transport"
)

// alone reports whether this server is a cluster by itself. One that began to join it and never got a vote does not count.
func (g *Group) alone() bool {
	voters := g.store.Voters()
	return len(voters) == 1 && voters[0].ID == g.store.Self().ID
}

// giveWay is told when another cluster's Raft looks for one of its servers here. Most likely that one has lost its data,
// was started with no --join, and has taken itself for the first. It ends, unless users have come to rely on it.
func (g *Group) giveWay(to transport.Peer) {
	if !g.alone() || !g.store.Ready() {
		return
	}
	rivalry := fmt.Errorf("this server has started a new cluster, but another has one of its servers at this address: "+
		"to be that server again, empty --data and start with --join %s; or else remove it there, or stop that cluster",
		cmp.Or(to.Address, "ADDR"))
	if !g.store.Empty() {
		g.toldOfRival.Do(func() { g.log.Error("there are two clusters", "error", rivalry) })
		return
	}
	select {
	case g.refused <- rivalry:
	default:
	}
}

// Refused tells if the server should end, because it has founded a cluster beside the one that it belongs to.
func (g *Group) Refused() <-chan error { return g.refused }

// checkJoin refuses to have a server go on as a cluster by itself, when its user has asked for it to join another.
func (g *Group) checkJoin(ctx context.Context) error {
	if !g.alone() {
		return nil
	}
	for _, address := range g.config.Join {
		if _, err := g.identify(ctx, address); errors.Is(err, transport.ErrOtherCluster) {
			return view.Conflict("its --data is that of a cluster of its own, and %s of --join belongs to another: "+
				"leave out --join, or join with an empty --data", address)
		}
	}
	return nil
}
