package dataplane

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/text"
)

// chunkBuffer is the memory that a chunk is read into.
type chunkBuffer [mostChunkBytes + record.Padding]byte

// source reads a connector and deals the chunks, undecoded, to the tasks of its stage.
type source struct {
	*pipeline.Read
	stage   *stage
	input   connector.Source
	decoder format.Decoder
	buffers sync.Pool
	// timeline is nil unless windows close by this source's progress.
	timeline *timeline

	// dealing is held from choosing a task until the chunk is in its mailbox.
	dealing sync.Mutex
	// ended is set once every chunk is in a mailbox.
	ended atomic.Bool

	// observedArrivals is how many had arrived at the last observation. Job.planning guards it.
	observedArrivals int64

	// These belong to the reader.
	lane, tickets uint64
	// lastStamp is closed when the chunk dealt last has been through the timeline.
	lastStamp chan struct{}
}

func newSource(stage *stage, read *pipeline.Read, input connector.Source) *source {
	return &source{
		Read: read, stage: stage, input: input, decoder: format.NewDecoder(read),
		buffers: sync.Pool{New: func() any { return new(chunkBuffer) }},
		lane:    uint64(slices.Index(stage.job.stages, stage)),
	}
}

// Warnings describes input that the sources have accepted so far but probably misread.
func (j *Job) Warnings() []string {
	var warnings []string
	for _, stage := range j.stages {
		if stage.source != nil {
			for _, warning := range stage.source.decoder.Warnings() {
				warnings = append(warnings, fmt.Sprintf("step %s: %s", stage.Name, warning))
			}
		}
	}
	return warnings
}

// read runs until the input ends or the job stops reading.
func (s *source) read() {
	job := s.stage.job
	var err error
	for err == nil {
		next := &chunk{source: s, buffer: s.buffers.Get().(*chunkBuffer)}
		if next.Chunk, err = s.input.Read(job.reading, next.buffer[:s.stage.pace.portion()]); err == nil {
			s.deal(next)
		}
	}
	if errors.Is(err, io.EOF) || errors.Is(err, context.Canceled) {
		err = nil
	}
	if err = errors.Join(err, s.input.Close()); err != nil {
		job.end(fmt.Errorf("step %s: %w", s.stage.Name, err))
		return
	}
	s.deal(&chunk{source: s, last: true})
}

func (s *source) deal(c *chunk) {
	if len(c.Text) == 0 && !c.last && s.timeline == nil {
		c.release(s.stage.job)
		return
	}
	if c.decodable() {
		c.ticket = record.ChunkTicket(s.lane, s.tickets)
		s.tickets++
	}
	if s.timeline != nil {
		c.previous, c.stamped = s.lastStamp, make(chan struct{})
		s.lastStamp = c.stamped
	}
	s.dealing.Lock()
	defer s.dealing.Unlock()
	s.stage.nextTask().post(envelope{message: c, units: max(len(c.Text), 1), records: c.Lines, bytes: len(c.Text)})
}

// awaitDealt returns once the reader holds no chunk for a task that an older layout chose.
func (s *source) awaitDealt() {
	s.dealing.Lock()
	defer s.dealing.Unlock()
}

// chunk is the input of a source's stage.
type chunk struct {
	connector.Chunk
	source *source
	buffer *chunkBuffer
	ticket record.Ticket
	// last marks the empty chunk that follows all others.
	last bool
	// Chunks are decoded in parallel, but go through the timeline in order: this
	// one when previous is closed, after which it closes stamped.
	previous, stamped chan struct{}
}

func (c *chunk) decodable() bool { return len(c.Text) > 0 && c.Unreadable == "" }

func (c *chunk) deliver(t *task) {
	var batch record.Batch
	if c.decodable() {
		batch = c.decode(t)
	} else if c.Unreadable != "" {
		t.job.meter.read.Add(int64(c.Lines))
		t.job.meter.rejected.Add(int64(c.Lines))
		t.job.check(t.job.rejects.addUnreadable(t.stage.head(), &c.Chunk))
	}
	if c.last {
		c.source.ended.Store(true)
		defer t.job.wantBarrier()
	}
	if c.source.timeline != nil {
		c.stamp(t, &batch)
	}
	if c.decodable() {
		t.pay(batch.Rows)
		t.chain(&batch)
	}
}

func (c *chunk) decode(t *task) record.Batch {
	origin := record.Origin{Name: c.Name, FirstLine: c.FirstLine, Text: c.Text, Lines: text.Lines(c.Text, t.arena)}
	batch, failures := c.source.decoder.Decode(origin, t.arena)
	batch.Origin, batch.Arrival, batch.Ticket = origin, c.Arrival, c.ticket
	t.job.meter.read.Add(int64(batch.Rows + len(failures)))
	if len(failures) > 0 {
		t.job.meter.rejected.Add(int64(len(failures)))
		t.job.check(t.job.rejects.addLines(t.stage.head(), &origin, failures))
	}
	if t.job.needs.Output[t.stage.head()].Times {
		batch.Times = c.eventTimes(&batch, t.arena)
	}
	return batch
}

func (c *chunk) eventTimes(batch *record.Batch, arena *record.Arena) []int64 {
	times := arena.Ints(batch.Rows)
	if c.source.Time < 0 {
		arrival := c.Arrival.UnixNano()
		for row := range times {
			times[row] = arrival
		}
		return times
	}
	column := &batch.Columns[c.source.Time]
	copy(times, column.Ints)
	for row, null := range column.Nulls {
		if null {
			times[row] = record.NoTime
		}
	}
	return times
}

func (c *chunk) stamp(t *task, batch *record.Batch) {
	defer close(c.stamped)
	if c.previous != nil {
		began := time.Now()
		select {
		case <-c.previous:
		case <-t.job.running.Done():
			return
		}
		t.blocked += time.Since(began)
	}
	c.source.timeline.advance(c, batch, t.arena)
}

func (c *chunk) release(*Job) {
	if c.buffer != nil {
		c.source.buffers.Put(c.buffer)
	}
}
