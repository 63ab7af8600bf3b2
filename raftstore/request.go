package raftstore

import (
	"context"
	"errors"
	"slices"
)

// keptRequests is how many changes by users the state remembers. A client repeats one within seconds.
const keptRequests = 1024

// ErrRepeated refuses a change that an earlier try of the same request has made.
var ErrRepeated = errors.New("an earlier try of this request took effect")

// Request is one try of a user's request, and what it changed.
type Request struct {
	Key     string `json:"key"`
	Try     string `json:"try"`
	Subject string `json:"subject"`
}

type requestKey struct{}

// WithRequest makes the writes under ctx one try of the request with this key. A client that lost its answer
// may try again, and without this could undo what others have done since. Only one try may commit a batch,
// or change each other subject.
func WithRequest(ctx context.Context, key string) context.Context {
	return context.WithValue(ctx, requestKey{}, Request{Key: key, Try: NewID()})
}

// WithStep is for a batch that only prepares for the request under ctx, so that a later try may go on from there.
func WithStep(ctx context.Context, step string) context.Context {
	request := requestOf(ctx)
	if request.Key != "" {
		request.Key += " " + step
	}
	return context.WithValue(ctx, requestKey{}, request)
}

func requestOf(ctx context.Context) Request {
	request, _ := ctx.Value(requestKey{}).(Request)
	return request
}

// Repeats reports whether an earlier try of the request under ctx has changed anything.
func (s *Store) Repeats(ctx context.Context) bool {
	s.machine.mutex.RLock()
	defer s.machine.mutex.RUnlock()
	return slices.ContainsFunc(s.machine.Requests, requestOf(ctx).repeats)
}

func (r Request) repeats(earlier Request) bool { return r.Key == earlier.Key && r.Try != earlier.Try }

func (m *machine) executeOnce(c *command) error {
	request := c.Request
	if request.Key == "" {
		return m.execute(c)
	}
	request.Subject = string(c.Kind) + " " + c.Name + c.Worker.Name
	if slices.ContainsFunc(m.Requests, func(r Request) bool { return request.repeats(r) && request.Subject == r.Subject }) {
		return ErrRepeated
	}
	if err := m.execute(c); err != nil {
		return err
	}
	m.Requests = append(m.Requests[max(len(m.Requests)+1-keptRequests, 0):], request)
	return nil
}
