package code

import "github.com/tsalps/tsalps/pipeline/record"

// BroadcastKind is that of a unit whose Code is Configurable, and gives a Broadcaster.
const BroadcastKind Kind = "broadcast operator"

// MaxFeedbacks bounds the rounds of feedback for one record, so that an operator that never stops fails.
const MaxFeedbacks = 1000

// Broadcaster is a broadcast operator with its settings. It is safe for concurrent use, on different parts.
type Broadcaster interface {
	// NewPart returns one of so many parts, with a state that a part has encoded, or none.
	NewPart(number, parts int, state []byte) Part
	// Process gives each record, with the columns of the signature's Input, to each of some parts.
	Process(call *Call, parts []Part, records *record.Batch) []Answer
	// FeedsBack reports whether Gather may have feedback, so that records have to come one at a time.
	FeedsBack() bool
	// Feed gives feedback to each of some parts.
	Feed(call *Call, parts []Part, feedback []byte) []Answer
	// Gather takes the answers of all parts to some records, ordered by record and then by part.
	Gather(call *Call, records *record.Batch, answers []Answer) Gathered
}

// Part is a share of a broadcast operator's work, with its state. It serves one goroutine.
type Part interface {
	Encode() []byte
}

// Answer is what a part has said of the record in a row.
type Answer struct {
	Row, Part int
	// Failed says that Data is the reason to reject the record, and not an encoded value.
	Failed bool
	Data   []byte
}

// Gathered is what became of some answers.
type Gathered struct {
	// Rows has the columns of the signature's Output, and Causes the record that each came of.
	Rows   record.Batch
	Causes []uint32
	// Failures lists the records to reject, in order.
	Failures []Failure
	// Feedback, unless it is nil, is for all parts.
	Feedback []byte
}
