package dataplane

import (
	"sync"
	"time"

	"github.com/tsalps/tsalps/dataplane/roster"
	"github.com/tsalps/tsalps/pipeline/record"
)

// kind says what a piece of mail, or a frame on a link, is.
type kind uint8

const (
	// kindChunk is undecoded input, in its batch's Origin.
	kindChunk kind = iota + 1
	// kindExtent is a chunk that its receiver is to read from the file.
	kindExtent
	// kindRecords is the input of a stage that is not keyed, and kindPartials of one that is.
	kindRecords
	kindPartials
	// kindHandover is state on its way to its holder. It pays no cost and is not journalled.
	kindHandover
	// kindLines is encoded rows for a sink, in its batch's Origin.
	kindLines
	// kindPhase is a barrier's turn at a task. It never crosses a link.
	kindPhase
	// The rest are only frames: credit coming back, and a question whether all before it has arrived, with its answer.
	kindCredit
	kindSync
	kindSynced
	// kindNudge has a task spill or fetch state, as the memory budget asks. It never crosses a link.
	kindNudge
	// kindErrand has a task call a function. It never crosses a link.
	kindErrand
	// kindRelayed is a frame of a broadcast, and kindCastPart a part's state. Both go to a stage, and are no mail.
	kindRelayed
	kindCastPart
)

// label is all of a piece of mail but its batch. It has a fixed size, and crosses links as it is.
type label struct {
	Kind kind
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

// mail is something for a task to do.
type mail struct {
	label
	batch  record.Batch
	phase  *localPhase
	errand func()
	// arena holds batch, unless that is lines from this worker. free gives its memory back.
	arena *record.Arena
	free  func()
	// from is the way back for the credit of mail that came over a link.
	from *outbox
}

// recipient is a task, here or on another worker.
type recipient interface {
	// post takes mail once there is credit for it, and returns how long that took.
	post(m *mail) time.Duration
	// portionsAhead returns how much of this worker's mail of a round waits for it.
	portionsAhead(round uint64) int
}

// wrap returns mail with a copy of batch.
func (p *part) wrap(kind kind, batch *record.Batch) *mail {
	m := p.parcels.mail(kind)
	m.batch = batch.Clone(m.arena)
	return m
}

// wrapLines returns mail for a sink. encode appends so many rows to a buffer that the mail keeps until it is released.
func (p *part) wrapLines(encode func(buffer []byte) (lines []byte, rows int)) *mail {
	buffer, ok := p.buffers.Get().(*[]byte)
	if !ok {
		buffer = new([]byte)
	}
	lines, rows := encode((*buffer)[:0])
	*buffer = lines
	return &mail{
		label: label{Kind: kindLines, Units: int64(max(rows, 1)), Records: int64(rows), Bytes: int64(len(lines))},
		batch: record.Batch{Origin: record.Origin{Text: lines}}, free: func() { p.buffers.Put(buffer) },
	}
}

// release frees the mail's memory, whether or not it was delivered.
func (m *mail) release() {
	if m.free != nil {
		m.free()
		m.free = nil
	}
}

// keep returns the mail in a form that outlives its release, and has to be released itself.
func (m *mail) keep() *mail {
	kept := *m
	m.free = nil
	return &kept
}

type arenaPool struct{ pool sync.Pool }

func (p *arenaPool) get() *record.Arena {
	if arena, ok := p.pool.Get().(*record.Arena); ok {
		return arena
	}
	return new(record.Arena)
}

func (p *arenaPool) put(arena *record.Arena) {
	arena.Reset()
	p.pool.Put(arena)
}

func (p *arenaPool) mail(kind kind) *mail {
	arena := p.get()
	return &mail{label: label{Kind: kind}, arena: arena, free: func() { p.put(arena) }}
}
