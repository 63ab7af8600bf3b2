package dataplane

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/mail"
	"github.com/tsalps/tsalps/dataplane/rejects"
	"github.com/tsalps/tsalps/pipeline"
)

// rejectsStep stands for a step's name where the rejects are meant.
const rejectsStep = "rejects"

// sink is the one task of a sink's stage at work. It guards a connector, and puts
// what comes from parallel tasks back in the order of its source.
type sink struct {
	stage *stage
	// step is the name of the write, or rejectsStep. key names the sink in checkpoints.
	step, key string
	// written counts the rows of this attempt.
	written atomic.Int64
	// first is the reject that the user is shown.
	first       atomic.Pointer[rejects.Reject]
	last        rejects.Last
	unpublished unpublished

	// lock keeps the calls of the task and of the job's end apart.
	lock sync.Mutex
	// publishing keeps the job's end from overlapping a sync or a commit.
	publishing sync.Mutex
	output     connector.Sink
	// over is set once the output has been closed or aborted. What comes after a failure is dropped.
	over bool
	// abandoned says that the job has stopped at its last checkpoint, so the output is to be aborted and not closed.
	abandoned atomic.Bool

	// The rest belongs to the task.

	// owed is the rows that the write brought along when it left a group.
	owed []byte
	// stranded is the rows that an edit has left with no write, until they are rejected.
	stranded []connector.Refusal
	order    mail.InOrder
	counts   pipeline.RecordCounts
	// sealed and sealedCounts are as of the last seal.
	sealed       []byte
	sealedCounts pipeline.RecordCounts
}

func newSink(stage *stage, step, key string, output connector.Sink) *sink {
	stage.sink = &sink{stage: stage, step: step, key: key, output: output}
	return stage.sink
}

// take handles a piece of the task's mail.
func (s *sink) take(t *task, m *mail.Message) error {
	if err := s.settleDebt(); err != nil {
		return err
	}
	if t.runner != nil && m.Unread > 0 {
		t.runner.countUnreadable(m)
	}
	if err := s.order.Take(m, s.hand); err != nil {
		return err
	}
	return s.collectRefusals(t)
}

func (s *sink) settleDebt() error {
	owed := s.owed
	if s.owed = nil; len(owed) == 0 {
		return nil
	}
	s.unpublished.add()
	return s.use(func() error { return s.output.Write(owed) })
}

func (s *sink) hand(m *mail.Message) error {
	lines := m.Batch.Origin.Text
	if len(lines) == 0 {
		return nil
	}
	counts := pipeline.RecordCounts{Written: m.Records}
	if s.stage == s.stage.part.rejects() {
		counts = pipeline.RecordCounts{Read: m.Unread, Rejected: m.Records, Late: m.Late}
		s.keepFirst(lines)
		s.last.Add(lines)
	}
	s.stage.part.meter.arrived(m.Batch.Arrival, int(m.Records))
	if err := s.use(func() error { return s.output.Write(lines) }); err != nil {
		return err
	}
	s.unpublished.add()
	s.count(counts)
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

func (s *sink) count(counts pipeline.RecordCounts) {
	s.counts.Add(counts)
	s.written.Add(counts.Written)
	s.stage.part.meter.count(counts)
}

func (s *sink) named(err error) error {
	switch {
	case err == nil:
		return nil
	case s.stage == s.stage.part.rejects():
		return fmt.Errorf("%s: %w", s.step, err)
	default:
		return fmt.Errorf("step %s: %w", s.step, err)
	}
}

// seal ends a stretch of output. After the final one nothing is written, and finished says that all the input was read.
func (s *sink) seal(t *task, final, finished bool) error {
	if err := s.settleDebt(); err != nil {
		return err
	}
	if concluder, ok := s.output.(connector.Concluder); ok && final {
		if err := s.use(func() error { return concluder.Conclude(finished) }); err != nil {
			return err
		}
	}
	if err := s.collectRefusals(t); err != nil {
		return err
	}
	s.sealedCounts = s.counts
	s.unpublished.seal()
	return s.use(func() (err error) {
		s.sealed, err = s.output.Seal()
		return err
	})
}

// collectRefusals moves the rows that the other end has turned away, and the stranded ones, from the written to the rejected.
func (s *sink) collectRefusals(t *task) (err error) {
	refusals := s.stranded
	s.stranded = nil
	if refuser, ok := s.output.(connector.Refuser); ok {
		err = s.use(func() error {
			refusals = append(refusals, refuser.Refused()...)
			return nil
		})
	}
	if len(refusals) == 0 {
		return err
	}
	s.count(pipeline.RecordCounts{Written: -int64(len(refusals))})
	var refused []rejects.Reject
	for i, refusal := range refusals {
		reject := rejects.New(&pipeline.Step{Name: s.step}, refusal.Reason, refusal.Row)
		if reject.File, reject.Line = refusal.Name, refusal.Line; t.runner == nil || t.runner.refused(&refusals[i], &reject) {
			refused = append(refused, reject)
		}
	}
	t.reject(len(refused), false, func(i int) rejects.Reject { return refused[i] })
	return err
}

func (s *sink) sync() error { return s.beside(s.output.Sync) }

func (s *sink) commit() error { return s.beside(s.output.Commit) }

// beside makes a call that does not hold up the rows that are written meanwhile.
func (s *sink) beside(call func() error) error {
	s.publishing.Lock()
	defer s.publishing.Unlock()
	if s.stage.part.running.Err() != nil {
		return context.Cause(s.stage.part.running)
	}
	return s.named(call())
}

func (s *sink) close() error {
	if s.abandoned.Load() {
		return nil
	}
	if s.order.Waiting() {
		return s.named(errors.New("internal error: some rows never got their turn to be written"))
	}
	return s.use(func() error {
		s.over = true
		return s.output.Close()
	})
}

func (s *sink) abort() {
	s.publishing.Lock()
	defer s.publishing.Unlock()
	_ = s.use(func() error { // Abort cannot fail.
		s.over = true
		s.output.Abort()
		return nil
	})
}
