package mail

import (
	"github.com/zeebo/xxh3"

	"github.com/tsalps/tsalps/pipeline/record"
)

// Message is something for a task to do.
type Message struct {
	Label
	Batch record.Batch
	// Errand is what a Phase or an Errand has its task do.
	Errand func()
	// Works says that this is the work of the task's stage and not its upkeep, though it may bring no records.
	Works bool
	// Arena holds Batch, unless that is lines from this worker. free gives its memory back.
	Arena *record.Arena
	free  func()
	// From is the way back for the credit of mail that came over a link.
	From *Outbox
}

// Release frees the mail's memory, whether or not it was delivered.
func (m *Message) Release() {
	if m.free != nil {
		m.free()
		m.free = nil
	}
}

// keep returns the mail in a form that outlives its release, and has to be released itself.
func (m *Message) keep() *Message {
	kept := *m
	m.free = nil
	return &kept
}

// Refer replaces a chunk's text by where it ends in its file.
func (m *Message) Refer(end int64) {
	m.Kind, m.End, m.Checksum = Extent, end, xxh3.Hash(m.Batch.Origin.Text)
	m.Batch.Origin.Text = nil
}
