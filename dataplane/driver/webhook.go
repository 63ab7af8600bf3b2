package driver

import (
	"context"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/depot"
	"github.com/tsalps/tsalps/dataplane/connector/webhook"
	"github.com/tsalps/tsalps/pipeline"
)

type webhookDriver struct{ *pipeline.Webhook }

func (webhookDriver) OpenSink(ctx context.Context, _ *Environment, out Output) (connector.Sink, error) {
	return webhook.Create(ctx, out.Write, out.Envelope(), out.Resume)
}

func (w webhookDriver) destination(d *Destinations, kind depot.Kind, rows *encoding, write *pipeline.Write) depot.Destination {
	kind.Limiter, kind.AtOnce, kind.Costly = w.Origin, webhook.PoolConnections, true
	key := "webhook " + write.Connection() + rows.digest
	return d.named(kind, key, func(ctx context.Context, from depot.Opening) (connector.Sink, error) {
		return d.hooks().Create(ctx, write, rows.envelope, from.Continued)
	})
}
