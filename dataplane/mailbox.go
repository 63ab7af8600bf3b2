package dataplane

import (
	"sync"
	"time"
)

const (
	// mailboxBytes bounds a mailbox where records are large, or messages small and many.
	mailboxBytes     = 4 << 20
	messageBaseBytes = 4 << 10
)

// message is something for a task to do.
type message interface {
	// deliver does it, on the task's goroutine.
	deliver(*task)
	// release frees its memory, whether or not it was delivered.
	release(*Job)
}

// envelope is a message with its size. The size is zero for a barrier and for
// state that moves: those never wait for room, so they cannot deadlock.
type envelope struct {
	message
	// units is in the measure of the stage's pace.
	units   int
	records int
	bytes   int
}

// mailbox is a bounded queue with many senders and one receiver, who runs only while there is mail.
type mailbox struct {
	lock sync.Mutex
	room sync.Cond
	// queue[next:] waits.
	queue []envelope
	next  int
	// units, records and bytes add up what waits.
	units, records, bytes int
	attended              bool
}

func (m *mailbox) init() { m.room.L = &m.lock }

// put queues mail once there is room. It returns how long that took, and
// whether the caller has to start a receiver.
func (m *mailbox) put(mail envelope, pace *pace) (waited time.Duration, unattended bool) {
	m.lock.Lock()
	defer m.lock.Unlock()
	if mail.units > 0 && m.full(pace) {
		began := time.Now()
		for m.full(pace) {
			m.room.Wait()
		}
		waited = time.Since(began)
	}
	if m.next > len(m.queue)/2 {
		waiting := copy(m.queue, m.queue[m.next:])
		clear(m.queue[waiting:])
		m.queue, m.next = m.queue[:waiting], 0
	}
	m.queue = append(m.queue, mail)
	m.units, m.records, m.bytes = m.units+mail.units, m.records+mail.records, m.bytes+mail.bytes
	unattended, m.attended = !m.attended, true
	return waited, unattended
}

func (m *mailbox) full(pace *pace) bool {
	return m.units >= queuedPortions*pace.portion() || m.bytes+messageBaseBytes*(len(m.queue)-m.next) >= mailboxBytes
}

// take returns the oldest mail. If there is none, the receiver has to stop.
func (m *mailbox) take() (mail envelope, ok bool) {
	m.lock.Lock()
	defer m.lock.Unlock()
	if m.next == len(m.queue) {
		m.attended = false
		return envelope{}, false
	}
	mail, m.queue[m.next] = m.queue[m.next], envelope{}
	m.next++
	m.units, m.records, m.bytes = m.units-mail.units, m.records-mail.records, m.bytes-mail.bytes
	m.room.Broadcast()
	return mail, true
}

func (m *mailbox) waitingRecords() int {
	m.lock.Lock()
	defer m.lock.Unlock()
	return m.records
}
