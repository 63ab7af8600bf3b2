package connector

import (
	"context"
	"errors"
	"time"
)

// MaxLineBytes is the longest line or message that a source delivers for decoding.
const MaxLineBytes = 16 << 20

// ErrOrderlyStop is the cause of a Read's ctx when there is time to take what senders have under way.
var ErrOrderlyStop = errors.New("the input is being stopped")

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

// EndlessBacklog is the Backlog of a source that has as much as anyone can read.
const EndlessBacklog = 1 << 40

// Timetable says when the records of a paced source arrive. They are counted from 0.
type Timetable interface {
	Arrival(record int64) time.Time
	// Arrived returns how many records arrive before moment.
	Arrived(moment time.Time) int64
}

// Synthetic is a Source that makes up its records, and so can suit them to a replay.
type Synthetic interface {
	// Replay, called before the first Read, has the source date its records by
	// timetable and, if loop is set, start again when it ends.
	Replay(timetable Timetable, loop bool)
}

// Unpositioned is the part of a Source that cannot go back. Under checkpoints such a source needs a spool.
type Unpositioned struct{}

// Position implements Source.
func (Unpositioned) Position() ([]byte, error) { return nil, nil }

// Release implements Source.
func (Unpositioned) Release([]byte) {}

// WarningsOf returns what a source has to say of its input, if it has such a method.
func WarningsOf(source Source) []string {
	if warning, ok := source.(interface{ Warnings() []string }); ok {
		return warning.Warnings()
	}
	return nil
}
