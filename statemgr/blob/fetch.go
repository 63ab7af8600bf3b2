package blob

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"sync/atomic"
	"time"
)

// stallTime is how long a read may make no progress before the next server is asked as well.
const stallTime = 25 * time.Millisecond

// Get asks one server after another, starting with the one that answered last. So a frozen server delays one read, briefly.
func (r *replicated) Get(ctx context.Context, name string, check func([]byte) error) ([]byte, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	servers := r.servers()
	if len(servers) == 0 {
		return nil, noMajority(nil, nil)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	first := max(0, slices.Index(servers, r.favourite.Load().(string)))
	unasked := slices.Concat(servers[first:], servers[:first])
	replies := make(chan reply[[]byte], len(servers))
	var progressed atomic.Bool
	askNext := func() {
		if len(unasked) == 0 {
			return
		}
		go func(server string) {
			sealed, err := r.exchange(ctx, http.MethodGet, server, blobPath(name), nil, func() { progressed.Store(true) })
			replies <- reply[[]byte]{server, sealed, err}
		}(unasked[0])
		unasked = unasked[1:]
	}
	stalls := time.NewTicker(stallTime)
	defer stalls.Stop()

	misses := misses{majority: majority(servers)}
	var stalled time.Duration
	for askNext(); misses.count < len(servers) && (stalled < readPatience || !misses.absent()); {
		select {
		case <-stalls.C:
			if stalled += stallTime; progressed.Swap(false) {
				stalled = 0
			} else {
				askNext()
			}
		case reply := <-replies:
			if errors.Is(reply.err, errDeleted) {
				return nil, fmt.Errorf("read %s: %w", name, reply.err)
			}
			if data, sound := misses.judge(reply, check); sound {
				r.favourite.Store(reply.server)
				return data, nil
			}
			askNext()
		}
	}
	return nil, fmt.Errorf("read %s: %w", name, misses.verdict())
}

// misses gathers why servers gave no sound copy.
type misses struct {
	majority, count int
	// lacking counts the servers that have caught up and have no copy.
	lacking  int
	damage   error
	failures []error
}

func (m *misses) judge(reply reply[[]byte], check func([]byte) error) (data []byte, sound bool) {
	switch {
	case reply.err == nil:
		if data, m.damage = unseal(reply.value, check); m.damage == nil {
			return data, true
		}
	case !errors.Is(reply.err, fs.ErrNotExist):
		m.failures = append(m.failures, reply.err)
	case !errors.Is(reply.err, errCatchingUp):
		m.lacking++
	}
	m.count++
	return nil, false
}

// absent reports that no majority can have the blob, whatever the silent servers hold.
func (m *misses) absent() bool { return m.lacking >= m.majority && m.damage == nil }

// verdict does not call a blob damaged or missing while a silent server may have a sound copy.
func (m *misses) verdict() error {
	switch {
	case len(m.failures) > 0 && !m.absent():
		return fmt.Errorf("no server that answers has a sound copy: %w", inOneLine(m.failures))
	case m.damage != nil:
		return m.damage
	}
	return fs.ErrNotExist
}
