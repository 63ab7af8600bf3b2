package broadcast

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/tsalps/tsalps/dataplane/broadcast"
	"github.com/tsalps/tsalps/pipeline/threads"
)

// cluster is the engine's relays, on workers that talk over loopback TCP through cards of limited bandwidth.
type cluster struct {
	network Network
	began   time.Time
	running context.Context
	end     context.CancelCauseFunc
	sender  *broadcast.Sender
	relays  []*broadcast.Relay
	workers []*worker
}

type worker struct {
	address string
	wake    chan struct{}
	lock    sync.Mutex
	card    card
	queue   []packet
}

// packet is a frame after its envelope, which is written when it would have arrived.
type packet struct {
	due  time.Duration
	to   *worker
	data []byte
}

type envelope struct{ Endpoint, Length uint32 }

// newCluster returns one that runs until it is ended, or ctx is.
func newCluster(ctx context.Context, s *Scenario, method Method) (*cluster, error) {
	c := &cluster{network: s.Network, began: time.Now()}
	c.running, c.end = context.WithCancelCause(ctx)
	ends, places := s.endpoints(method)
	for self, end := range ends {
		answer := make([]byte, end.tasks*answerBytes)
		config := broadcast.Config{
			Places: places, Self: self,
			Send:    func(to int, frame []byte) { c.send(c.workers[end.worker], c.workers[ends[to].worker], to, frame) },
			Deliver: func(message broadcast.Message) { c.relays[self].Answer(message, answer) },
		}
		if self == 0 {
			c.sender = broadcast.NewSender(config, method.Method, func() {})
			c.relays = append(c.relays, c.sender.Relay)
		} else {
			c.relays = append(c.relays, broadcast.NewRelay(config))
		}
	}
	for range s.Workers {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			c.end(err)
			return nil, err
		}
		w := &worker{address: listener.Addr().String(), wake: make(chan struct{}, 1)}
		c.workers = append(c.workers, w)
		c.closeAtEnd(listener)
		go c.accept(listener)
		go func() { c.end(c.transmit(w)) }()
	}
	return c, nil
}

func (c *cluster) closeAtEnd(socket io.Closer) {
	context.AfterFunc(c.running, func() { _ = socket.Close() }) // Nothing depends on it any more.
}

func (c *cluster) send(from, to *worker, endpoint int, frame []byte) {
	data, _ := binary.Append(nil, binary.LittleEndian, envelope{uint32(endpoint), uint32(len(frame))}) // Its size is fixed.
	data = append(data, frame...)
	from.lock.Lock()
	from.queue = append(from.queue, packet{from.card.arrival(time.Since(c.began), len(data), c.network), to, data})
	from.lock.Unlock()
	threads.Wake(from.wake)
}

func (c *cluster) transmit(w *worker) error {
	conns := map[*worker]net.Conn{}
	for {
		select {
		case <-w.wake:
		case <-c.running.Done():
			return nil
		}
		w.lock.Lock()
		queue := w.queue
		w.queue = nil
		w.lock.Unlock()
		for i, p := range queue {
			if conns[p.to] == nil {
				conn, err := net.Dial("tcp", p.to.address)
				if err != nil {
					return err
				}
				conns[p.to] = conn
				c.closeAtEnd(conn)
			}
			time.Sleep(p.due - time.Since(c.began))
			if _, err := conns[p.to].Write(p.data); err != nil {
				return err
			}
			queue[i] = packet{}
		}
	}
}

func (c *cluster) accept(listener net.Listener) {
	for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
		c.closeAtEnd(conn)
		go func() { c.end(c.receive(bufio.NewReader(conn))) }()
	}
}

func (c *cluster) receive(conn io.Reader) error {
	var frame []byte
	for {
		var e envelope
		if err := binary.Read(conn, binary.LittleEndian, &e); err != nil {
			return err
		}
		frame = slices.Grow(frame[:0], int(e.Length))[:e.Length]
		if _, err := io.ReadFull(conn, frame); err != nil {
			return err
		}
		if err := c.relays[e.Endpoint].Receive(frame); err != nil {
			return err
		}
	}
}
