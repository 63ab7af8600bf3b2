package driver

import (
	"context"
	"fmt"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/depot"
	"github.com/tsalps/tsalps/dataplane/connector/kafka"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr/blob"
)

// topicsAtOnce is how many of a group's topics are checked at a time.
const topicsAtOnce = 16

type kafkaDriver struct{ serving[*pipeline.Kafka] }

func (kafkaDriver) OpenSource(_ *Environment, in Input) (connector.Source, error) {
	return kafka.Open(in.Read, in.Resume)
}

func (k kafkaDriver) OpenSink(ctx context.Context, e *Environment, out Output) (connector.Sink, error) {
	return kafka.Create(ctx, kafka.Output{
		Kafka: k.place(out.Connector), Schema: avroSchema(out.Write, out.Fields), Store: e.Store, Key: out.Key,
		Hurry: e.Hurry, LastResort: out.LastResort,
	}, out.Resume)
}

// Overhear joins no group, and so commits nothing. It prefers recent messages, then any that are there, then those to come.
func (k kafkaDriver) Overhear(read *pipeline.Read) Overhearing {
	const recently, enoughRecent = 10 * time.Minute, 1000
	topics := k.place(read.Connector)
	from := func(since time.Time, bounded bool, enough int64) Try {
		bystander, place := *read, *topics
		place.Group, place.Latest, place.Since, place.Bounded = "", false, since, bounded
		place.AcceptLossUntil, bystander.Connector = time.Now().Add(time.Hour), &place
		return Try{Open: func() (connector.Source, error) { return OpenAside(&bystander) }, Enough: enough}
	}
	way := Overhearing{
		Tries: []Try{from(time.Now().Add(-recently), true, enoughRecent), from(topics.Since, true, 1)}, Address: topics.Topics[0],
	}
	if !topics.Bounded {
		way.Tries, way.Rate = append(way.Tries, from(topics.Since, false, 1)), ByTimestamps
	}
	return way
}

func (kafkaDriver) unsent(ctx context.Context, store blob.Store, resume connector.Resume) ([]byte, error) {
	return kafka.Unsent(ctx, store, resume)
}

// avroSchema returns that of the values of messages, or nothing for another format.
func avroSchema(write *pipeline.Write, fields record.Schema) string {
	if write.Format != pipeline.Avro {
		return ""
	}
	return format.AvroSchema(write.Encoded(fields))
}

// destination puts a gate before each topic, so that one that is missing holds up no other. Topics
// that are made from fields cannot be checked ahead, and have a producer to themselves.
func (k kafkaDriver) destination(d *Destinations, kind depot.Kind, rows *encoding, write *pipeline.Write) depot.Destination {
	connection, topic, place := write.Connection(), fixedTopic(write), *k.place(write.Connector)
	place.Broker = d.shared(connection, place.Broker)
	cluster := clientOf(d, "Kafka "+connection, func() *kafka.Cluster { return kafka.NewCluster(d.running, &place) })
	name := fmt.Sprint(connection, rows.digest, topic == "")
	if !place.AtLeastOnce && d.group.Store != nil {
		kind.Delivery = depot.Staged
	}
	producer := d.named(kind, "Kafka "+name, func(ctx context.Context, from depot.Opening) (connector.Sink, error) {
		output := kafka.Output{Kafka: &place, Schema: rows.schema, Store: d.group.Store, Key: name, Hurry: func() {}}
		return cluster.Create(ctx, output, d.resume(from))
	})
	if topic == "" {
		return producer
	}
	kind.Delivery, kind.Limiter, kind.AtOnce = depot.Gate, connection, topicsAtOnce
	gate := d.named(kind, producer.Key+" "+topic, func(ctx context.Context, _ depot.Opening) (connector.Sink, error) {
		return nil, cluster.Check(ctx, topic)
	})
	gate.Topic, gate.Behind = topic, &producer
	return gate
}
