package seeded

import (
	"io"
	"net"
	"os"
	"slices"
	"time"
)

// Conn is one end of a connection. As with TCP, what is written comes in order, though each write may be late by itself.
type Conn struct {
	// Conn is nil. It stands for the methods that the engine does not call.
	net.Conn

	world    *World
	peer     *Conn
	unread   [][]byte
	deadline time.Duration
	// hungUp says that nothing follows what is unread, and lost that nothing more arrives, not even that news.
	closed, hungUp, lost bool
}

// Connect returns both ends of a connection.
func (w *World) Connect() (near, far *Conn) {
	near, far = &Conn{world: w, deadline: Forever}, &Conn{world: w, deadline: Forever}
	near.peer, far.peer = far, near
	return near, far
}

// Break loses what is on its way, and all that follows. With notice, both ends learn of that at once.
func (c *Conn) Break(notice bool) {
	for _, end := range []*Conn{c, c.peer} {
		end.unread, end.lost, end.hungUp = nil, true, end.hungUp || notice
	}
}

func (c *Conn) Read(into []byte) (int, error) {
	if len(c.unread) == 0 || c.world.random.IntN(2) == 0 {
		c.world.Wait(c.deadline-c.world.now, func() bool { return len(c.unread) > 0 || c.closed || c.hungUp })
	}
	switch {
	case c.closed:
		return 0, net.ErrClosed
	case len(c.unread) > 0:
		count := copy(into, c.unread[0])
		if c.unread[0] = c.unread[0][count:]; len(c.unread[0]) == 0 {
			c.unread = c.unread[1:]
		}
		return count, nil
	case c.hungUp || c.world.now < c.deadline:
		return 0, io.EOF
	default:
		return 0, os.ErrDeadlineExceeded
	}
}

func (c *Conn) Write(data []byte) (int, error) {
	if c.closed {
		return 0, net.ErrClosed
	}
	if !c.lost && len(data) > 0 {
		c.peer.unread = append(c.peer.unread, slices.Clone(data))
	}
	return len(data), nil
}

// Close implements net.Conn.
func (c *Conn) Close() error {
	c.closed, c.peer.hungUp = true, c.peer.hungUp || !c.lost
	return nil
}

// SetReadDeadline holds for the reads that start after it.
func (c *Conn) SetReadDeadline(deadline time.Time) error {
	if c.deadline = Forever; !deadline.IsZero() {
		c.deadline = deadline.Sub(c.world.began)
	}
	return nil
}

// SetDeadline is SetReadDeadline, since writes never wait.
func (c *Conn) SetDeadline(deadline time.Time) error { return c.SetReadDeadline(deadline) }
