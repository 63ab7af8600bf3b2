package dataplane

import (
	"context"
	"net"

	"github.com/tsalps/tsalps/transport"
)

const (
	exchangeProtocol = "exchange"

	joinCall transport.Call[invitation, transport.Worker] = "job.join"
)

// network is how a host reaches others. A request is carried out at most once, and may be even if there is an error.
type network interface {
	invite(ctx context.Context, address string, invited invitation) (transport.Worker, error)
	carry(ctx context.Context, address string, sent sentOrder) error
	dial(ctx context.Context, address string) (net.Conn, error)
}

// port is the network of a process.
type port struct{ node *transport.Node }

// serve has a host answer others, until the node is closed.
func (p port) serve(h *Host) {
	transport.Handle(p.node, joinCall, h.join)
	serveOrders(p.node, h)
	listener := p.node.Listener(exchangeProtocol)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go h.welcome(conn)
		}
	}()
}

func (p port) invite(ctx context.Context, address string, invited invitation) (transport.Worker, error) {
	ctx, cancel := context.WithTimeout(ctx, silence)
	defer cancel()
	return joinCall.Do(ctx, p.node, address, invited)
}

func (p port) carry(ctx context.Context, address string, sent sentOrder) error {
	return sent.call(ctx, p.node, address)
}

func (p port) dial(ctx context.Context, address string) (net.Conn, error) {
	return p.node.Dial(ctx, address, exchangeProtocol)
}
