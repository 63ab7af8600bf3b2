// Package webhook sends rows to an HTTP endpoint, in batches and at least once.
//
// The rows that have not been answered at a seal are part of its state. So a
// checkpoint never waits for the endpoint, and a later attempt sends them again.
package webhook

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/pipeline"
)

const (
	stateFormat = "webhook 1"
	// mostHeldBytes bounds the rows that wait or are on their way, and with them a checkpoint.
	mostHeldBytes = 16 << 20
	// The pause after a failure doubles from shortestPause to longestPause, unless the endpoint asks for more.
	shortestPause, longestPause = 20 * time.Millisecond, 5 * time.Second
)

type sink struct {
	connector.Health
	connector.Immediate
	ctx       context.Context
	stop      context.CancelCauseFunc
	endpoint  *endpoint
	resumable bool

	// lock guards the rest. changed tells of room in the queue, and of ctx's end.
	lock    sync.Mutex
	changed sync.Cond
	queue   queue
	window  window
	// proven is set once the URL cannot be a plain mistake any more.
	proven bool
	// pauses counts the pauses so far, so that the requests that fail together make one.
	pauses int
	pause  time.Duration
	paused bool
	// impatient has a failure become the setback, which lasts until it is taken, in place of a pause.
	impatient bool
	setback   *connector.Postponement
	// refusals have not been collected. refused holds the same rows as messages.
	refusals []connector.Refusal
	refused  []byte
}

// Create returns a sink for runs of messages, whose Address holds the escaped values of the
// URL's fields with slashes between them, and whose Key is the row's id. Its calls return once ctx is done.
func Create(
	ctx context.Context, write *pipeline.Write, envelope format.Envelope, resume connector.Resume,
) (connector.Sink, error) {
	created, err := create(ctx, write, envelope, resume, newConnections(hookOf(write).Concurrency))
	if err != nil {
		return nil, err
	}
	return created, nil
}

// newConnections keeps so many to a host open between requests.
func newConnections(idle int) *http.Transport {
	connections := http.DefaultTransport.(*http.Transport).Clone()
	connections.MaxIdleConns, connections.MaxIdleConnsPerHost = 0, idle
	return connections
}

// Unsent returns the messages that the sealed state of a sink has had no answer to. Any other state has none.
func Unsent(resume connector.Resume) ([]byte, error) {
	if !resume.Has(stateFormat) {
		return nil, nil
	}
	return decodeState(resume)
}

func decodeState(resume connector.Resume) (unsent []byte, _ error) {
	if err := resume.Decode(stateFormat, &unsent); err != nil {
		return nil, err
	}
	if !connector.IsRun(unsent) {
		return nil, errors.New("its checkpoint is damaged: the rows that were still to be sent are cut short")
	}
	return unsent, nil
}

func create(
	ctx context.Context, write *pipeline.Write, envelope format.Envelope, resume connector.Resume, connections http.RoundTripper,
) (*sink, error) {
	unsent, err := decodeState(resume)
	if err != nil {
		return nil, err
	}
	target, err := newEndpoint(write, envelope, connections)
	if err != nil {
		return nil, err
	}
	hook := hookOf(write)
	s := &sink{
		endpoint: target, resumable: resume.Pipeline != "", proven: len(resume.State) > 0,
		window: window{size: 1, most: hook.Concurrency},
		// The last PUT to a URL is the one that counts, so their order matters.
		queue: queue{most: hook.Batch, inTurn: hook.Method != http.MethodPost, filling: map[string]*batch{}},
	}
	s.ctx, s.stop = context.WithCancelCause(ctx)
	s.changed.L = &s.lock
	context.AfterFunc(s.ctx, func() { s.update(target.client.CloseIdleConnections) })
	s.update(func() {
		for m := range connector.Messages(unsent) {
			s.queue.add(m)
		}
	})
	return s, nil
}

// update makes a change, and sends what can be sent after it.
func (s *sink) update(change func()) {
	s.lock.Lock()
	defer s.lock.Unlock()
	change()
	s.dispatch()
	s.changed.Broadcast()
}

func (s *sink) dispatch() {
	for !s.paused && s.ctx.Err() == nil && len(s.queue.sent) < s.window.size {
		b := s.queue.take()
		if b == nil {
			return
		}
		go func(pauses int) {
			began := time.Now()
			answer := s.endpoint.send(s.ctx, b)
			latency := time.Since(began)
			s.update(func() { s.settle(b, answer, latency, pauses == s.pauses) })
		}(s.pauses)
	}
}

// settle takes the answer to a batch. recent says that it was sent after the last pause began.
func (s *sink) settle(b *batch, a answer, latency time.Duration, recent bool) {
	if a.verdict == refused && b.rows == 1 && s.endpoint.lastResort {
		a.verdict = unavailable
	}
	switch {
	case s.ctx.Err() != nil:
		return
	case a.verdict == misdirected && !s.proven:
		s.stop(a.cause)
		return
	case a.verdict == misdirected || a.verdict == unavailable:
		s.queue.replace(b, b)
		if s.impatient {
			s.window.failed()
			s.paused, s.setback = true, &connector.Postponement{Cause: a.cause, Wait: a.wait}
		} else if s.Note(a.cause); recent || a.wait > s.pause {
			s.backOff(a.wait)
		}
		return
	case a.verdict == accepted:
		if s.proven = true; s.queue.waitingRows > 0 {
			s.window.answered(latency)
		}
		s.queue.deliver(b)
	case b.rows > 1:
		s.queue.halve(b)
	default:
		var m connector.Message
		m.Cut(b.run)
		refusal := connector.Refusal{
			Row: m.Value, Reason: a.cause.Error(), Name: string(m.Headers), Line: m.Offset, Partition: m.Partition,
		}
		s.refusals, s.refused = append(s.refusals, refusal), append(s.refused, b.run...)
		s.queue.replace(b)
	}
	if recent {
		s.pause = 0
		s.Note(nil)
	}
}

func (s *sink) backOff(asked time.Duration) {
	s.window.failed()
	s.pause = max(min(max(2*s.pause, shortestPause), longestPause), asked)
	s.paused, s.pauses = true, s.pauses+1
	pauses := s.pauses
	time.AfterFunc(max(asked, s.pause/2)+rand.N(min(s.pause, longestPause)/2), func() {
		s.update(func() { s.paused = s.paused && s.pauses != pauses })
	})
}

// await waits, with the lock held, until done is true or the sink has ended.
func (s *sink) await(done func() bool) error {
	for !done() && s.ctx.Err() == nil {
		s.dispatch()
		s.changed.Wait()
	}
	return context.Cause(s.ctx)
}

// hasRoom lets enough rows wait to fill the window twice.
func (s *sink) hasRoom() bool {
	return s.queue.waitingRows < 2*s.window.size*s.queue.most && s.queue.bytes < mostHeldBytes
}

func (s *sink) Write(rows []byte) error {
	s.lock.Lock()
	defer s.lock.Unlock()
	for m := range connector.Messages(rows) {
		if !s.hasRoom() {
			if err := s.await(s.hasRoom); err != nil {
				return err
			}
		}
		s.queue.add(m)
	}
	s.dispatch()
	return context.Cause(s.ctx)
}

// Conclude implements connector.Concluder.
func (s *sink) Conclude(bool) error {
	s.lock.Lock()
	defer s.lock.Unlock()
	return s.await(func() bool { return s.queue.bytes == 0 })
}

// Refused implements connector.Refuser.
func (s *sink) Refused() (refusals []connector.Refusal) {
	s.lock.Lock()
	defer s.lock.Unlock()
	refusals, s.refusals, s.refused = s.refusals, nil, nil
	return refusals
}

func (s *sink) Seal() ([]byte, error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if err := context.Cause(s.ctx); err != nil || !s.resumable {
		return nil, err
	}
	return connector.EncodeState(stateFormat, s.queue.appendAll(slices.Clone(s.refused)))
}

func (s *sink) Close() error {
	s.Abort()
	return nil
}

func (s *sink) Abort() { s.stop(nil) }
