// Package transport gives a process its one port, and holds the messages between servers and workers.
//
// The first byte of a connection tells TLS from plain HTTP. Both ends of TLS
// prove a key that is derived from the cluster's Secret, and ALPN then chooses
// among HTTP, calls (Handle and Call.Do) and streams (Node.Listener and Node.Dial).
// Those two need both ends to be of one cluster and one protocol version: see Peer.
// Everything here is safe for concurrent use.
package transport

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	tlsHandshakeRecord = 0x16
	shutdownPatience   = 250 * time.Millisecond
	acceptPause        = 50 * time.Millisecond
)

// Config says where a Node listens.
type Config struct {
	// Address is HOST:PORT. No host means loopback, and port 0 any free port.
	Address string
	// Advertise is the HOST or HOST:PORT at which others reach the node, if that is not Address.
	Advertise string
	Secret    Secret
}

// Node is a process's port, and its connections to others.
type Node struct {
	address  string
	port     net.Listener
	secret   Secret
	identity atomic.Pointer[identity]
	unserved atomic.Pointer[func(protocol string, from Peer)]
	web      *web
	codecs   codecs
	lobby    lobby
	// life ends with Close, and every socket with it.
	life context.Context
	end  context.CancelFunc
	// joined is closed when the node is given a cluster.
	joined chan struct{}

	mu         sync.Mutex
	listeners  map[string]*listener
	procedures map[string]procedure
	links      map[route]*link
}

// Listen opens the port.
func Listen(config Config) (*Node, error) {
	id, err := newIdentity(config.Secret, Peer{})
	if err != nil {
		return nil, err
	}
	if !config.Secret.MayWrite() {
		return nil, errors.New("a read-only token cannot run a server or a worker; set " + tokenVariable + " to the cluster's secret")
	}
	n := &Node{
		secret: config.Secret, listeners: map[string]*listener{}, procedures: map[string]procedure{}, links: map[route]*link{},
		joined: make(chan struct{}),
	}
	if n.port, n.address, err = bind(config.Address, config.Advertise); err != nil {
		return nil, err
	}
	n.life, n.end = context.WithCancel(context.Background())
	n.web, err = newWeb(n.life, id, n.address)
	if err := cmp.Or(err, n.present(Peer{Address: n.address, version: protocolVersion})); err != nil {
		return nil, errors.Join(err, n.Close())
	}
	requests := n.Listener(httpProtocol)
	go func() { _ = n.web.server.Serve(requests) }() // It ends only with the node.
	go n.serveCalls(n.Listener(callProtocol))
	go n.accept()
	return n, nil
}

// Address returns the address at which others reach the node.
func (n *Node) Address() string { return n.address }

// Close frees the port and ends all connections. It does not wait for handlers.
func (n *Node) Close() error {
	err := n.port.Close()
	n.end()
	if errors.Is(err, net.ErrClosed) {
		return nil
	}
	return err
}

// Shutdown is Close, after a moment in which the answers that are under way may go out.
func (n *Node) Shutdown() {
	ctx, cancel := context.WithTimeout(n.life, shutdownPatience)
	defer cancel()
	_, _ = n.web.server.Shutdown(ctx), n.Close() // Nothing is left to do about either.
}

func (n *Node) accept() {
	for {
		conn, err := n.port.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(acceptPause) // most likely out of file descriptors, which passes
		default:
			raw := newSocket(n.life, conn)
			raw.leaveLobby = n.lobby.enter(conn)
			go n.admit(raw)
		}
	}
}

// admit hands a new connection to the listener of its protocol, or closes it.
func (n *Node) admit(raw *socket) {
	timeout := time.AfterFunc(handshakeTimeout, func() { _ = raw.Close() })
	defer timeout.Stop()
	conn, to, err := n.greet(raw)
	if err != nil || !to.offer(conn) {
		_ = raw.Close()
	}
}

func (n *Node) greet(raw *socket) (net.Conn, *listener, error) {
	first, err := raw.peek()
	if err != nil {
		return nil, nil, err
	}
	if first != tlsHandshakeRecord {
		return raw, n.listenerFor(httpProtocol), nil
	}
	protocol, to := httpProtocol, (*listener)(nil)
	conn := tls.Server(raw, &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		if offered := hello.SupportedProtos; len(offered) > 0 && !slices.Contains(offered, httpProtocol) {
			protocol = offered[0]
		}
		if to = n.listenerFor(protocol); protocol == httpProtocol {
			return n.identity.Load().config(protocol, reader), nil
		}
		config := n.identity.Load().config(protocol, member)
		if to == nil {
			config.NextProtos = nil // The handshake goes on, so that each end learns who the other is.
		}
		return config, nil
	}})
	if err := conn.Handshake(); err != nil {
		return nil, nil, err
	}
	if raw.leaveLobby(); protocol == httpProtocol {
		return stream{conn}, to, nil
	}
	if tell := n.unserved.Load(); to == nil && tell != nil {
		(*tell)(protocol, peerOf(conn))
	}
	return stream{conn}, to, n.vet(conn)
}

// HandleHTTP starts to answer HTTP, which until then gets status 503. Anyone reaches public,
// with GET or HEAD for /, /assets/..., /healthz, /readyz and /metrics. All other requests need a token
// or a ticket and go to guarded, which must ask MayWrite before it changes anything, and may be nil.
func (n *Node) HandleHTTP(public, guarded http.Handler) {
	n.web.handlers.Store(&handlers{public, guarded})
}
