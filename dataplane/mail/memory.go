package mail

import (
	"sync"

	"github.com/tsalps/tsalps/pipeline/record"
)

// Arenas lends arenas. Its zero value is ready.
type Arenas struct{ pool sync.Pool }

// Get returns an empty arena.
func (a *Arenas) Get() *record.Arena {
	if arena, ok := a.pool.Get().(*record.Arena); ok {
		return arena
	}
	return new(record.Arena)
}

// Put takes an arena back.
func (a *Arenas) Put(arena *record.Arena) {
	arena.Reset()
	a.pool.Put(arena)
}

// Message returns an empty message with an arena, which it keeps until it is released.
func (a *Arenas) Message(kind Kind) *Message {
	arena := a.Get()
	return &Message{Label: Label{Kind: kind}, Arena: arena, free: func() { a.Put(arena) }}
}

// Wrap returns mail with a copy of batch.
func (a *Arenas) Wrap(kind Kind, batch *record.Batch) *Message {
	m := a.Message(kind)
	m.Batch = batch.Clone(m.Arena)
	return m
}

// Buffers lends memory to mail for sinks. Its zero value is ready.
type Buffers struct{ pool sync.Pool }

// WrapLines returns mail for a sink. encode appends so many rows to a buffer that the mail keeps until it is released.
func (b *Buffers) WrapLines(encode func(buffer []byte) (lines []byte, rows int)) *Message {
	buffer, ok := b.pool.Get().(*[]byte)
	if !ok {
		buffer = new([]byte)
	}
	lines, rows := encode((*buffer)[:0])
	*buffer = lines
	return &Message{
		Label: Label{Kind: Lines, Units: int64(max(rows, 1)), Records: int64(rows), Bytes: int64(len(lines))},
		Batch: record.Batch{Origin: record.Origin{Text: lines}}, free: func() { b.pool.Put(buffer) },
	}
}
