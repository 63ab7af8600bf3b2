package kafka

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/kafka/registry"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

const (
	// silencePatience is how long brokers that can be reached may take no rows before that is a trouble.
	silencePatience = 5 * time.Second
	// metadataAge bounds a stall. Now and then the client leaves rows in a partition's buffer with nothing under way
	// to send them. Only a refresh of the metadata wakes that buffer, and by default one comes every five minutes.
	metadataAge = 10 * time.Second
	// batchOverhead is more than a batch adds to its one message.
	batchOverhead = 12
)

// producer sends runs of messages. One goroutine at a time uses it, but any may ask for its trouble.
type producer struct {
	connector.Health
	place *pipeline.Kafka
	book  *rulebook
	// client is nil until it is needed, and again after a failure, which may have left it in any state.
	client *kgo.Client
	// registry is nil unless the messages are Avro. ids holds those that it has given.
	registry *registry.Client
	ids      map[subject]uint32

	// records, their headers and their framed values are memory for the run at hand.
	records []kgo.Record
	headers []kgo.RecordHeader
	framed  []byte

	// The client retries sending by itself. waiting is since when no batch has got through, and unreachable why, if that is known.
	waiting     atomic.Pointer[time.Time]
	unreachable connector.Health
}

type subject struct{ topic, schema string }

func newProducer(book *rulebook) *producer {
	p := &producer{place: book.place, book: book, ids: map[subject]uint32{}}
	if p.place.Registry != nil {
		p.registry = registry.New(p.place.Registry)
	}
	return p
}

// connect makes the client, unless there is one. Its default partitioner hashes keys as the Java client does.
func (p *producer) connect(ctx context.Context, options ...kgo.Opt) (err error) {
	if p.client == nil {
		p.client, err = newClient(ctx, p.place, append(options,
			kgo.WithHooks(p), kgo.AllowAutoTopicCreation(), kgo.MetadataMaxAge(metadataAge),
			kgo.ProducerBatchMaxBytesFn(p.book.batchBytes))...)
	}
	return err
}

// Close drops the client.
func (p *producer) Close() {
	if p.client != nil {
		p.client.Close()
		p.client, p.records = nil, nil
	}
}

// insist tries until it works, each time with a new client.
func (p *producer) insist(ctx context.Context, try func() error) error {
	return p.Insist(ctx, func() error {
		p.waiting.Store(new(time.Now()))
		defer p.waiting.Store(nil)
		err := try()
		if err != nil {
			p.Close()
		}
		return err
	})
}

// OnBrokerConnect implements kgo.HookBrokerConnect.
func (p *producer) OnBrokerConnect(_ kgo.BrokerMetadata, _ time.Duration, _ net.Conn, err error) {
	if err != nil {
		p.unreachable.Note(err)
	}
}

// OnProduceBatchWritten implements kgo.HookProduceBatchWritten.
func (p *producer) OnProduceBatchWritten(kgo.BrokerMetadata, string, int32, kgo.ProduceBatchMetrics) {
	p.unreachable.Note(nil)
	if since := p.waiting.Load(); since != nil {
		p.waiting.CompareAndSwap(since, new(time.Now()))
	}
}

// Trouble tells of the last try, or else of one that gets nowhere.
func (p *producer) Trouble() connector.Trouble {
	trouble := p.Health.Trouble()
	if since := p.waiting.Load(); trouble.Cause == nil && since != nil {
		trouble = connector.Trouble{Cause: p.unreachable.Trouble().Cause, Since: *since}
		if trouble.Cause == nil && time.Since(*since) > silencePatience {
			trouble.Cause = errors.New("the brokers take no rows; are enough replicas in sync?")
		}
	}
	trouble.Cause = explain(p.place, trouble.Cause)
	return trouble
}

// topicOf returns the topic of a message. likely saves making a string of it.
func (p *producer) topicOf(message *connector.Message, likely string) string {
	switch {
	case message.Address == nil:
		return p.place.Envelope.Topic.Texts[0]
	case string(message.Address) == likely:
		return likely
	default:
		return string(message.Address)
	}
}

// prepare makes sure of a topic and its rules, and returns the id of the schema if there is a registry.
func (p *producer) prepare(ctx context.Context, of subject) (id uint32, err error) {
	if _, err := p.book.learn(ctx, p.client, of.topic); err != nil || p.registry == nil {
		return 0, err
	}
	id, known := p.ids[of]
	if !known {
		if id, err = p.registry.Register(ctx, of.topic, of.schema); err == nil {
			p.ids[of] = id
		}
	}
	return id, err
}

// load makes the records of a run. schema is that of its values, if they are Avro.
func (p *producer) load(ctx context.Context, run []byte, schema string) (err error) {
	p.records, p.headers, p.framed = p.records[:0], p.headers[:0], p.framed[:0]
	var (
		topic string
		id    uint32
		names []string
	)
	now := time.Now()
	for message := range connector.Messages(run) {
		previous, value, firstHeader := topic, message.Value, len(p.headers)
		if topic = p.topicOf(message, topic); topic != previous {
			if id, err = p.prepare(ctx, subject{topic, schema}); err != nil {
				return err
			}
		}
		if start := len(p.framed); p.registry != nil && value != nil {
			p.framed = append(registry.AppendHeader(p.framed, id), value...)
			value = p.framed[start:]
		}
		for name, content := range message.AllHeaders() {
			at := slices.IndexFunc(names, func(known string) bool { return known == string(name) })
			if at < 0 {
				at, names = len(names), append(names, string(name))
			}
			p.headers = append(p.headers, kgo.RecordHeader{Key: names[at], Value: content})
		}
		timestamp := now
		if message.Time != record.NoTime {
			timestamp = time.Unix(0, message.Time)
		}
		if len(p.records) == cap(p.records) {
			p.records = slices.Grow(p.records, len(p.records)) // Appending would add only a quarter.
		}
		p.records = append(p.records, kgo.Record{
			Topic: topic, Key: message.Key, Value: value, Headers: p.headers[firstHeader:], Timestamp: timestamp,
		})
	}
	return nil
}

// send produces the loaded records. After a failure, unsent says which of them the brokers do not have.
func (p *producer) send(ctx context.Context) (unsent func(index int) bool, err error) {
	var (
		failed   sync.Map
		failure  atomic.Pointer[error]
		produced int
	)
	promise := func(r *kgo.Record, err error) {
		if err != nil {
			failed.Store(r, nil)
			failure.CompareAndSwap(nil, new(refusalOf(r.Topic, err)))
		}
	}
	// Going on after a failure would put later rows ahead of it.
	records := p.records
	for ; produced < len(records) && failure.Load() == nil; produced++ {
		p.client.Produce(ctx, &records[produced], promise)
	}
	if err = p.client.Flush(ctx); failure.Load() != nil {
		err = *failure.Load()
	}
	return func(index int) bool {
		_, refused := failed.Load(&records[index])
		return refused || index >= produced
	}, err
}

func refusalOf(topic string, err error) error {
	if errors.Is(err, kerr.MessageTooLarge) {
		err = fmt.Errorf(`%w; raise its max.message.bytes, or give that as "max_bytes"`, err)
	}
	return topicError(topic, err)
}
