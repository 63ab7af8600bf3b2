package dataplane

import "sync"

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
}

// put queues mail, and reports whether the caller has to start a receiver.
func (b *mailbox) put(m *mail) (unattended bool) {
	b.lock.Lock()
	defer b.lock.Unlock()
	b.records += m.Records
	if m.Round > b.round {
		b.held = append(b.held, m)
		return false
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
		b.attended = false
		return nil
	}
	m := b.queue[b.next]
	b.queue[b.next], b.next, b.records = nil, b.next+1, b.records-m.Records
	return m
}

// open lets the mail of the next round through. The receiver calls it.
func (b *mailbox) open() {
	b.lock.Lock()
	defer b.lock.Unlock()
	b.round, b.queue, b.held = b.round+1, append(b.queue, b.held...), nil
}

func (b *mailbox) waitingRecords() int64 {
	b.lock.Lock()
	defer b.lock.Unlock()
	return b.records
}
