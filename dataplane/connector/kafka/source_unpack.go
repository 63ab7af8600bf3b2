package kafka

import (
	"context"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/kafka/registry"
	"github.com/tsalps/tsalps/pipeline/record"
)

const notFramed = "the value does not start with a schema registry's header, which is a zero byte and the id of a schema"

// unpacker turns the batches that a broker sends into parcels.
type unpacker struct {
	registry     *registry.Client
	buffers      buffers
	scratch      *scratch
	decompressor *decompressor
	headers      []byte
}

func (s *source) newUnpacker() (unpacker, error) {
	lent := &scratch{}
	codecs, err := newDecompressor(s.running, s.place, lent)
	return unpacker{registry: s.registry, buffers: s.buffers, scratch: lent, decompressor: codecs}, err
}

// unpack gives an order its outcome, which may be both messages and an error that comes after them.
func (u *unpacker) unpack(ctx context.Context, o *order, answer *kmsg.FetchResponseTopicPartition) {
	defer u.scratch.reset()
	u.decompressor.unpacked = 0
	o.FetchPartition, o.next = kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{
		Offset: o.from, IsolationLevel: kgo.ReadCommitted(), Pools: []kgo.Pool{u.scratch},
	}, answer, u.decompressor, nil)
	if errors.Is(o.Err, errEnough) {
		o.Err = nil
	} else if o.Err != nil {
		// The client may step over what it cannot parse, which would lose it.
		if o.next = o.from; len(o.Records) > 0 {
			o.next = o.Records[len(o.Records)-1].Offset + 1
		}
	}
	if o.next > o.limit {
		o.next, o.Records = o.limit, slices.DeleteFunc(o.Records, func(r *kgo.Record) bool { return r.Offset >= o.limit })
	}
	if len(o.Records) == 0 {
		return
	}
	memory := u.buffers.get(sizeOf(o.Topic, o.Records))
	for topic, rest := []byte(o.Topic), o.Records; len(rest) > 0; {
		schema, count, err := u.alike(ctx, rest)
		if err != nil {
			o.Err, o.next = err, rest[0].Offset
			break
		}
		start := len(memory)
		memory = u.appendMessages(memory, topic, o.Number, rest[:count])
		o.parcels = append(o.parcels, parcel{
			Chunk: connector.Chunk{
				Text: memory[start:], Framing: connector.ByMessage, Lines: count, Preamble: schema.Text, Unreadable: schema.Unusable,
			},
			time: timeOf(rest[0]), last: timeOf(rest[count-1]), next: rest[count-1].Offset + 1,
		})
		o.messages, rest = o.messages+count, rest[count:]
	}
	if len(o.parcels) > 0 {
		o.parcels[len(o.parcels)-1].memory = memory
	}
}

// alike returns the schema of the first record, and how many in a row have it. An unusable one is alone.
func (u *unpacker) alike(ctx context.Context, records []*kgo.Record) (schema registry.Schema, count int, err error) {
	first := records[0].Value
	id, framed := registry.SchemaID(first)
	switch {
	case len(first) > connector.MaxLineBytes:
		schema.Unusable = connector.TooLong(len(first))
	case u.registry == nil:
	case first == nil:
		return schema, 1, nil
	case !framed:
		schema.Unusable = notFramed
	default:
		schema, err = u.registry.Schema(ctx, id)
	}
	if err != nil || schema.Unusable != "" {
		return schema, 1, err
	}
	for count = 1; count < len(records) && len(records[count].Value) <= connector.MaxLineBytes; count++ {
		if value := records[count].Value; u.registry != nil && value != nil {
			if other, framed := registry.SchemaID(value); !framed || other != id {
				break
			}
		}
	}
	return schema, count, nil
}

func (u *unpacker) appendMessages(run, topic []byte, partition int32, records []*kgo.Record) []byte {
	for _, r := range records {
		u.headers = u.headers[:0]
		for _, header := range r.Headers {
			u.headers = connector.AppendHeader(u.headers, header.Key, header.Value)
		}
		message := connector.Message{
			Address: topic, Key: r.Key, Headers: u.headers, Value: r.Value, Time: timeOf(r), Offset: r.Offset, Partition: partition,
		}
		run = message.Append(run)
	}
	return run
}

// sizeOf returns the size of records as messages, but for their headers.
func sizeOf(topic string, records []*kgo.Record) int {
	size := len(records) * (new(connector.Message).Size() + len(topic))
	for _, r := range records {
		size += len(r.Key) + len(r.Value)
	}
	return size
}

// timeOf knows that Kafka writes -1 for no timestamp.
func timeOf(r *kgo.Record) int64 {
	if instant := r.Timestamp.UnixNano(); instant >= 0 {
		return instant
	}
	return record.NoTime
}
