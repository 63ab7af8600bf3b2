package mail

import (
	"sync"
	"time"
)

// Box is a queue with many senders and one receiver, who runs only while
// there is mail. It holds back what was sent after a checkpoint that the receiver has not passed.
type Box struct {
	lock sync.Mutex
	// queue[next:] waits.
	queue []*Message
	next  int
	round uint64
	held  []*Message
	// records adds up both.
	records  int64
	attended bool
	// stalled is how long the receiver has had only mail that is held, apart from the time since stalledAt, unless that is zero.
	stalled   time.Duration
	stalledAt time.Time
}

// NewBox returns the empty box of a receiver who starts in some round.
func NewBox(round uint64) Box { return Box{round: round} }

// Put queues mail, and reports whether the caller has to start a receiver.
func (b *Box) Put(m *Message) (unattended bool) {
	b.lock.Lock()
	defer b.lock.Unlock()
	b.records += m.Records
	if m.Round > b.round {
		if b.held = append(b.held, m); !b.attended && b.stalledAt.IsZero() {
			b.stalledAt = time.Now()
		}
		return false
	}
	if !b.stalledAt.IsZero() {
		b.stalled, b.stalledAt = b.stalled+time.Since(b.stalledAt), time.Time{}
	}
	if b.next > len(b.queue)/2 {
		waiting := copy(b.queue, b.queue[b.next:])
		clear(b.queue[waiting:])
		b.queue, b.next = b.queue[:waiting], 0
	}
	b.queue = append(b.queue, m)
	unattended, b.attended = !b.attended, true
	return unattended
}

// Take returns the oldest mail. If there is none, the receiver has to stop.
func (b *Box) Take() *Message {
	b.lock.Lock()
	defer b.lock.Unlock()
	if b.next == len(b.queue) {
		if b.attended = false; len(b.held) > 0 {
			b.stalledAt = time.Now()
		}
		return nil
	}
	m := b.queue[b.next]
	b.queue[b.next], b.next, b.records = nil, b.next+1, b.records-m.Records
	return m
}

// Open lets the mail of the next round through, and returns how long the receiver, who calls it, sat idle before that mail.
func (b *Box) Open() (stalled time.Duration) {
	b.lock.Lock()
	defer b.lock.Unlock()
	b.round, b.queue, b.held = b.round+1, append(b.queue, b.held...), nil
	stalled, b.stalled = b.stalled, 0
	return stalled
}

// WaitingRecords returns how many are in the mail that has not been taken.
func (b *Box) WaitingRecords() int64 {
	b.lock.Lock()
	defer b.lock.Unlock()
	return b.records
}
