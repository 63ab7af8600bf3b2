package webhook

import (
	"context"
	"net/http"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/pipeline"
)

// PoolConnections is how many connections a Pool keeps open to each host.
const PoolConnections = 64

// Pool is the connections that the webhooks of many pipelines share.
type Pool struct {
	// RoundTripper has no method by which a sink that ends could close the connections of the others.
	connections struct{ http.RoundTripper }
}

// NewPool returns a pool that lasts until ctx is done.
func NewPool(ctx context.Context) *Pool {
	connections, pool := newConnections(PoolConnections), new(Pool)
	context.AfterFunc(ctx, connections.CloseIdleConnections)
	pool.connections.RoundTripper = connections
	return pool
}

// Create returns a sink whose Write delivers its rows, or else returns a *connector.Postponement with those that are left.
// proven says that the URL has taken rows before, and so is no plain mistake.
func (p *Pool) Create(ctx context.Context, write *pipeline.Write, envelope format.Envelope, proven bool) (connector.Sink, error) {
	created, err := create(ctx, write, envelope, connector.Resume{}, p.connections)
	if err != nil {
		return nil, err
	}
	created.update(func() { created.impatient, created.proven = true, proven })
	return pooled{created}, nil
}

type pooled struct{ *sink }

// KeepOrder has the batches for one URL go one at a time, whatever their method.
func (p pooled) KeepOrder(keep bool) {
	p.update(func() { p.queue.inTurn = keep || p.endpoint.Method != http.MethodPost })
}

func (p pooled) Write(rows []byte) error {
	p.lock.Lock()
	defer p.lock.Unlock()
	for m := range connector.Messages(rows) {
		p.queue.add(m)
	}
	err := p.await(func() bool { return p.queue.bytes == 0 || p.paused && len(p.queue.sent) == 0 })
	if err != nil || p.queue.bytes == 0 {
		return err
	}
	setback := p.setback
	setback.Unsent = p.queue.appendAll(nil)
	p.queue, p.paused, p.setback = queue{most: p.queue.most, inTurn: p.queue.inTurn, filling: map[string]*batch{}}, false, nil
	return setback
}
