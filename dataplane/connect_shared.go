package dataplane

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/depot"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/connector/kafka"
	"github.com/tsalps/tsalps/dataplane/connector/mqtt"
	"github.com/tsalps/tsalps/dataplane/connector/tcp"
	"github.com/tsalps/tsalps/dataplane/connector/webhook"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/pipeline"
)

const (
	// These say how many destinations of a sort are served at a time. Directories spend their time waiting for the disk.
	fileHands, directoryHands, topicHands = 2, 16, 16
	// mostRemembered bounds what is kept of shapes and hosts, which may be gone.
	mostRemembered = 4096
)

// destinations tells a group's depot where its members' writes go, and how to open those places.
type destinations struct {
	job     *Job
	options Options
	disk    *file.Disk
	hooks   func() *webhook.Pool

	// lock guards what members share, so that it is neither worked out nor kept for each.
	lock      sync.Mutex
	spellings map[string]*spelling
	kinds     map[depot.Kind]*depot.Kind
	clusters  map[string]*kafka.Cluster
}

// spelling is how the write step of a shape has its rows.
type spelling struct {
	envelope format.Envelope
	// schema is that of Kafka's values, if they are Avro.
	schema string
	// digest is equal for writes that can take each other's rows.
	digest string
}

type opener = func(context.Context, depot.Opening) (connector.Sink, error)

func newDestinations(job *Job, disk *file.Disk, options Options) *destinations {
	return &destinations{
		job: job, options: options, disk: disk, hooks: sync.OnceValue(func() *webhook.Pool { return webhook.NewPool(job.running) }),
		spellings: map[string]*spelling{}, kinds: map[depot.Kind]*depot.Kind{}, clusters: map[string]*kafka.Cluster{},
	}
}

// remember returns what a map has for a key, after making it if need be.
func remember[K comparable, V any](known map[K]*V, key K, create func() *V) *V {
	if known[key] == nil {
		if len(known) >= mostRemembered {
			clear(known)
		}
		known[key] = create()
	}
	return known[key]
}

func spellingOf(step *pipeline.Step, write *pipeline.Write) *spelling {
	s, sort := &spelling{}, "stream"
	switch fields := step.Input[1:]; {
	case write.Broker() != nil && write.Format == pipeline.Avro:
		sort, s.schema = "broker", format.AvroSchema(write.Encoded(fields))
	case write.Broker() != nil:
		sort = "broker"
	case write.Webhook != nil:
		sort, s.envelope = fmt.Sprint("webhook ", len(write.Webhook.Fields)), format.NewEnvelope(write, fields)
	default:
		s.envelope = format.NewEnvelope(write, fields)
	}
	traits := []string{sort, s.schema, s.envelope.Extension, s.envelope.Head}
	s.digest = fmt.Sprintf("%x", xxh3.HashString(strings.Join(traits, "\n")))
	return s
}

// of returns the destination of a member's write, which is a step of its shape.
func (d *destinations) of(step *pipeline.Step, write *pipeline.Write) depot.Destination {
	d.lock.Lock()
	defer d.lock.Unlock()
	s := remember(d.spellings, step.Signature(), func() *spelling { return spellingOf(step, write) })
	kind := depot.Kind{Spelling: s.digest, Messages: write.Broker() != nil || write.Webhook != nil}
	switch {
	case write.Kafka != nil:
		return d.kafka(kind, s, write)
	case write.MQTT != nil:
		key := "MQTT broker " + write.Connection()
		to := d.destination(kind, key, func(ctx context.Context, _ depot.Opening) (connector.Sink, error) {
			return mqtt.Create(ctx, write.MQTT), nil
		})
		to.Topic = fixedTopic(write)
		return to
	case write.Webhook != nil:
		kind.Crew, kind.Hands, kind.Costly = write.Webhook.Origin, webhook.PoolConnections, true
		return d.destination(kind, "webhook "+write.Connection()+s.digest,
			func(ctx context.Context, from depot.Opening) (connector.Sink, error) {
				return d.hooks().Create(ctx, write, s.envelope, from.Continued)
			})
	case write.TCP != nil:
		kind.Listens, kind.Exclusive = write.TCP.Listen, write.TCP.Listen
		return d.destination(kind, write.TCP.String()+" "+s.digest, func(ctx context.Context, _ depot.Opening) (connector.Sink, error) {
			return tcp.Create(ctx, *write.TCP, s.envelope)
		})
	default:
		return d.local(kind, s, write.URL)
	}
}

func (d *destinations) destination(kind depot.Kind, key string, open opener) depot.Destination {
	return depot.Destination{Kind: remember(d.kinds, kind, func() *depot.Kind { return new(kind) }), Key: key, Open: open}
}

// fixedTopic returns nothing for a topic that is made from fields.
func fixedTopic(write *pipeline.Write) string {
	if topic := write.Broker().Envelope.Topic; len(topic.Fields) == 0 {
		return topic.Texts[0]
	}
	return ""
}

// kafka puts a gate before each topic, so that one that is missing holds up no other. Topics
// that are made from fields cannot be checked ahead, and have a producer to themselves.
func (d *destinations) kafka(kind depot.Kind, s *spelling, write *pipeline.Write) depot.Destination {
	connection, topic := write.Connection(), fixedTopic(write)
	cluster := d.clusters[connection]
	if cluster == nil {
		cluster = kafka.NewCluster(d.job.running, write.Kafka)
		d.clusters[connection] = cluster
	}
	name := fmt.Sprint(connection, s.digest, topic == "")
	if !write.Kafka.AtLeastOnce && d.job.store != nil {
		kind.Manner = depot.Staged
	}
	producer := d.destination(kind, "Kafka "+name, func(ctx context.Context, from depot.Opening) (connector.Sink, error) {
		output := kafka.Output{Kafka: write.Kafka, Schema: s.schema, Store: d.job.store, Key: name, Hurry: func() {}}
		return cluster.Create(ctx, output, d.job.resume(from.State))
	})
	if topic == "" {
		return producer
	}
	kind.Manner, kind.Crew, kind.Hands = depot.Gate, connection, topicHands
	gate := d.destination(kind, producer.Key+" "+topic, func(ctx context.Context, _ depot.Opening) (connector.Sink, error) {
		return nil, cluster.Check(ctx, topic)
	})
	gate.Topic, gate.Behind = topic, &producer
	return gate
}

func (d *destinations) local(kind depot.Kind, s *spelling, url string) depot.Destination {
	kind.Expected = true
	switch {
	case url == pipeline.StandardStream:
		return d.destination(kind, "standard output "+s.digest, func(context.Context, depot.Opening) (connector.Sink, error) {
			return file.Writer("standard output", d.options.Stdout, s.envelope), nil
		})
	case file.IsDevice(url):
		return d.destination(kind, "device "+url+" "+s.digest, func(context.Context, depot.Opening) (connector.Sink, error) {
			return file.Create(url, s.envelope, file.Append, connector.Resume{})
		})
	case file.CanPatch(url):
		kind.Manner, kind.Exclusive, kind.Crew, kind.Hands = depot.Replayed, true, "files", fileHands
		return d.destination(kind, "file "+filepath.Clean(url), func(_ context.Context, from depot.Opening) (connector.Sink, error) {
			return file.Patch(url, &s.envelope, d.existing(from), d.disk, from.State, from.Owed)
		})
	}
	kind.Manner, kind.Exclusive, kind.Crew, kind.Hands = depot.Staged, true, "directories", directoryHands
	// Only a checkpoint can go on with an archive that has been given its tail.
	kind.Costly = d.job.store != nil || s.envelope.Tail == "" || strings.HasSuffix(url, "/")
	return d.destination(kind, "output "+filepath.Clean(url), func(_ context.Context, from depot.Opening) (connector.Sink, error) {
		return file.Create(url, s.envelope, d.existing(from), d.job.resume(from.State))
	})
}

func (d *destinations) existing(from depot.Opening) file.Existing {
	if from.Continued {
		return file.Append
	}
	return d.options.Existing
}
