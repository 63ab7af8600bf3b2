package mail

import "github.com/tsalps/tsalps/dataplane/roster"

// Kind says what a piece of mail, or a frame on a link, is.
type Kind uint8

// The kinds cross links as numbers, so a new one goes last.
const (
	// Chunk is undecoded input, in its batch's Origin.
	Chunk Kind = iota + 1
	// Extent is a chunk that its receiver is to read from the file.
	Extent
	// Records is the input of a stage that is not keyed, and Partials of one that is.
	Records
	Partials
	// Handover is state on its way to its holder. It pays no cost and is not journalled.
	Handover
	// Lines is encoded rows for a sink, in its batch's Origin.
	Lines
	// Phase is a barrier's turn at a task. It never crosses a link.
	Phase
	// Refund is credit coming back. Sync asks whether all before it has arrived, and Synced answers. They are only frames.
	Refund
	Sync
	Synced
	// Nudge has a task spill or fetch state, as the memory budget asks. It never crosses a link.
	Nudge
	// Errand has a task call a function. It never crosses a link.
	Errand
	// Relayed is a frame of a broadcast, and CastPart a part's state. Both go to a stage, and are no mail.
	Relayed
	CastPart
)

// Label is all of a piece of mail but its batch. It has a fixed size, and crosses links as it is.
type Label struct {
	Kind Kind
	To   roster.TaskID
	// Round is how many checkpoints the sender had passed.
	Round uint64
	// Units is its size in the measure of the stage's pace. Mail of no units never waits for credit.
	Units, Records, Bytes int64
	// Turn is a chunk's turn at the timeline, or 0 for none, and the number of a sync.
	Turn      uint64
	Partition int64
	// FirstRecord is the number of a chunk's first record in its source.
	FirstRecord int64
	// End and Checksum are those of an extent's text.
	End      int64
	Checksum uint64
	// HeldUnder is the version of the layout by which the receiver owns all the partials, or 0.
	HeldUnder uint64
	// Late counts the late records among rejects, and Unread those that no task counted as read.
	Late, Unread int64
}
