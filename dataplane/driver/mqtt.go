package driver

import (
	"context"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/depot"
	"github.com/tsalps/tsalps/dataplane/connector/mqtt"
	"github.com/tsalps/tsalps/dataplane/connector/spool"
	"github.com/tsalps/tsalps/pipeline"
)

type mqttDriver struct{ serving[*pipeline.MQTT] }

func (m mqttDriver) OpenSource(e *Environment, in Input) (connector.Source, error) {
	switch place := m.place(in.Connector); {
	case e.Topics != nil:
		return mqtt.OpenShared(place, e.Topics, in.Resume, in.Key), nil
	case spool.IsOfFirstEdition(in.Resume):
		return mqtt.OpenVersion3(place, in.Resume, in.Key), nil
	default:
		return mqtt.Open(place, in.Resume, in.Key), nil
	}
}

func (m mqttDriver) Overhear(read *pipeline.Read) Overhearing {
	place := m.place(read.Connector)
	open := func() (connector.Source, error) { return mqtt.Overhear(place), nil }
	return Overhearing{Tries: []Try{{Open: open}}, Rate: ByArrival, Address: place.Filter}
}

func (m mqttDriver) OpenSink(ctx context.Context, _ *Environment, out Output) (connector.Sink, error) {
	return mqtt.Create(ctx, m.place(out.Connector)), nil
}

func (m mqttDriver) destination(d *Destinations, kind depot.Kind, _ *encoding, write *pipeline.Write) depot.Destination {
	connection, place := write.Connection(), *m.place(write.Connector)
	place.Broker = d.shared(connection, place.Broker)
	to := d.named(kind, "MQTT broker "+connection, func(ctx context.Context, _ depot.Opening) (connector.Sink, error) {
		return mqtt.Create(ctx, &place), nil
	})
	to.Topic = fixedTopic(write)
	return to
}
