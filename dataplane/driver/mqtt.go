package driver

import (
	"context"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/depot"
	"github.com/tsalps/tsalps/dataplane/connector/mqtt"
	"github.com/tsalps/tsalps/dataplane/connector/spool"
	"github.com/tsalps/tsalps/pipeline"
)

type mqttDriver struct{ *pipeline.MQTT }

func (m mqttDriver) OpenSource(e *Environment, in Input) (connector.Source, error) {
	switch {
	case e.Topics != nil:
		return mqtt.OpenShared(m.MQTT, e.Topics, in.Resume, in.Key), nil
	case spool.IsOfFirstEdition(in.Resume):
		return mqtt.OpenVersion3(m.MQTT, in.Resume, in.Key), nil
	default:
		return mqtt.Open(m.MQTT, in.Resume, in.Key), nil
	}
}

func (m mqttDriver) OpenSink(ctx context.Context, _ *Environment, _ Output) (connector.Sink, error) {
	return mqtt.Create(ctx, m.MQTT), nil
}

func (m mqttDriver) destination(d *Destinations, kind depot.Kind, _ *encoding, write *pipeline.Write) depot.Destination {
	connection, place := write.Connection(), *m.MQTT
	place.Broker = d.shared(connection, m.Broker)
	to := d.named(kind, "MQTT broker "+connection, func(ctx context.Context, _ depot.Opening) (connector.Sink, error) {
		return mqtt.Create(ctx, &place), nil
	})
	to.Topic = fixedTopic(write)
	return to
}
