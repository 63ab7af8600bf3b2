package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
)

// Call names a remote procedure, and fixes the types of its request and its answer.
// They travel as gob. Calls that are in flight together have no order.
type Call[Request, Answer any] string

// errOtherVersion is why a message between two processes of a cluster makes no sense to its receiver.
var errOtherVersion = errors.New("the two ends seem to run different versions of tsalps; upgrade the older one")

// procedure is a handler with its decoding and encoding.
type procedure func(ctx context.Context, request []byte) ([]byte, error)

// Handle has node answer call, in place of any earlier handler. Each request has a
// goroutine of its own, which may block. Its ctx ends when the caller's connection does.
func Handle[Request, Answer any](node *Node, call Call[Request, Answer], handler func(context.Context, Request) (Answer, error)) {
	node.mu.Lock()
	defer node.mu.Unlock()
	node.procedures[string(call)] = func(ctx context.Context, body []byte) ([]byte, error) {
		request, err := decode[Request](&node.codecs, body)
		if err != nil {
			return nil, fmt.Errorf("%s cannot read the request of %s (%w): %w", node.address, call, err, errOtherVersion)
		}
		answer, err := handler(ctx, request)
		if err != nil {
			return nil, err
		}
		return encode(&node.codecs, answer)
	}
}

// Do calls the procedure at address, at most once. An error of the handler arrives as its text
// alone. If no answer comes, the error wraps ErrUnreachable, and ctx's error if that ended the wait.
func (c Call[Request, Answer]) Do(ctx context.Context, node *Node, address string, request Request) (Answer, error) {
	var none Answer
	if err := ctx.Err(); err != nil {
		return none, unreachable(address, err)
	}
	body, err := encode(&node.codecs, request)
	if err != nil {
		return none, fmt.Errorf("encode the request of %s: %w", c, err)
	}
	reply, err := node.linkTo(route{address, len(body) >= bulkBytes}).roundTrip(ctx, frame{text: string(c), body: body})
	if err != nil {
		return none, err
	}
	if reply.text != "" {
		return none, errors.New(reply.text)
	}
	answer, err := decode[Answer](&node.codecs, reply.body)
	if err != nil {
		return none, fmt.Errorf("the answer of %s to %s cannot be read (%w): %w", address, c, err, errOtherVersion)
	}
	return answer, nil
}

func (n *Node) serveCalls(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		w := newWire(n.life)
		go w.run(conn, func(request frame) { go n.answer(w, request) })
	}
}

func (n *Node) answer(w wire, request frame) {
	n.mu.Lock()
	handle := n.procedures[request.text]
	n.mu.Unlock()
	reply := frame{id: request.id}
	var err error
	if handle == nil {
		reply.text = fmt.Sprintf("%s does not answer %s: it is starting, or is another kind of process or another version of tsalps",
			n.address, request.text)
	} else if reply.body, err = handle(w.life, request.body); err != nil {
		reply.text = cmp.Or(err.Error(), "the call failed")
	}
	// A handler that failed because the node is closing must look like a lost peer, not like an answer.
	if w.life.Err() != nil {
		return
	}
	select {
	case w.outbox <- reply:
	case <-w.life.Done():
	}
}
