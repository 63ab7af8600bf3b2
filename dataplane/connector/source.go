package connector

import (
	"time"

	"github.com/tsalps/tsalps/pipeline/record"
)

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

// Place copies text to the start of buffer or, if it does not fit, to new padded memory.
func Place(buffer, text []byte) []byte {
	if len(text) > len(buffer) {
		buffer = make([]byte, len(text), len(text)+record.Padding)
	}
	return buffer[:copy(buffer, text)]
}

// Wake wakes whoever waits on a channel of capacity 1. Calls that come meanwhile merge.
func Wake(sleeper chan struct{}) {
	select {
	case sleeper <- struct{}{}:
	default:
	}
}
