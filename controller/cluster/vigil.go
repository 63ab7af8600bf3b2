package cluster

import (
	"context"
	"errors"

	"github.com/tsalps/tsalps/pipeline/sleep"
	"github.com/tsalps/tsalps/transport"
)

// keepVigil has a worker pinged the moment that its connection breaks.
// The next heartbeat would add a random wait to each recovery.
func (r *roster) keepVigil(ctx context.Context, m *member) {
	for ctx.Err() == nil {
		if _, err := transport.Vigil.Do(ctx, r.leader.node, m.Address, transport.Empty{}); errors.Is(err, transport.ErrGone) {
			r.probe(ctx, m.Name)
		}
		_ = sleep.For(ctx, heartbeatTimeout)
	}
}
