package tcp

import (
	"context"
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/sleep"
)

// refusalWait is how long a peer that has closed its side is given to refuse a write.
const refusalWait = 200 * time.Millisecond

// Create returns a sink that writes to one peer of endpoint at a time. Write waits while there is none,
// and gives the next peer all the lines of a write that failed. It returns ctx's error once that is done.
func Create(ctx context.Context, endpoint pipeline.Endpoint, envelope format.Envelope) (connector.Sink, error) {
	ctx, stop := context.WithCancel(ctx)
	peers, err := findPeers(ctx, endpoint)
	if err != nil {
		stop()
		return nil, err
	}
	return &sink{ctx: ctx, stop: stop, peers: peers, envelope: envelope}, nil
}

type sink struct {
	connector.Immediate
	// ctx is kept because Write has none.
	ctx   context.Context
	stop  context.CancelFunc
	peers *peers
	peer  *outflow
	// envelope goes around the rows of each connection.
	envelope format.Envelope
}

func (s *sink) Write(lines []byte) error {
	for len(lines) > 0 {
		sent := lines
		if s.peer == nil {
			if s.peers.endpoint.Listen {
				s.peers.health.Note(fmt.Errorf("no client is connected to %s", s.peers.endpoint.Address))
			}
			conn, err := s.peers.next(s.ctx)
			if err != nil {
				return err
			}
			s.peers.health.Note(nil)
			s.peer, sent = startOutflow(s.ctx, conn, &s.peers.health), s.envelope.Open(lines)
		}
		if s.peer.send(s.ctx, sent) == nil {
			break
		}
		s.peer.close()
		s.peer = nil
	}
	return nil
}

func (s *sink) Trouble() connector.Trouble { return s.peers.health.Trouble() }

func (s *sink) Close() error {
	if s.peer != nil && s.envelope.Tail != "" {
		_ = s.peer.send(s.ctx, []byte(s.envelope.Tail)) // A peer that has left needs none.
	}
	s.Abort()
	return nil
}

// Abort takes nothing back: the system still sends what has been written.
func (s *sink) Abort() {
	s.stop()
	s.peers.close()
	if s.peer != nil {
		s.peer.close()
	}
}

// outflow is one connection of a sink.
type outflow struct {
	conn    net.Conn
	health  *connector.Health
	unwatch func() bool
	// doubtful is set when the peer has closed its side, until a write shows whether it still reads.
	doubtful atomic.Bool
}

func startOutflow(ctx context.Context, conn net.Conn, health *connector.Health) *outflow {
	o := &outflow{conn: conn, health: health, unwatch: context.AfterFunc(ctx, func() { _ = conn.Close() })}
	go func() {
		_, _ = io.Copy(io.Discard, conn) // However it ends, the next write finds out.
		o.doubtful.Store(true)
	}()
	return o
}

// send reports a peer that has left. The system takes one more write for such a peer, and fails only the one after it.
func (o *outflow) send(ctx context.Context, lines []byte) error {
	if err := o.health.Send(o.conn, lines); err != nil || !o.doubtful.Swap(false) {
		return err
	}
	for deadline := time.Now().Add(refusalWait); time.Now().Before(deadline); {
		if err := sleep.For(ctx, time.Millisecond); err != nil {
			return err
		}
		if _, err := o.conn.Write(nil); err != nil {
			return err
		}
	}
	return nil
}

func (o *outflow) close() {
	o.unwatch()
	_ = o.conn.Close() // A failure to send cannot be told from here.
}
