// Package replay paces a source like a live stream, at a fixed rate or along a
// trace. A record arrives when the schedule says so, however far behind its
// reader is, so that lag shows as latency and backlog and never as less load.
package replay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline"
)

// tick is how often a reader that keeps up is handed what has become due.
const tick = time.Millisecond

// Open returns the source that open gives, on the schedule of replay, which starts at the first Read.
func Open(
	replay *pipeline.Replay, resume connector.Resume, open func(connector.Resume) (connector.Source, error),
) (connector.Source, error) {
	schedule, err := newSchedule(replay)
	if err != nil {
		return nil, err
	}
	var saved position
	if err := resume.Decode(positionFormat, &saved); err != nil {
		return nil, fmt.Errorf("cannot resume a replay: %w", err)
	}
	resume.State = saved.Source
	source, err := open(resume)
	if err != nil {
		return nil, err
	}
	p := &pacer{source: source, schedule: schedule}
	p.restore(saved, time.Now())
	if synthetic, ok := source.(connector.Synthetic); ok {
		synthetic.Replay(schedule, replay.Loop)
	}
	return p, nil
}

type pacer struct {
	source connector.Source
	// held has been read from source and not delivered. Between Reads its text is in store.
	held  connector.Chunk
	store []byte
	// due is how many records had arrived at the moment looked.
	due    int64
	looked time.Time

	// mutex guards what Demand reads: the schedule's start and the counts. Only Demand changes arrived.
	mutex    sync.Mutex
	schedule *schedule
	// available counts the records that source has or had, as far as it can tell.
	delivered, available, arrived int64
	// earlier is how many had arrived before this attempt, which are no part of its load.
	earlier int64
}

func (p *pacer) Read(ctx context.Context, buffer []byte) (connector.Chunk, error) {
	if p.schedule.start.IsZero() {
		p.mutex.Lock()
		p.schedule.start = time.Now()
		p.mutex.Unlock()
	}
	if p.delivered >= p.schedule.Arrived(p.schedule.end()) {
		return p.runOut(ctx)
	}
	// Reading comes before waiting, so that the input's end is seen without waiting for a record that it lacks.
	if len(p.held.Text) == 0 {
		if err := p.refill(ctx, buffer); err != nil {
			return connector.Chunk{}, err
		}
		if len(p.held.Text) == 0 {
			return p.nothing(), nil
		}
		defer p.keepHeld()
	}
	if err := p.await(ctx); err != nil {
		return connector.Chunk{}, err
	}
	if p.delivered >= p.due {
		return p.nothing(), nil
	}
	return p.deliver(buffer), nil
}

// refill reads into the caller's buffer, so that a reader that is behind costs no copy.
func (p *pacer) refill(ctx context.Context, buffer []byte) error {
	chunk, err := p.source.Read(ctx, buffer)
	p.held = chunk
	available := p.delivered + int64(chunk.Lines)
	if demand := p.source.Demand(); demand.Unknown && !errors.Is(err, io.EOF) {
		available = mostRecords
	} else {
		available += demand.Backlog
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.available = available
	return err
}

// keepHeld moves what was not delivered out of the caller's buffer.
func (p *pacer) keepHeld() {
	p.store = append(p.store[:0], p.held.Text...)
	p.held.Text = p.store
}

// await brings due up to date, after sleeping for up to a heartbeat if nothing is due.
func (p *pacer) await(ctx context.Context) error {
	if p.delivered >= p.due {
		pause := max(time.Until(p.looked.Add(tick)), time.Until(p.schedule.Arrival(p.delivered).Add(time.Microsecond)))
		if pause > 0 {
			wait(ctx, pause)
		}
	}
	if now := time.Now(); now.Sub(p.looked) >= tick {
		p.looked, p.due = now, p.schedule.Arrived(now)
	}
	return ctx.Err()
}

// runOut waits for the end of a trace that has no more records.
func (p *pacer) runOut(ctx context.Context) (connector.Chunk, error) {
	left := time.Until(p.schedule.end())
	if left <= 0 {
		return connector.Chunk{}, io.EOF
	}
	wait(ctx, left)
	return p.nothing(), ctx.Err()
}

// wait sleeps that long, or until the reader wants an empty chunk.
func wait(ctx context.Context, length time.Duration) {
	select {
	case <-time.After(length):
	case <-connector.NextHeartbeat(ctx):
	case <-ctx.Done():
	}
}

// nothing returns an empty chunk, dated no later than the next record.
func (p *pacer) nothing() connector.Chunk {
	now, next := time.Now(), p.schedule.Arrival(p.delivered)
	if next.Before(now) {
		return connector.Chunk{Arrival: next}
	}
	return connector.Chunk{Arrival: now}
}

// deliver returns as many held lines as are due and fit.
func (p *pacer) deliver(buffer []byte) connector.Chunk {
	chunk := p.held.Take(buffer, int(min(p.due-p.delivered, int64(p.held.Lines))))
	chunk.Arrival = p.schedule.Arrival(p.delivered)

	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.delivered += int64(chunk.Lines)
	return chunk
}

func (p *pacer) Demand() connector.Demand {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.schedule.start.IsZero() {
		return connector.Demand{}
	}
	arrived := max(min(p.schedule.Arrived(time.Now()), p.available), p.delivered)
	// A file's estimate of its length may shrink, but a count of arrivals may not.
	p.arrived = max(p.arrived, arrived)
	return connector.Demand{Arrived: p.arrived - p.earlier, Backlog: arrived - p.delivered}
}

func (p *pacer) Trouble() connector.Trouble { return connector.TroubleOf(p.source) }

func (p *pacer) Close() error { return p.source.Close() }
