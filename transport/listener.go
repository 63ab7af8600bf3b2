package transport

import (
	"context"
	"net"
	"time"
)

// Listener returns the streams that members Dial for protocol. It takes the place of any earlier one.
func (n *Node) Listener(protocol string) net.Listener {
	l := &listener{address: advertised(n.address), arrivals: make(chan net.Conn)}
	l.life, l.end = context.WithCancel(n.life)
	n.mu.Lock()
	defer n.mu.Unlock()
	if earlier := n.listeners[protocol]; earlier != nil {
		earlier.end()
	}
	n.listeners[protocol] = l
	return l
}

// listenerFor returns nil unless protocol has an open listener.
func (n *Node) listenerFor(protocol string) *listener {
	n.mu.Lock()
	defer n.mu.Unlock()
	if l := n.listeners[protocol]; l != nil && l.life.Err() == nil {
		return l
	}
	return nil
}

type listener struct {
	address  advertised
	arrivals chan net.Conn
	life     context.Context
	end      context.CancelFunc
}

// offer reports whether conn was accepted in time.
func (l *listener) offer(conn net.Conn) bool {
	if l == nil {
		return false
	}
	select {
	case l.arrivals <- conn:
		return true
	case <-l.life.Done():
	case <-time.After(handshakeTimeout):
	}
	return false
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.arrivals:
		return conn, nil
	case <-l.life.Done():
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() error {
	l.end()
	return nil
}

func (l *listener) Addr() net.Addr { return l.address }

// advertised is an address whose host may be a name.
type advertised string

func (advertised) Network() string  { return "tcp" }
func (a advertised) String() string { return string(a) }
