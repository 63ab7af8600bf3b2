package broadcast

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/tsalps/tsalps/pipeline/threads"
)

// These bound what waits at each worker. A long chain is kept busy only by as many messages as are on their way through it.
const mostPending, mostPendingBytes = 256, 8 << 20

// ErrExcess says that the answers to a message have added up to more than MaxBytes.
var ErrExcess = errors.New("the answers are too large")

// Window returns how many messages of a size may be pending at once.
func Window(size int) int { return min(max(mostPendingBytes/max(size, 1), 2), mostPending) }

// Sender is the relay of the first worker. Besides its Relay's methods, which any goroutine may call, it serves one at a time.
type Sender struct {
	*Relay
	method Method
	// chooser is nil until the links have been measured.
	chooser  *Chooser
	measured time.Time
	// The messages from number collected up to sent are pending.
	sent, collected uint64
	frame           []byte
	// answerBytes is the size of the last answers, which the next are expected to have too.
	answerBytes int

	echoes, changed chan struct{}
	notify          func()
	lock            sync.Mutex
	answered        map[uint64]*gathering
}

// NewSender returns a sender that keeps to a method. It calls notify, which must not wait, whenever all have answered a message.
func NewSender(config Config, method Method, notify func()) *Sender {
	s := &Sender{
		Relay: NewRelay(config), method: method, notify: notify,
		echoes: make(chan struct{}, 1), changed: make(chan struct{}, 1), answered: map[uint64]*gathering{},
	}
	s.root = s
	return s
}

// Send starts a message on its way to every worker, this one too, and keeps it. The
// caller keeps to the Window. Now and then, when no message is pending, it first measures the links.
func (s *Sender) Send(ctx context.Context, message []byte) (Choice, error) {
	if len(message) > MaxBytes {
		return Choice{}, fmt.Errorf("%d bytes are too many to broadcast at once; the limit is %d MiB", len(message), MaxBytes>>20)
	}
	if s.Pending() == 0 && time.Since(s.measured) > linksLast {
		links, err := s.measure(ctx)
		if err != nil {
			return Choice{}, err
		}
		s.chooser, s.measured = NewChooser(s.config.Places, links), time.Now()
	}
	choice := s.chooser.Choose(s.method, Traffic{len(message), s.answerBytes}, s.Pending())
	h := head{segmentFrame, choice.Method, s.sent, len(message)}
	for from := 0; len(s.config.Places) > 1 && (from == 0 || from < len(message)); from += choice.Segment {
		s.frame = append(h.appendTo(s.frame[:0]), message[from:min(from+choice.Segment, len(message))]...)
		s.forward(choice.Method, s.frame)
	}
	s.sent++
	s.config.Deliver(Message{message, h.number, h.method})
	return choice, nil
}

// Pending returns how many messages have been sent whose answers have not been collected.
func (s *Sender) Pending() int { return int(s.sent - s.collected) }

// Ready reports whether Collect would return at once.
func (s *Sender) Ready() bool {
	s.lock.Lock()
	defer s.lock.Unlock()
	_, ready := s.answered[s.collected]
	return ready
}

// Collect waits for all answers to the oldest message that is pending.
func (s *Sender) Collect(ctx context.Context) ([]byte, error) {
	for !s.Ready() {
		if err := awaitSignal(ctx, s.changed); err != nil {
			return nil, err
		}
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	answers := s.answered[s.collected]
	delete(s.answered, s.collected)
	if s.collected++; answers.excess {
		return nil, ErrExcess
	}
	s.answerBytes = len(answers.frame) - headBytes
	return answers.frame[headBytes:], nil
}

func (s *Sender) gathered(number uint64, answers *gathering) {
	s.lock.Lock()
	s.answered[number] = answers
	s.lock.Unlock()
	threads.Wake(s.changed)
	s.notify()
}

func awaitSignal(ctx context.Context, signal <-chan struct{}) error {
	select {
	case <-signal:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
