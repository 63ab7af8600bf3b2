package dataplane

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// sink is the one task of a sink's stage at work. It guards a connector, and puts
// what comes from parallel tasks back in the order of its source.
type sink struct {
	stage *stage
	// name is for errors, and key for checkpoints.
	name, key string
	// first is the first mail's text, which for the rejects is what the user is shown.
	first atomic.Pointer[[]byte]

	// lock keeps the calls of the task, a commit and the job's end apart.
	lock sync.Mutex
	// syncing keeps an abort from overlapping a sync.
	syncing sync.Mutex
	output  connector.Sink
	// over is set once the output has been closed or aborted. What comes after a failure is dropped.
	over bool

	// The rest belongs to the task.

	// next is the position that each lane has reached, and early holds what came before its turn.
	next   map[uint64]uint64
	early  map[place]*mail
	counts pipeline.RecordCounts
	// sealed and sealedCounts are as of the last seal.
	sealed       []byte
	sealedCounts pipeline.RecordCounts
}

type place struct{ lane, position uint64 }

func newSink(stage *stage, name, key string, output connector.Sink) *sink {
	stage.sink = &sink{stage: stage, name: name, key: key, output: output, next: map[uint64]uint64{}, early: map[place]*mail{}}
	return stage.sink
}

// write never waits for the turn of mail, since what comes before it may be behind it in the mailbox.
func (s *sink) write(m *mail) error {
	ticket := m.batch.Ticket
	if ticket.Width == 0 {
		return s.hand(m)
	}
	if ticket.Start != s.next[ticket.Lane] {
		kept := record.Batch{Ticket: ticket, Arrival: m.batch.Arrival, Origin: record.Origin{Text: bytes.Clone(m.batch.Origin.Text)}}
		s.early[place{ticket.Lane, ticket.Start}] = &mail{label: m.label, batch: kept}
		return nil
	}
	for m != nil {
		if err := s.hand(m); err != nil {
			return err
		}
		following := place{ticket.Lane, m.batch.Ticket.End()}
		s.next[ticket.Lane], m = following.position, s.early[following]
		delete(s.early, following)
	}
	return nil
}

func (s *sink) hand(m *mail) error {
	lines, meter := m.batch.Origin.Text, &s.stage.part.meter
	if len(lines) == 0 {
		return nil
	}
	counts := pipeline.RecordCounts{Written: m.Records}
	if s.stage == s.stage.part.rejects() {
		counts = pipeline.RecordCounts{Read: m.Unread, Rejected: m.Records, Late: m.Late}
		if s.first.Load() == nil {
			s.first.Store(new(bytes.Clone(lines[:bytes.IndexByte(lines, '\n')])))
		}
	}
	meter.arrived(m.batch.Arrival, int(m.Records))
	if err := s.use(func() error { return s.output.Write(lines) }); err != nil {
		return err
	}
	s.counts.Add(counts)
	meter.count(counts)
	return nil
}

func (s *sink) use(call func() error) error {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.over {
		return nil
	}
	return s.named(call())
}

func (s *sink) named(err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", s.name, err)
	}
	return nil
}

func (s *sink) seal() error {
	s.sealedCounts = s.counts
	return s.use(func() (err error) {
		s.sealed, err = s.output.Seal()
		return err
	})
}

// sync does not hold up the rows that are written meanwhile.
func (s *sink) sync() error {
	s.syncing.Lock()
	defer s.syncing.Unlock()
	if s.stage.part.running.Err() != nil {
		return context.Cause(s.stage.part.running)
	}
	return s.named(s.output.Sync())
}

func (s *sink) commit() error {
	// This one waits for the store, which must not hold up rows either.
	if stored, ok := s.output.(*storedRejects); ok {
		return s.named(stored.Commit())
	}
	return s.use(s.output.Commit)
}

func (s *sink) close() error {
	if len(s.early) > 0 {
		return s.named(errors.New("internal error: some rows never got their turn to be written"))
	}
	return s.use(func() error {
		s.over = true
		return s.output.Close()
	})
}

func (s *sink) abort() {
	s.syncing.Lock()
	defer s.syncing.Unlock()
	_ = s.use(func() error { // Abort cannot fail.
		s.over = true
		s.output.Abort()
		return nil
	})
}

// salvage publishes all that has been written, as far as it can. There is a failure to report already.
func (s *sink) salvage() {
	_ = s.use(func() error {
		s.over = true
		_, err := s.output.Seal()
		return errors.Join(err, s.output.Commit(), s.output.Close())
	})
}
