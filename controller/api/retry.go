package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/tsalps/tsalps/transport"
)

const (
	// electionPatience is how long a client goes on while no server knows a leader: several elections.
	electionPatience = 6 * time.Second
	// startPatience is how long it goes on while no server is there at all, as they may be starting.
	startPatience = time.Second
	retryPause    = 50 * time.Millisecond
	headStart     = 30 * time.Millisecond
	// A request of more than largeBytes keeps a server busy, and is dear to send again, so the longest silence is borne at once.
	largeBytes = 1 << 20
	// A server is probed every probeInterval while it holds a request. The first silence that is borne is probeTimeout.
	probeInterval, probeTimeout = 250 * time.Millisecond, 750 * time.Millisecond
)

// sender makes one try at a server.
type sender = func(ctx context.Context, server string) error

// Route is a transport.Route. It makes one try, at the first server that knows a leader.
func (c *Client) Route(ctx context.Context, send sender) error {
	const silence = electionPatience / 2
	server, err := c.choose(ctx, silence)
	if err != nil {
		return givenUp(ctx, err, false)
	}
	return c.sendWatched(ctx, server, silence, send)
}

// insist tries until a leader answers.
func (c *Client) insist(ctx context.Context, sent request) error {
	delivered, silence, patience := false, probeTimeout, startPatience
	if sent.size > largeBytes {
		silence = electionPatience / 2
	}
	for lastHope := time.Now(); ; time.Sleep(retryPause) {
		server, err := c.choose(ctx, silence)
		if err == nil {
			began := time.Now()
			send := func(ctx context.Context, server string) error { return c.send(ctx, server, sent) }
			if err = c.sendWatched(ctx, server, silence, send); !passing(err) {
				return err
			}
			if delivered = true; time.Since(began) > electionPatience/2 {
				lastHope = time.Now() // It was being worked on.
			}
		}
		if errors.Is(err, context.DeadlineExceeded) {
			silence = min(silence+probeTimeout, electionPatience/2) // The server may only be far away, or busy.
		}
		if delivered || serverIsThere(err) {
			patience = electionPatience
		}
		if ctx.Err() != nil || time.Since(lastHope) > patience {
			return givenUp(ctx, err, delivered && sent.key != "")
		}
	}
}

// passing reports whether another try may fare better.
func passing(err error) bool {
	refusal, refused := errors.AsType[*Error](err)
	return err != nil && (!refused || refusal.Status == http.StatusServiceUnavailable)
}

func leaderless(err error) bool {
	refusal, refused := errors.AsType[*Error](err)
	return refused && passing(refusal)
}

func serverIsThere(err error) bool {
	return leaderless(err) || errors.Is(err, context.DeadlineExceeded)
}

func givenUp(ctx context.Context, last error, uncertain bool) error {
	switch refusal, refused := errors.AsType[*Error](last); {
	case ctx.Err() != nil:
		last = fmt.Errorf("stopped waiting: %w", context.Cause(ctx))
	case refused:
		last = refusal
	case !errors.Is(last, transport.ErrWrongSecret):
		last = fmt.Errorf("%w\nstart a server with 'tsalps server', or name a running one with --server or TSALPS_SERVER", last)
	}
	if uncertain {
		return fmt.Errorf("%w\nthe request may still take effect: check with 'tsalps status' or 'tsalps cluster members'", last)
	}
	return last
}

// choose returns the first server that knows a leader. Each has a head start on the next, beginning
// with the one that answered last, so that one is usually enough and a silent one costs little.
func (c *Client) choose(ctx context.Context, silence time.Duration) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, silence)
	defer cancel()
	type probed struct {
		server int
		err    error
	}
	answers := make(chan probed, len(c.servers))
	first := int(c.favourite.Load())
	for turn := range c.servers {
		server := (first + turn) % len(c.servers)
		time.AfterFunc(time.Duration(turn)*headStart, func() { answers <- probed{server, c.awaitLeader(ctx, c.servers[server])} })
	}
	var failures []error
	for range c.servers {
		answer := <-answers
		if answer.err == nil {
			c.favourite.Store(int64(answer.server))
			return c.servers[answer.server], nil
		}
		failures = append(failures, answer.err)
	}
	return "", errors.Join(failures...)
}

// awaitLeader asks a server again for as long as it says that there is none.
func (c *Client) awaitLeader(ctx context.Context, server string) error {
	err := c.probe(ctx, server)
	for leaderless(err) {
		time.Sleep(retryPause)
		again := c.probe(ctx, server)
		if ctx.Err() != nil {
			break
		}
		err = again
	}
	return err
}

func (c *Client) probe(ctx context.Context, server string) error {
	err := c.send(ctx, server, get(leaderPath))
	if err != nil && !passing(err) {
		return fmt.Errorf("%s is not a server: it may be a worker", server)
	}
	return err
}

// sendWatched waits for the answer for as long as the server shows that it lives, since a rescale may take any time.
func (c *Client) sendWatched(ctx context.Context, server string, silence time.Duration, send sender) error {
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	go func() {
		for time.Sleep(probeInterval); ctx.Err() == nil; time.Sleep(probeInterval) {
			waiting, cancel := context.WithTimeout(ctx, silence)
			if err := c.probe(waiting, server); errors.Is(err, context.DeadlineExceeded) {
				abandon(context.DeadlineExceeded)
			}
			cancel()
		}
	}()
	return send(ctx, server)
}
