package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"syscall"
	"time"
)

// handshakeTimeout is how long a connection may take to be made and to prove itself.
const handshakeTimeout = 5 * time.Second

var (
	// ErrUnreachable marks every failure to reach a peer or to hear its answer. A call may still have been carried out.
	ErrUnreachable = errors.New("cannot reach")
	// ErrGone marks those among them in which the peer's machine refused or ended
	// the connection: the process is gone, and not merely slow or cut off.
	ErrGone = errors.New("no process is there")
)

func unreachable(address string, cause error) error {
	for _, sign := range []error{syscall.ECONNREFUSED, syscall.ECONNRESET, syscall.EPIPE, io.EOF, io.ErrUnexpectedEOF} {
		if errors.Is(cause, sign) {
			return fmt.Errorf("%w %s: %w (%s)", ErrUnreachable, address, ErrGone, sign.Error())
		}
	}
	return fmt.Errorf("%w %s: %w", ErrUnreachable, address, cause)
}

// Dial opens a stream to the Listener for protocol at address. It ends when the node is closed, but not with ctx.
func (n *Node) Dial(ctx context.Context, address, protocol string) (net.Conn, error) {
	conn, err := n.identity.Load().dial(ctx, n.life, address, protocol)
	if err != nil {
		return nil, err
	}
	if err = n.vet(conn.Conn); err == nil && conn.ConnectionState().NegotiatedProtocol != protocol {
		err = fmt.Errorf("it does not serve %s", protocol)
	}
	if err != nil {
		_ = conn.Close()
		return nil, unreachable(address, err)
	}
	return conn, nil
}

func (id identity) dial(ctx, life context.Context, address, protocol string) (stream, error) {
	if life.Err() != nil {
		return stream{}, unreachable(address, net.ErrClosed)
	}
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	raw, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return stream{}, unreachable(address, err)
	}
	conn := tls.Client(newSocket(life, raw), id.config(protocol, member))
	if err := conn.HandshakeContext(ctx); err != nil {
		_ = conn.NetConn().Close()
		return stream{}, unreachable(address, err)
	}
	return stream{conn}, nil
}
