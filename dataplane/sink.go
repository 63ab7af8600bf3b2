package dataplane

import (
	"bytes"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// writer is a write step in one task. Tasks encode in parallel, and share the sink.
type writer struct {
	task    *task
	step    *pipeline.Step
	encoder format.Encoder
}

func newWriter(t *task, step *pipeline.Step, write *pipeline.Write) *writer {
	return &writer{task: t, step: step, encoder: format.NewEncoder(write.Format, step.Input)}
}

func (w *writer) consume(batch *record.Batch) {
	job := w.task.job
	sink := job.sinks[w.step]
	lines := sink.buffers.Get().(*[]byte)
	defer sink.buffers.Put(lines)
	*lines = w.encoder.Append((*lines)[:0], batch)

	began := time.Now()
	if err := sink.write(encoded{batch.Ticket, *lines, batch.Rows, batch.Arrival}, &job.meter); err != nil {
		job.end(fmt.Errorf("step %s: %w", w.step.Name, err))
	}
	w.task.blocked += time.Since(began)
}

// sink guards a connector, and puts what comes from parallel tasks back in the order of its source.
type sink struct {
	buffers sync.Pool

	lock sync.Mutex
	// output is nil once the sink has ended; what comes after a failure is dropped.
	output connector.Sink
	// used is set once there are rows. Until then a commit would only replace earlier output with nothing.
	used bool
	// next is the position that each lane has reached, and early holds what came before its turn.
	next  map[uint64]uint64
	early map[place]encoded
}

type place struct{ lane, position uint64 }

// encoded is a batch as the sink will get it.
type encoded struct {
	ticket  record.Ticket
	lines   []byte
	rows    int
	arrival time.Time
}

func newSink(output connector.Sink) *sink {
	return &sink{
		output: output, next: map[uint64]uint64{}, early: map[place]encoded{},
		buffers: sync.Pool{New: func() any { return new([]byte) }},
	}
}

// write never waits for a batch's turn, since the one before it may be in the same task's mailbox.
func (s *sink) write(batch encoded, meter *jobMeter) error {
	s.lock.Lock()
	defer s.lock.Unlock()
	if batch.ticket.Width == 0 {
		return s.hand(batch, meter)
	}
	lane := batch.ticket.Lane
	if batch.ticket.Start != s.next[lane] {
		batch.lines = bytes.Clone(batch.lines)
		s.early[place{lane, batch.ticket.Start}] = batch
		return nil
	}
	for ready := true; ready; {
		if err := s.hand(batch, meter); err != nil {
			return err
		}
		following := place{lane, batch.ticket.End()}
		s.next[lane] = following.position
		batch, ready = s.early[following]
		delete(s.early, following)
	}
	return nil
}

func (s *sink) hand(batch encoded, meter *jobMeter) error {
	if batch.rows == 0 || s.output == nil {
		return nil
	}
	meter.arrived(batch.arrival, batch.rows)
	if err := s.output.Write(batch.lines); err != nil {
		// What was written may end in half a line, so it must never be committed.
		s.output.Abort()
		s.output = nil
		return err
	}
	s.used = true
	meter.written.Add(int64(batch.rows))
	return nil
}

func (s *sink) commit() error {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.output == nil || !s.used {
		return nil
	}
	return s.output.Commit()
}

func (s *sink) close() error {
	if len(s.early) > 0 {
		return errors.New("internal error: some rows never got their turn to be written")
	}
	if output := s.detach(); output != nil {
		return output.Close()
	}
	return nil
}

func (s *sink) abort() {
	if output := s.detach(); output != nil {
		output.Abort()
	}
}

func (s *sink) detach() connector.Sink {
	s.lock.Lock()
	defer s.lock.Unlock()
	output := s.output
	s.output = nil
	return output
}
