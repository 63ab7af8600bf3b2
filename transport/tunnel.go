package transport

import (
	"context"
	"net"
	"net/http"
)

// Route calls send with the address of a server that answers, and a context that ends if that server falls silent.
type Route func(ctx context.Context, send func(ctx context.Context, address string) error) error

// Tunnel lets a browser reach a cluster. It takes plain HTTP on a loopback port, under the guard
// of any node, and passes it on encrypted with the rights of its caller.
type Tunnel struct {
	address string
	web     *web
	route   Route
}

// OpenTunnel serves on a free port until ctx ends. No caller gets more rights than secret has.
func OpenTunnel(ctx context.Context, secret Secret, route Route) (*Tunnel, error) {
	id, err := newIdentity(secret, Peer{})
	if err != nil {
		return nil, err
	}
	const loopback = "127.0.0.1:0"
	t := &Tunnel{route: route}
	if t.web, err = newWeb(ctx, id, loopback); err != nil {
		return nil, err
	}
	t.web.handlers.Store(&handlers{public: http.HandlerFunc(t.pass), guarded: http.HandlerFunc(t.pass)})
	listener, err := net.Listen("tcp", loopback)
	if err != nil {
		return nil, err
	}
	t.address = listener.Addr().String()
	context.AfterFunc(ctx, func() { _ = t.web.server.Close() })
	go func() { _ = t.web.server.Serve(listener) }() // It ends only with ctx.
	return t, nil
}

// Address returns the one that a browser is to use.
func (t *Tunnel) Address() string { return t.address }

func (t *Tunnel) pass(out http.ResponseWriter, request *http.Request) {
	if !IsLoopback(request.Host) {
		refuse(out, http.StatusForbidden, "the tunnel answers only to the link that 'tsalps dashboard' printed")
		return
	}
	err := t.route(request.Context(), func(ctx context.Context, address string) error {
		return t.web.forward(out, request.WithContext(ctx), address)
	})
	if err != nil {
		refuse(out, http.StatusServiceUnavailable, err.Error())
	}
}
