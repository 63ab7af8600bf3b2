package dataplane

import (
	"sync"
	"time"
)

// mailbox is a queue with many senders and one receiver, who runs only while
// there is mail. It holds back what was sent after a checkpoint that the receiver has not passed.
type mailbox struct {
	lock sync.Mutex
	// queue[next:] waits.
	queue []*mail
	next  int
	round uint64
	held  []*mail
	// records adds up both.
	records  int64
	attended bool
	// stalled is how long the receiver has had only mail that is held, apart from the time since stalledAt, unless that is zero.
	stalled   time.Duration
	stalledAt time.Time
}

// put queues mail, and reports whether the caller has to start a receiver.
func (b *mailbox) put(m *mail) (unattended bool) {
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

// take returns the oldest mail. If there is none, the receiver has to stop.
func (b *mailbox) take() *mail {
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

// open lets the mail of the next round through, and returns how long the receiver, who calls it, sat idle before that mail.
func (b *mailbox) open() (stalled time.Duration) {
	b.lock.Lock()
	defer b.lock.Unlock()
	b.round, b.queue, b.held = b.round+1, append(b.queue, b.held...), nil
	stalled, b.stalled = b.stalled, 0
	return stalled
}

func (b *mailbox) waitingRecords() int64 {
	b.lock.Lock()
	defer b.lock.Unlock()
	return b.records
}
