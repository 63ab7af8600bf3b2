// Package format turns lines of text into batches of records, and back.
//
// Decoders and encoders are safe for concurrent use, so one of each serves every task.
//
// JSON is decoded in three passes over a chunk of lines. A vector kernel marks
// where strings end; a walker checks the grammar of each line and notes where
// the declared values lie; and each column is then converted in a loop of its own.
package format

import (
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// Decoder reads records.
type Decoder interface {
	// Decode returns the records of origin, whose Text is padded and ends with a
	// newline. It sets the batch's Rows, Columns and Lines, which live in arena or
	// in origin. The failures are in order, and their Row counts origin's lines.
	Decode(origin record.Origin, arena *record.Arena) (record.Batch, []record.Failure)
	// Warnings describes input that was accepted so far but is probably misread,
	// such as a declared field that no record has.
	Warnings() []string
}

// Encoder writes records.
type Encoder interface {
	// Append appends one line for each row of batch to dst. It may spoil the spare capacity of dst.
	Append(dst []byte, batch *record.Batch) []byte
}

// NewDecoder returns the decoder of a source's format and fields.
func NewDecoder(read *pipeline.Read) Decoder {
	if read.Format == pipeline.Lines {
		return new(linesDecoder)
	}
	return newJSONDecoder(read.Fields)
}

// NewEncoder returns the encoder of batches with the given schema, which for lines has one field.
func NewEncoder(format pipeline.Format, schema record.Schema) Encoder {
	if format == pipeline.Lines {
		return linesEncoder{}
	}
	return newJSONEncoder(schema)
}
