package driver

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/depot"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/connector/file/filesink"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// mostRemembered bounds what is kept of shapes and hosts, which may be gone.
const mostRemembered = 4096

// sharer is the driver of a connector that the members of a group can write to.
// kind has what follows from the encoding, and the driver adds the rest.
type sharer interface {
	destination(d *Destinations, kind depot.Kind, rows *encoding, write *pipeline.Write) depot.Destination
}

// Group is the job that Destinations serve.
type Group struct {
	*Environment
	// Resume names its attempt, and has no State.
	Resume   connector.Resume
	Existing file.Existing
	// Disk is nil in a job that takes no checkpoints.
	Disk *filesink.Disk
}

// Destinations tells a group's depot where its members' writes go, and how to open those places.
type Destinations struct {
	group Group
	// running ends the clients that members share.
	running context.Context

	// lock guards what members share, so that it is neither worked out nor kept for each.
	lock      sync.Mutex
	encodings map[string]*encoding
	kinds     map[depot.Kind]*depot.Kind
	clients   map[string]any
	waivers   map[string]*atomic.Bool
}

// encoding is how the write step of a shape has its rows.
type encoding struct {
	envelope format.Envelope
	// schema is that of Kafka's values, if they are Avro.
	schema string
	// digest is equal for writes that can take each other's rows. Checkpoints hold it.
	digest string
}

type opener = func(context.Context, depot.Opening) (connector.Sink, error)

// NewDestinations returns those of a group that runs until ctx is done.
func NewDestinations(ctx context.Context, group Group) *Destinations {
	return &Destinations{
		group: group, running: ctx, encodings: map[string]*encoding{}, kinds: map[depot.Kind]*depot.Kind{},
		clients: map[string]any{}, waivers: map[string]*atomic.Bool{},
	}
}

// Of returns the destination of a member's write, which is a step of its shape.
func (d *Destinations) Of(step *pipeline.Step, write *pipeline.Write) depot.Destination {
	d.lock.Lock()
	defer d.lock.Unlock()
	rows := remember(d.encodings, step.Signature(), func() *encoding { return encodingOf(write, step.Input[1:]) })
	kind := depot.Kind{Spelling: rows.digest, Messages: write.Capabilities().Messages}
	return driverOf(write.Connector).(sharer).destination(d, kind, rows, write)
}

func encodingOf(write *pipeline.Write, fields record.Schema) *encoding {
	e, sort := &encoding{}, "stream"
	if write.Broker() != nil {
		sort, e.schema = "broker", avroSchema(write, fields)
	} else {
		e.envelope = format.NewEnvelope(write, fields)
	}
	if hook, is := write.Connector.(*pipeline.Webhook); is {
		sort = fmt.Sprint("webhook ", len(hook.Fields))
	}
	traits := []string{sort, e.schema, e.envelope.Extension, e.envelope.Head}
	e.digest = fmt.Sprintf("%x", xxh3.HashString(strings.Join(traits, "\n")))
	return e
}

// named returns a destination that is known by key, which checkpoints hold.
func (d *Destinations) named(kind depot.Kind, key string, open opener) depot.Destination {
	return depot.Destination{Kind: remember(d.kinds, kind, func() *depot.Kind { return new(kind) }), Key: key, Open: open}
}

// clientOf returns what the members share under a key for as long as the group runs, after making it if need be.
func clientOf[C any](d *Destinations, key string, create func() *C) *C {
	if d.clients[key] == nil {
		d.clients[key] = create()
	}
	return d.clients[key].(*C)
}

// shared returns a member's broker for the client of a connection. That client outlives an
// edit that only adds "tls: false", since checkpoints know it by the same key, and so has to hear of it.
func (d *Destinations) shared(connection string, own pipeline.Broker) pipeline.Broker {
	own.Waived = remember(d.waivers, connection, func() *atomic.Bool { return new(atomic.Bool) })
	if !own.LoopbackOnly {
		own.Waived.Store(true)
	}
	return own
}

func (d *Destinations) resume(from depot.Opening) connector.Resume {
	resume := d.group.Resume
	resume.State = from.State
	return resume
}

func (d *Destinations) existing(from depot.Opening) file.Existing {
	if from.Continued {
		return file.Append
	}
	return d.group.Existing
}

// fixedTopic returns nothing for a topic that is made from fields.
func fixedTopic(write *pipeline.Write) string {
	if topic := write.Broker().Envelope.Topic; len(topic.Fields) == 0 {
		return topic.Texts[0]
	}
	return ""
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
