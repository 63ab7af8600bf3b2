// Package tcp reads and writes lines on plain TCP streams. Either end may dial
// or listen. The stream has no acknowledgements, so neither end can go back.
package tcp

import (
	"context"
	"fmt"
	"net"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/sleep"
)

// The pause between two tries doubles from shortestPause to longestPause.
const (
	shortestPause = 10 * time.Millisecond
	longestPause  = time.Second
)

// peers gives one connection after another. Go sets TCP_NODELAY and keep-alives on each.
type peers struct {
	// health has the trouble of an endpoint that dials in vain, and of a sink that nobody reads.
	health   connector.Health
	endpoint pipeline.Endpoint
	// listener is nil for an endpoint that dials.
	listener *net.TCPListener
	// pause lies between the last try, at tried, and the next.
	pause time.Duration
	tried time.Time
}

// findPeers listens at once, if endpoint is to. ctx ends the wait for a client.
func findPeers(ctx context.Context, endpoint pipeline.Endpoint) (*peers, error) {
	p := &peers{endpoint: endpoint}
	if endpoint.Listen {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", endpoint.Address)
		if err != nil {
			return nil, fmt.Errorf("cannot open %q: %w", endpoint, err)
		}
		p.listener = listener.(*net.TCPListener)
		context.AfterFunc(ctx, p.acceptBriefly)
	}
	return p, nil
}

// next tries until it has a connection or ctx is done.
func (p *peers) next(ctx context.Context) (net.Conn, error) {
	for {
		if err := sleep.For(ctx, time.Until(p.tried.Add(p.pause))); err != nil {
			return nil, err
		}
		// A peer that hangs up at once counts as one that refuses, so only a connection that lasted ends the back-off.
		if time.Since(p.tried) > 2*longestPause {
			p.pause = 0
		}
		p.pause, p.tried = min(max(2*p.pause, shortestPause), longestPause), time.Now()
		if conn, err := p.try(ctx); err == nil {
			return conn, nil
		}
	}
}

func (p *peers) try(ctx context.Context) (net.Conn, error) {
	if p.listener == nil {
		conn, err := connector.Dial(ctx, p.endpoint.Address)
		if ctx.Err() == nil {
			p.health.Note(err)
		}
		return conn, err
	}
	conn, err := p.listener.Accept()
	if err == nil {
		p.pause = 0
	}
	return conn, err
}

func (p *peers) acceptBriefly() {
	_ = p.listener.SetDeadline(time.Now().Add(lastWait)) // Accepting fails too if this does.
}

// takeWaiting stops listening, and returns the clients that the system had let in. They may have sent lines already.
func (p *peers) takeWaiting(most int) (waiting []net.Conn) {
	defer p.close()
	for began := time.Now(); p.listener != nil && len(waiting) < most && time.Since(began) < orderlySilence; {
		p.acceptBriefly()
		conn, err := p.listener.Accept()
		if err != nil {
			break
		}
		waiting = append(waiting, conn)
	}
	return waiting
}

func (p *peers) close() {
	if p.listener != nil {
		_ = p.listener.Close() // It may be closed already.
	}
}
