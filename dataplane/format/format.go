// Package format turns bytes into batches of records, and back.
//
// A Framer cuts a stream into chunks of whole records. It does little else, since
// one goroutine runs it. What it learns at the head of a file travels with each
// chunk as its preamble, so that a Decoder on any worker can take any chunk.
// Decoders and encoders are safe for concurrent use, so one of each serves every task.
//
// Every decoder works in passes over a chunk. Vector kernels mark the bytes that
// matter; a walk checks each record and notes where the declared values lie; and
// each column is then converted in a loop of its own.
package format

import (
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// Decoder reads records.
type Decoder interface {
	// Decode returns the records of origin, whose Text is a padded chunk. Its Lines are set only if it
	// holds messages. Decode sets the batch's Rows, Columns, Lines and Origin, which live in arena or
	// in origin. The failures are in order, and their Row counts the lines of the batch's Origin.
	Decode(origin record.Origin, arena *record.Arena) (record.Batch, []record.Failure)
	// Warnings describes input that was accepted so far but is probably misread,
	// such as a declared field that no record has.
	Warnings() []string
}

// Encoder writes the rows of a file or a stream.
type Encoder interface {
	// Append appends the rows of batch to dst. It may spoil the spare capacity of dst.
	Append(dst []byte, batch *record.Batch) []byte
}

// MessageEncoder writes rows that travel one by one.
type MessageEncoder interface {
	// AppendRow appends a row with no line ending: for Avro a bare datum, and for GeoJSON a feature.
	AppendRow(dst []byte, batch *record.Batch, row int) []byte
}

// encoder is all that a format knows about writing.
type encoder interface {
	Encoder
	MessageEncoder
	envelope() Envelope
}

// NewDecoder returns the decoder of a source's format and fields.
func NewDecoder(read *pipeline.Read) Decoder {
	switch {
	case read.Format == pipeline.CSV:
		return &csvDecoder{read: read}
	case read.Format == pipeline.Avro:
		return newAvroDecoder(read.Fields)
	case read.Spelling.Pattern != "":
		return newPatternDecoder(read.Spelling.Pattern, read.Fields)
	case read.Format == pipeline.Lines:
		return new(linesDecoder)
	}
	return newJSONDecoder(read.Fields)
}

// NewEncoder returns the encoder of JSON or of lines, with no options. For lines the schema has one field.
func NewEncoder(format pipeline.Format, schema record.Schema) Encoder {
	return newEncoder(&pipeline.Write{Format: format}, schema)
}

// NewFileEncoder returns the encoder of the rows that go into a sink's Envelope.
func NewFileEncoder(write *pipeline.Write, schema record.Schema) Encoder {
	return newEncoder(write, schema)
}

// NewEnvelope returns what each file of a sink has around its rows.
func NewEnvelope(write *pipeline.Write, schema record.Schema) Envelope {
	envelope := newEncoder(write, schema).envelope()
	envelope.Extension = Extension(write.Format)
	return envelope
}

// Extension returns that of a format's Envelope.
func Extension(format pipeline.Format) string {
	switch format {
	case pipeline.Lines:
		return ""
	case pipeline.CSV:
		return ".csv"
	case pipeline.Avro:
		return ".avro"
	case pipeline.GeoJSON:
		return ".geojson"
	default:
		return ".jsonl"
	}
}

// NewMessageEncoder returns the encoder of a sink that sends each row on its own.
func NewMessageEncoder(write *pipeline.Write, schema record.Schema) MessageEncoder {
	return newEncoder(write, schema)
}

func newEncoder(write *pipeline.Write, schema record.Schema) encoder {
	switch write.Format {
	case pipeline.Lines:
		return newLinesEncoder(write)
	case pipeline.CSV:
		return &csvEncoder{write.Spelling, schema}
	case pipeline.Avro:
		return newAvroEncoder(write.Spelling.Codec, schema)
	case pipeline.GeoJSON:
		return &geoJSONEncoder{newJSONEncoder(schema), write.Spelling.Longitude, write.Spelling.Latitude}
	default:
		return newJSONEncoder(schema)
	}
}
