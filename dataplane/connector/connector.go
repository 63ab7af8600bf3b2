// Package connector defines how bytes enter and leave the dataplane. A
// connector knows where records are kept and nothing of what they mean: decoding
// and encoding belong to the tasks, so that they run in parallel.
package connector

import (
	"context"
	"time"
)

// MaxLineBytes is the longest line or message that a source delivers for decoding.
const MaxLineBytes = 16 << 20

// Source cuts its input into chunks of whole records. One goroutine calls Read
// and Close; any may call Demand.
type Source interface {
	// Read returns the next chunk, or io.EOF after the last. It fills at most
	// len(buffer) bytes of buffer, unless what cannot be cut is longer, for which it
	// allocates. It returns what is at hand and never waits to fill the buffer.
	// An endless source with nothing at hand returns an empty chunk within 50 ms, or when ctx's Pacemaker says,
	// whose Arrival promises that no later record arrives earlier.
	// Read returns ctx's error promptly once ctx is done.
	Read(ctx context.Context, buffer []byte) (Chunk, error)
	// Position returns, between Reads, what it takes to go on after the chunks returned so far, in any
	// process: with the same names, line numbers, partition numbers and schedule. It is versioned.
	Position() ([]byte, error)
	// Release says that no position before this one will be asked for again. Any goroutine may call it.
	Release(position []byte)
	Demand() Demand
	Close() error
}

// Chunk is a run of whole records from one partition, or news about a partition.
type Chunk struct {
	// Text is followed by record.Padding bytes of capacity as long as the buffer was. It holds no byte-order mark.
	Text    []byte
	Framing Framing
	// Lines is the number of records in Text.
	Lines int
	// Preamble is what a decoder has to know besides Text, such as a CSV header or an Avro schema.
	Preamble string
	// Name and FirstLine, counted from 1, say where a user can find Text. Messages have no FirstLine.
	Name      string
	FirstLine int64
	// End, unless it is 0, says that Text lies as it is in the file Name, and ends at this offset.
	End int64
	// Arrival is when its first record arrived. It never decreases.
	Arrival time.Time
	// Partition identifies a run of records with an event-time order of its own.
	// Only followed files and Kafka topics have more than partition 0.
	Partition int
	News      News
	// Unreadable, if set, is why Text is to be rejected and not decoded. Text is
	// then one message, or a piece of one line, with no newline unless it is the last piece.
	Unreadable string
}

// Framing is how records lie in the text of a chunk. Spools store these numbers.
type Framing uint8

// The framings.
const (
	// ByLine has a newline after each record, and nowhere else.
	ByLine Framing = iota
	// ByFormat leaves it to the decoder to find the records, so the chunk is never cut.
	ByFormat
	// ByMessage is a run of Message.
	ByMessage
)

// News is a change in a partition, told in a chunk with no text.
type News uint8

// The news of a partition.
const (
	// Found announces a partition before any text of the partitions found with it,
	// so that windows wait for its records.
	Found News = iota + 1
	// Idle says that a partition has been caught up and silent for a while, or is
	// gone, so that windows stop waiting for it until it has text again. A source
	// with no partition at all says so of partition 0.
	Idle
)

// Demand is how much a source has to offer.
type Demand struct {
	// Arrived counts the records that have become available since the start,
	// read or not. It stays 0 for input that is all there from the start.
	Arrived int64
	// Backlog is the number of records that wait unread. For files it is an estimate.
	Backlog int64
	// Stalled is the part of Backlog that lies in partitions that are not being read.
	// Held is the part of that which could be, but is too far ahead in event time.
	Stalled, Held int64
	// Unknown is set when the source can tell neither, as with a pipe.
	Unknown bool
}

// Sink takes encoded rows. Sync and Commit may overlap with Write, so that rows flow while a stretch is published.
// No other calls overlap, and they end with one Close or Abort. A sink that waits out troubles is made with
// the job's context, and every call but Abort returns promptly once that is done.
type Sink interface {
	// Write takes whole rows, and does not keep them. For a broker or a webhook they are a run of Message.
	Write(rows []byte) error
	// Seal ends the stretch of output that the next Commit publishes; later writes
	// start another. It returns the versioned state from which a Resume in any process
	// can publish that stretch and go on after it. It must be quick.
	Seal() (state []byte, err error)
	// Sync makes the sealed stretch durable.
	Sync() error
	// Commit makes the sealed stretch visible to readers.
	Commit() error
	// Close ends an output whose last stretch has been committed.
	Close() error
	// Abort discards what has not been sealed. It leaves a sealed stretch of a resumable sink to the next attempt.
	Abort()
}

// Resume says how a source or sink of a checkpointed pipeline carries on.
// The zero Resume is for a run that takes no checkpoints.
type Resume struct {
	// Pipeline identifies the pipeline for its whole life, and is safe in a file's name.
	Pipeline string
	// Attempt rises with every start. An earlier attempt may be frozen, not dead,
	// and wake at any time: it must neither block this one nor spoil its output.
	Attempt uint64
	// State is the Position or the sealed state of the last checkpoint, or nil if there is none.
	State []byte
}
