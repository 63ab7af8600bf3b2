package driver

import (
	"context"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/depot"
	"github.com/tsalps/tsalps/dataplane/connector/webhook"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/statemgr/blob"
)

type webhookDriver struct{ serving[*pipeline.Webhook] }

func (webhookDriver) OpenSink(ctx context.Context, _ *Environment, out Output) (connector.Sink, error) {
	return webhook.Create(ctx, out.Write, out.Envelope(), out.Resume)
}

func (webhookDriver) unsent(_ context.Context, _ blob.Store, resume connector.Resume) ([]byte, error) {
	return webhook.Unsent(resume)
}

func (w webhookDriver) destination(d *Destinations, kind depot.Kind, rows *encoding, write *pipeline.Write) depot.Destination {
	kind.Limiter, kind.AtOnce, kind.Costly = w.place(write.Connector).Origin, webhook.PoolConnections, true
	pool := clientOf(d, "webhooks", func() *webhook.Pool { return webhook.NewPool(d.running) })
	key := "webhook " + write.Connection() + rows.digest
	return d.named(kind, key, func(ctx context.Context, from depot.Opening) (connector.Sink, error) {
		return pool.Create(ctx, write, rows.envelope, from.Continued)
	})
}
