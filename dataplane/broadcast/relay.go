package broadcast

import "sync"

// Config is the same for all relays of a broadcast, but for Self and the functions.
type Config struct {
	// Places has one for each worker, the sender's first. Self is this worker's.
	Places []Place
	Self   int
	// Send puts a frame on the link to a worker. It must neither wait nor keep the frame.
	Send func(to int, frame []byte)
	// Deliver is given each message once, in the order in which they were sent. It must not wait,
	// and must see to it that Answer is called once for each.
	Deliver func(Message)
}

// Message is what the sender has sent. Nobody may change its bytes.
type Message struct {
	Bytes  []byte
	number uint64
	method Method
}

// Relay is one worker's part in a broadcast. It is safe for concurrent use.
type Relay struct {
	config Config
	routes []*Route
	// root is nil on all but the sender's.
	root *Sender

	receiving sync.Mutex
	// arriving holds the messages from number due on. One may overtake another that took a longer route.
	arriving map[uint64]*arrival
	due      uint64

	answering sync.Mutex
	gathering map[uint64]*gathering
}

type arrival struct {
	Message
	size int
}

// gathering is the answers to one message so far, as a frame.
type gathering struct {
	frame   []byte
	answers int
	excess  bool
}

// NewRelay returns the relay of any worker but the first.
func NewRelay(config Config) *Relay {
	return &Relay{
		config: config, routes: allRoutes(config.Places), arriving: map[uint64]*arrival{}, gathering: map[uint64]*gathering{},
	}
}

// Receive takes a frame that another relay has sent, and does not keep it.
func (r *Relay) Receive(frame []byte) error {
	h, body, err := parseFrame(frame)
	switch {
	case err != nil:
		return err
	case h.kind == answerFrame || h.kind == excessFrame:
		r.gather(h, body)
	case h.kind == echoFrame && r.root != nil:
		r.root.echoed()
	case h.kind == echoFrame || r.root != nil:
		return errFrame
	case h.kind == probeFrame:
		r.config.Send(0, head{kind: echoFrame}.appendTo(nil))
	default:
		r.forward(h.method, frame)
		return r.assemble(h, body)
	}
	return nil
}

func (r *Relay) forward(method Method, frame []byte) {
	for _, child := range r.routes[method].Children[r.config.Self] {
		r.config.Send(child, frame)
	}
}

func (r *Relay) assemble(h head, segment []byte) error {
	r.receiving.Lock()
	defer r.receiving.Unlock()
	message := r.arriving[h.number]
	if message == nil {
		message = &arrival{Message{make([]byte, 0, h.size), h.number, h.method}, h.size}
		r.arriving[h.number] = message
	}
	if h.number < r.due || len(message.Bytes)+len(segment) > message.size {
		return errFrame
	}
	message.Bytes = append(message.Bytes, segment...)
	for next := r.arriving[r.due]; next != nil && len(next.Bytes) == next.size; next = r.arriving[r.due] {
		delete(r.arriving, r.due)
		r.due++
		r.config.Deliver(next.Message)
	}
	return nil
}

// Answer gives this worker's answer to a message, and does not keep it. The sender gets
// all answers end to end, in no set order, so each has to tell its own length.
func (r *Relay) Answer(message Message, answer []byte) {
	r.gather(head{kind: answerFrame, method: message.method, number: message.number}, answer)
}

// gather passes the answers up once it has this worker's own, and one from each below it.
func (r *Relay) gather(h head, answers []byte) {
	r.answering.Lock()
	defer r.answering.Unlock()
	g, route := r.gathering[h.number], r.routes[h.method.Back()]
	if g == nil {
		g = &gathering{frame: h.appendTo(nil)}
		r.gathering[h.number] = g
	}
	if g.excess = g.excess || h.kind == excessFrame || len(g.frame)-headBytes+len(answers) > MaxBytes; g.excess {
		h.kind = excessFrame
		g.frame = h.appendTo(nil)
	} else {
		g.frame = append(g.frame, answers...)
	}
	if g.answers++; g.answers <= len(route.Children[r.config.Self]) {
		return
	}
	if delete(r.gathering, h.number); r.root != nil {
		r.root.gathered(h.number, g)
	} else {
		r.config.Send(route.Parent[r.config.Self], g.frame)
	}
}
