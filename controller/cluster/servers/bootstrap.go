package servers

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/transport"
)

// enquire asks a server whether it is in a cluster.
const enquire transport.Call[transport.Empty, membership] = "server.enquire"

type membership struct {
	ID string
	// Member says that its log names a group, whether or not that has a leader, or did until it was damaged.
	Member bool
	// Founders is the Join of its Config, if that has Bootstrap.
	Founders []string
}

func (g *Group) membership() membership {
	own := membership{ID: g.store.Self().ID, Member: len(g.store.Servers()) > 0 || g.store.Displaced()}
	if g.config.Bootstrap {
		own.Founders = g.config.Join
	}
	return own
}

// bootstrap starts a cluster if this server is the first of the founders, and every one of them says that it is in none.
// Silence is no such word: a first server that has lost its disk must not start a second cluster while the others are down.
func (g *Group) bootstrap(ctx context.Context) error {
	if !g.config.Bootstrap || g.membership().Member {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	answeredAt := map[string]string{}
	for i, address := range g.config.Join {
		answer, err := enquire.Do(ctx, g.node, address, transport.Empty{})
		switch {
		case err != nil:
			return fmt.Errorf("a new cluster starts only once all servers of --join run: %w", err)
		case answer.Member, i == 0 && answer.ID != g.store.Self().ID:
			return nil
		case answeredAt[answer.ID] != "": // DNS may lag behind a pod, and the one that was meant has then not spoken.
			return fmt.Errorf("%s and %s of --join are the same server: name each once", answeredAt[answer.ID], address)
		case len(answer.Founders) > 0 && !slices.Equal(answer.Founders, g.config.Join): // It may take itself for the first.
			return fmt.Errorf("%s has --join %s: with --bootstrap, give every server the same, in the same order",
				address, strings.Join(answer.Founders, ","))
		}
		answeredAt[answer.ID] = address
	}
	g.log.Info("starting a new cluster, since no server is in one")
	return g.store.Found()
}
