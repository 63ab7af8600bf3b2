package transport

import (
	"bufio"
	"context"
	"crypto/tls"
	"net"
	"slices"
	"sync"
)

// TLS makes a system call for each record of 16 KiB. A socket gathers those of bulk data into these sizes.
const readBytes, writeBytes = 64 << 10, 256 << 10

// socket is a TCP connection that ends with its node.
type socket struct {
	net.Conn
	// life ends with the socket.
	life context.Context
	end  context.CancelFunc
	in   *bufio.Reader
	// leaveLobby is called once the peer is known, or gone.
	leaveLobby func()

	writing sync.Mutex
	// gathered holds what is written while gathering is set.
	gathering bool
	gathered  []byte
}

func newSocket(life context.Context, conn net.Conn) *socket {
	s := &socket{Conn: conn, in: bufio.NewReaderSize(conn, readBytes), leaveLobby: func() {}}
	s.life, s.end = context.WithCancel(life)
	context.AfterFunc(s.life, func() { _ = conn.Close() })
	return s
}

// peek returns the first byte, and leaves it to be read.
func (s *socket) peek() (byte, error) {
	first, err := s.in.Peek(1)
	if err != nil {
		return 0, err
	}
	return first[0], nil
}

func (s *socket) Read(p []byte) (int, error) { return s.in.Read(p) }

func (s *socket) Write(p []byte) (int, error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.gathering {
		s.gathered = append(s.gathered, p...)
		return len(p), nil
	}
	return s.Conn.Write(p)
}

// gather sends all that write writes in one piece.
func (s *socket) gather(write func() error) error {
	s.writing.Lock()
	s.gathering = true
	s.writing.Unlock()
	err := write()
	s.writing.Lock()
	defer s.writing.Unlock()
	if err == nil {
		_, err = s.Conn.Write(s.gathered)
	}
	s.gathering, s.gathered = false, s.gathered[:0]
	return err
}

func (s *socket) Close() error {
	defer s.end()
	s.leaveLobby()
	return s.Conn.Close()
}

// stream is an authenticated connection.
type stream struct{ *tls.Conn }

func (s stream) Write(p []byte) (written int, err error) {
	for piece := range slices.Chunk(p, writeBytes) {
		if err := s.NetConn().(*socket).gather(func() error { _, err := s.Conn.Write(piece); return err }); err != nil {
			return written, err
		}
		written += len(piece)
	}
	return written, nil
}

// Close skips the farewell of TLS, which would wait for a frozen peer.
func (s stream) Close() error { return s.NetConn().Close() }
