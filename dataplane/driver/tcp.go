package driver

import (
	"context"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/depot"
	"github.com/tsalps/tsalps/dataplane/connector/tcp"
	"github.com/tsalps/tsalps/pipeline"
)

type socket struct{ serving[*pipeline.Endpoint] }

func (socket) OpenSource(_ *Environment, in Input) (connector.Source, error) {
	return tcp.Open(in.Read)
}

func (s socket) OpenSink(ctx context.Context, _ *Environment, out Output) (connector.Sink, error) {
	return tcp.Create(ctx, *s.place(out.Connector), out.Envelope())
}

func (s socket) destination(d *Destinations, kind depot.Kind, rows *encoding, write *pipeline.Write) depot.Destination {
	place := *s.place(write.Connector)
	kind.Listens, kind.Exclusive = place.Listen, place.Listen
	return d.named(kind, place.String()+" "+rows.digest, func(ctx context.Context, _ depot.Opening) (connector.Sink, error) {
		return tcp.Create(ctx, place, rows.envelope)
	})
}
