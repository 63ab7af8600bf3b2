// Package messages turns a broker's messages into records, and rows into messages for a broker or a webhook.
// It handles what surrounds a value: keys, topics, headers and timestamps. The value itself is package format's.
package messages

import (
	"bytes"
	"slices"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/kafka/registry"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

const (
	tombstoneReason = `the message is a tombstone; to take those as records of nulls, add metadata: {deleted: tombstone}`
	blankReason     = "the message is empty"
)

// inbound is a chunk of messages on its way to being records.
type inbound struct {
	read  *pipeline.Read
	arena *record.Arena
	// origin has a line for each message, in its envelope, so that any step can reject it with its place.
	origin *record.Origin
	// values has a line for each message that has a value, and valued says which message that is.
	values record.Origin
	valued []uint32
	// failures counts messages. They come in any order, and one may fail twice.
	failures []record.Failure
}

// DecodeChunk returns the records that a read makes of a chunk of so many, and those that
// it cannot make out. A chunk that holds no messages is left to the decoder alone.
func DecodeChunk(
	read *pipeline.Read, decoder format.Decoder, origin record.Origin, count int, arena *record.Arena,
) (record.Batch, []record.Failure) {
	if !origin.HoldsMessages() {
		return decoder.Decode(origin, arena)
	}
	return decodeMessages(read, decoder, origin, count, arena)
}

func decodeMessages(
	read *pipeline.Read, decoder format.Decoder, origin record.Origin, count int, arena *record.Arena,
) (record.Batch, []record.Failure) {
	in := inbound{read: read, arena: arena, origin: &origin}
	in.open(count)
	var batch record.Batch
	if len(in.valued) > 0 {
		batch, in.failures = decoder.Decode(in.values, arena)
	}
	if batch.Rows < count {
		batch = in.spread(&batch, count)
	}
	batch.Columns = in.withMetadata(batch.Columns)
	batch, failures := in.withoutFailures(batch)
	batch.Origin = origin
	return batch, failures
}

// open lays the values out as lines, which is how decoders like their input.
func (in *inbound) open(count int) {
	run, spans, text := in.origin.Text, in.arena.Spans(count)[:0], in.arena.Text(len(in.origin.Text))[:0]
	in.origin.Lines, in.valued = in.arena.Spans(count), in.arena.Indexes(count)[:0]
	skipped := 0
	if in.read.Format == pipeline.Avro {
		skipped = registry.HeaderBytes
	}
	var message connector.Message
	for i, rest := 0, run; i < count; i++ {
		start := len(run) - len(rest)
		rest = message.Cut(rest)
		in.origin.Lines[i] = record.Span{Start: uint32(start), End: uint32(len(run) - len(rest))}
		if start = len(text); message.Value != nil {
			text = append(append(text, message.Value[skipped:]...), '\n')
			spans, in.valued = append(spans, record.Span{Start: uint32(start), End: uint32(len(text) - 1)}), append(in.valued, uint32(i))
		}
	}
	if in.read.Format == pipeline.JSON && bytes.Count(text, []byte{'\n'}) > len(spans) {
		// To JSON a tab is the same as a line break: white space between tokens, and a fault inside a string.
		for _, span := range spans {
			for i, b := range text[span.Start:span.End] {
				if b == '\n' || b == '\r' {
					text[int(span.Start)+i] = '\t'
				}
			}
		}
	}
	in.values = record.Origin{Name: in.origin.Name, Preamble: in.origin.Preamble, Lines: spans, Text: text}
}

// spread returns a row for each message. One that gave no record has nulls, and fails unless it is a tombstone that is wanted.
func (in *inbound) spread(decoded *record.Batch, count int) record.Batch {
	rows, absent := in.arena.Indexes(count), slices.Repeat([]bool{true}, count)
	clear(rows)
	for row, line := range decoded.Lines {
		rows[in.valued[line]], absent[in.valued[line]] = uint32(row), false
	}
	for i := range in.failures {
		in.failures[i].Row = int(in.valued[in.failures[i].Row])
	}
	wanted := slices.ContainsFunc(in.read.Broker().Metadata, func(m pipeline.Metadatum) bool {
		return m.Part == pipeline.PartTombstone
	})
	batch := record.Batch{Rows: count, Lines: in.arena.Indexes(count), Columns: in.arena.Columns(len(in.read.Fields))}
	for i := range count {
		batch.Lines[i] = uint32(i)
		if _, hasValue := slices.BinarySearch(in.valued, uint32(i)); absent[i] && hasValue {
			in.fail(i, blankReason)
		} else if absent[i] && !wanted {
			in.fail(i, tombstoneReason)
		}
	}
	for i, field := range in.read.Fields {
		column := &batch.Columns[i]
		if decoded.Rows > 0 {
			*column = decoded.Columns[i].Take(rows, in.arena)
		} else {
			*column = record.Zeros(field.Type, count, in.arena)
		}
		nulls := in.arena.Bools(count)
		for row := range nulls {
			nulls[row] = absent[row] || column.IsNull(row)
		}
		column.Nulls = nulls
	}
	return batch
}

func (in *inbound) fail(message int, reason string) {
	in.failures = append(in.failures, record.Failure{Row: message, Reason: reason})
}

// withoutFailures takes the messages that failed out of a batch that has a row for each, and gives each its first reason.
func (in *inbound) withoutFailures(batch record.Batch) (record.Batch, []record.Failure) {
	if len(in.failures) == 0 {
		return batch, nil
	}
	slices.SortStableFunc(in.failures, func(a, b record.Failure) int { return a.Row - b.Row })
	failures := slices.CompactFunc(in.failures, func(a, b record.Failure) bool { return a.Row == b.Row })
	kept := in.arena.Indexes(batch.Rows)[:0]
	for row, rest := 0, failures; row < batch.Rows; row++ {
		if len(rest) > 0 && rest[0].Row == row {
			rest = rest[1:]
		} else {
			kept = append(kept, uint32(row))
		}
	}
	return batch.Take(kept, in.arena), failures
}
