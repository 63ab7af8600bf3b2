package transport

import (
	"container/list"
	"net"
	"sync"
)

// mostStrangers is far more than the processes, probes and browsers that are ever connecting at once.
const mostStrangers = 1024

// lobby holds the connections that have shown neither a key nor a token, the oldest first.
// It keeps them from using up the memory and the descriptors that members need.
type lobby struct {
	mu     sync.Mutex
	guests list.List
}

// enter returns what takes conn out again, which may be called twice. A full lobby closes its
// oldest connection: to refuse the newest would let idle ones keep the members out.
func (l *lobby) enter(conn net.Conn) (leave func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.guests.Len() == mostStrangers {
		_ = l.guests.Remove(l.guests.Front()).(net.Conn).Close()
	}
	seat := l.guests.PushBack(conn)
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.guests.Remove(seat)
	}
}
