package tcp

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file/cutter"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

const (
	// maxClients is how many connections are read at once. Further ones wait their turn.
	maxClients = 1024
	// readBytes is the memory of one connection, unless it has a longer line.
	readBytes = 64 << 10
	// Only mostLongLines connections at a time read on in a line past longLineBytes, since each may take many MiB for it.
	longLineBytes, mostLongLines = 2 * readBytes, 16
)

// Open returns an endless source of the records that the peers of a socket send. Once a Read's ctx
// is done it stops accepting for good, and the lines that have reached it still come before the error.
func Open(read *pipeline.Read) (connector.Source, error) {
	ctx, stop := context.WithCancelCause(context.Background())
	peers, err := findPeers(ctx, *read.Connector.(*pipeline.Endpoint))
	if err != nil {
		stop(err)
		return nil, err
	}
	s := &source{
		read: read, peers: peers, stop: stop,
		offers: make(chan offer), closed: make(chan struct{}), longLines: make(chan struct{}, mostLongLines),
	}
	go s.serve(ctx)
	return s, nil
}

type source struct {
	connector.Unpositioned
	read  *pipeline.Read
	peers *peers
	stop  context.CancelCauseFunc
	// offers is closed when the last connection has ended after stop.
	offers  chan offer
	closed  chan struct{}
	current offer
	// full is set while no further client is taken.
	full atomic.Bool
	// longLines has a token for each connection that is in one.
	longLines chan struct{}
}

// offer is a chunk in the memory of a connection, which waits until it is taken.
type offer struct {
	chunk connector.Chunk
	taken chan struct{}
}

func (s *source) serve(ctx context.Context) {
	defer close(s.offers)
	var clients sync.WaitGroup
	defer clients.Wait()
	seats := make(chan struct{}, 1)
	if s.peers.endpoint.Listen {
		seats = make(chan struct{}, maxClients)
	}
	for {
		s.full.Store(len(seats) == maxClients)
		seats <- struct{}{}
		conn, err := s.peers.next(ctx)
		if err != nil {
			break
		}
		clients.Go(func() {
			s.receive(ctx, conn)
			<-seats
		})
	}
	for _, conn := range s.peers.takeWaiting(maxClients) {
		clients.Go(func() { s.receive(ctx, conn) })
	}
}

// receive offers the lines of one connection. Each has a cutter of its own, so unfinished lines never meet.
func (s *source) receive(ctx context.Context, conn net.Conn) {
	defer conn.Close() //nolint:errcheck // It is only read.
	name := s.peers.endpoint.String()
	if s.peers.endpoint.Listen {
		name = fmt.Sprint(name, " from ", conn.RemoteAddr())
	}
	text := &inflow{conn: conn.(*net.TCPConn), reading: ctx, hungUp: make(chan struct{}), longLines: s.longLines}
	defer context.AfterFunc(ctx, text.hangUp)()
	defer text.setLong(false)
	taken := make(chan struct{}, 1)
	for chunk := range cutter.Chunks(name, text, s.read, make([]byte, readBytes, readBytes+record.Padding)) {
		if text.uncut = 0; text.broken {
			chunk.Unreadable = "the connection ended in the middle of the line"
		}
		select {
		case s.offers <- offer{chunk, taken}:
		case <-s.closed:
			return
		}
		select {
		case <-taken:
		case <-s.closed:
			return
		}
	}
}

func (s *source) Trouble() connector.Trouble { return s.peers.health.Trouble() }

// Warnings tells of clients that may be waiting, which nothing else would show.
func (s *source) Warnings() []string {
	if !s.full.Load() {
		return nil
	}
	return []string{fmt.Sprintf("%d clients are connected, and no more are read until one leaves; use several ports", maxClients)}
}

func (s *source) Read(ctx context.Context, buffer []byte) (connector.Chunk, error) {
	if ctx.Err() != nil {
		s.stop(context.Cause(ctx))
	}
	if len(s.current.chunk.Text) == 0 {
		var open bool
		select {
		case s.current, open = <-s.offers:
			if !open {
				return connector.Chunk{}, cmp.Or(ctx.Err(), context.Canceled)
			}
		case <-connector.NextHeartbeat(ctx):
			return connector.Chunk{Arrival: time.Now()}, nil
		}
	}
	chunk := s.current.chunk.Take(buffer, s.current.chunk.Lines)
	if len(s.current.chunk.Text) == 0 {
		s.current.taken <- struct{}{}
	}
	chunk.Arrival = time.Now()
	return chunk, nil
}

func (*source) Demand() connector.Demand { return connector.Demand{Unknown: true} }

func (s *source) Close() error {
	s.stop(nil)
	s.peers.close()
	close(s.closed)
	return nil
}
