package spool

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline/sleep"
)

const (
	// stopGrace lets a write to the store end after a stop, so that its messages are acknowledged and do not come twice.
	stopGrace = 500 * time.Millisecond
	// longestGather is how long messages gather for one write to the store, which costs far more than they do.
	longestGather = 10 * time.Millisecond
)

// mirror stands between a spool and a source that acknowledges a chunk at the next Read. It gives
// first what earlier attempts left in the archive, and then each new chunk once that is there too.
type mirror struct {
	connector.Source
	archive *archive
	health  connector.Health
	// next is the number of the next record, and released that of the first one after the last checkpoint.
	next     int64
	released atomic.Int64
	// unread is what earlier attempts left, and is known once begun is set.
	begun  bool
	unread []run
	// taken is when the last chunk was, and nextTake when the next may be. mostLines is that of the largest.
	taken, nextTake time.Time
	mostLines       int
	memory          []byte
}

// mirrored puts a mirror before the source that open gives, for a journal that has the records from released up to next.
func mirrored(open func() (connector.Source, error), to *archive, released, next int64) func() (connector.Source, error) {
	return func() (connector.Source, error) {
		source, err := open()
		if err != nil {
			return nil, err
		}
		m := &mirror{Source: source, archive: to, next: next}
		m.released.Store(released)
		return m, nil
	}
}

func (m *mirror) Read(ctx context.Context, buffer []byte) (chunk connector.Chunk, err error) {
	if !m.begun {
		if err := m.begin(ctx); err != nil {
			return chunk, err
		}
	}
	if len(m.unread) > 0 {
		chunk, err = m.inherit(ctx)
	} else if chunk, err = m.take(ctx, buffer); err == nil && chunk.Lines > 0 {
		err = m.save(ctx, chunk)
	}
	m.next += int64(chunk.Lines)
	return chunk, err
}

// take reads what has gathered. A broker sends only so many messages ahead of their acknowledgements,
// so at the present rate the wait gathers no more than half of the most that have ever come at once.
func (m *mirror) take(ctx context.Context, buffer []byte) (connector.Chunk, error) {
	time.Sleep(time.Until(m.nextTake))
	chunk, err := m.Source.Read(ctx, buffer)
	if now := time.Now(); chunk.Lines > 0 {
		m.mostLines = max(m.mostLines, chunk.Lines)
		each := min(now.Sub(m.taken), time.Second) / time.Duration(chunk.Lines)
		m.taken, m.nextTake = now, now.Add(min(each*time.Duration(m.mostLines/2), longestGather))
	}
	return chunk, err
}

func (m *mirror) begin(ctx context.Context) error {
	var hasPrevious bool
	err := m.health.Insist(ctx, func() (err error) {
		m.unread, hasPrevious, err = m.archive.takeOver(ctx, m.next, lease)
		return err
	})
	// No other worker could get past records that only the journal has, so a checkpoint has to cover those first.
	for err == nil && !hasPrevious && m.released.Load() < m.next {
		err = sleep.For(ctx, connector.Heartbeat)
	}
	m.begun = err == nil
	return err
}

// inherit returns the next run of an earlier attempt.
func (m *mirror) inherit(ctx context.Context) (chunk connector.Chunk, err error) {
	if err := ctx.Err(); err != nil {
		return chunk, err
	}
	inherited := m.unread[0]
	m.unread = m.unread[1:]
	err = m.health.Insist(ctx, func() error {
		chunks, err := m.archive.load(ctx, inherited, m.next)
		if err == nil {
			chunk = chunks[0] // A mirror saves each by itself.
		}
		return err
	})
	// An attempt's last run may have reached too few servers for the next attempt to find it.
	if err == nil && (len(m.unread) == 0 || m.unread[0].attempt != inherited.attempt) {
		err = m.save(ctx, chunk)
	}
	return chunk, err
}

func (m *mirror) save(ctx context.Context, chunk connector.Chunk) (err error) {
	if m.memory, err = appendFrame(m.memory[:0], chunk, m.next); err != nil {
		return err
	}
	saving, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, cancel) })()
	return m.health.Insist(saving, func() error { return m.archive.save(saving, m.memory, m.next, m.next+int64(chunk.Lines)) })
}

// Release takes a position of the spool.
func (m *mirror) Release(encoded []byte) {
	m.Source.Release(encoded)
	var saved position
	if (connector.Resume{State: encoded}).Decode(positionFormat, &saved) == nil {
		m.released.Store(saved.Records)
		m.archive.release(saved)
	}
}

func (m *mirror) Trouble() connector.Trouble {
	trouble := m.health.Trouble()
	if trouble.Cause == nil {
		return connector.TroubleOf(m.Source)
	}
	trouble.Cause = fmt.Errorf("messages wait with their broker until the checkpoint store takes them: %w", trouble.Cause)
	return trouble
}
