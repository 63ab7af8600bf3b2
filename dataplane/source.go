package dataplane

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tsalps/tsalps/dataplane/checkpoint"
	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/mail"
	"github.com/tsalps/tsalps/dataplane/recording"
	"github.com/tsalps/tsalps/dataplane/rejects"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/threads"
)

// source reads a connector and deals the chunks, undecoded, to the tasks of its stage.
type source struct {
	*pipeline.Read
	job   *Job
	stage *stage
	input connector.Source
	// timeline is nil unless windows close by this source's progress.
	timeline  timekeeper
	intake    intake
	numbering numbering
	// active is that of the job's Options.
	active func()
	// stirs is set if any of its records may make rows due at once.
	stirs bool
	// ration is nil unless a user's operator lies ahead.
	ration *ration
	tap    recording.Tap

	reading   context.Context
	pacemaker *connector.Pacemaker
	// stop makes the input end soon. leave makes only the reading end, so a spool goes on accepting.
	stop, leave func()
	// stopped is set once every chunk has been dealt, and ended just before that unless there is more for a later attempt.
	stopped, ended atomic.Bool
	// dealing is held from choosing a task until the chunk has been posted to it.
	dealing sync.Locker
	// cutAsked has the reader start the next round between two chunks. It answers with cutMade, and waits for cutOver.
	cutAsked, cutMade, cutOver chan struct{}
	// position is the input's at the last cut or mark. dealt is for the next mark, and dealing guards it.
	position, dealt []byte
	dealtAt         time.Time

	// observedArrivals is how many had arrived at the last observation. Job.observing guards it.
	observedArrivals int64
	// These belong to the reader.
	round, tickets uint64
}

// drainer is a spool, which keeps input that cannot be read again.
type drainer interface{ Drain() }

func newSource(job *Job, stage *stage, input connector.Source) *source {
	s := &source{Read: stage.read, job: job, stage: stage, input: input, dealing: job.threads.NewMutex()}
	s.cutAsked, s.cutMade, s.cutOver = make(chan struct{}, 1), make(chan struct{}, 1), make(chan struct{}, 1)
	reading, cancel := context.WithCancelCause(job.running)
	s.reading, s.pacemaker = connector.WithPacemaker(reading)
	s.leave = func() { cancel(connector.ErrOrderlyStop) }
	s.stop = s.leave
	// What a spool has accepted cannot be read anywhere else, so it has to go through first.
	if spooled, ok := input.(drainer); ok {
		s.stop = spooled.Drain
	}
	return s
}

// run reads until the input ends or is stopped, and then serves cuts until the job ends.
func (s *source) run() {
	defer s.input.Close() //nolint:errcheck // It was only read.
	if err := s.readAll(); !errors.Is(err, io.EOF) && !errors.Is(err, context.Canceled) {
		s.fail(err)
		return
	}
	s.noteDealt(true)
	if !s.job.suspending.Load() {
		s.ended.Store(true)
		if s.timeline != nil {
			s.timeline.note(s.timeline.end)
		}
	}
	s.stopped.Store(true)
	threads.Wake(s.job.wanted)
	for s.job.threads.Receive(s.job.running, s.cutAsked) {
		s.startRound()
	}
}

func (s *source) fail(err error) { s.job.end(fmt.Errorf("step %s: %w", s.stage.Name, err)) }

// warnings tells of input that was probably misread, and of what the connector has to say.
func (s *source) warnings() []string {
	warnings := s.stage.decoder.Warnings()
	if s.job.group != nil {
		warnings = s.job.group.warnings()
	}
	return append(warnings, connector.WarningsOf(s.input)...)
}

func (s *source) readAll() error {
	for {
		select {
		case <-s.cutAsked:
			s.startRound()
		default:
		}
		chunk, m, err := s.next()
		if err != nil {
			return err
		}
		s.tap.Offer(&chunk)
		s.deal(&chunk, m)
		if s.noteDealt(false); s.ration.spend(&chunk) {
			s.awaitRation()
		}
	}
}

func (s *source) deal(chunk *connector.Chunk, m *mail.Message) {
	s.dealing.Lock()
	defer s.dealing.Unlock()
	decodable := len(chunk.Text) > 0 && chunk.Unreadable == ""
	if s.timeline != nil {
		m.Turn = s.timeline.admit(chunk, decodable)
	}
	if len(chunk.Text) > 0 {
		defer threads.Wake(s.job.fed)
	}
	if !decodable {
		if chunk.Unreadable != "" {
			s.rejectUnreadable(chunk)
		}
		m.Release()
		return
	}
	if s.active != nil {
		defer s.active()
	}
	m.Round, m.Partition = s.round, int64(chunk.Partition)
	m.Units, m.Records, m.Bytes = int64(len(chunk.Text)), int64(chunk.Lines), int64(len(chunk.Text))
	m.Batch = record.Batch{
		Origin:  record.Origin{Name: chunk.Name, FirstLine: chunk.FirstLine, Preamble: chunk.Preamble, Text: chunk.Text},
		Arrival: chunk.Arrival, Ticket: record.ChunkTicket(uint64(s.stage.index), s.tickets),
	}
	m.FirstRecord = s.numbering.take(chunk.Lines)
	s.tickets++
	to := s.stage.nextTask()
	if _, remote := to.(*remoteTask); remote && chunk.End > 0 && s.Replay == nil {
		m.Refer(chunk.End)
	}
	if to.post(m); s.stirs {
		threads.Wake(s.job.stirred)
	}
}

func (s *source) rejectUnreadable(chunk *connector.Chunk) {
	reject := rejects.New(s.stage.head(), chunk.Unreadable, bytes.TrimSuffix(chunk.Text, []byte("\n")))
	reject.File, reject.Line = chunk.Name, chunk.FirstLine
	if chunk.Framing == connector.ByMessage {
		reject = rejects.OfMessage(s.stage.head(), chunk.Unreadable, chunk.Text)
	}
	for m := range s.job.wrapRejects(1, func(int) rejects.Reject { return reject }) {
		// A line counts once, with its last piece.
		m.Round, m.Records, m.Unread = s.round, int64(chunk.Lines), int64(chunk.Lines)
		s.job.rejects().nextTask().post(m)
	}
}

// cut returns once the reader has noted its position, and deals what follows in the next round.
// With hold, it deals nothing until the caller has unlocked dealing.
func (s *source) cut(hold bool) {
	threads.Wake(s.cutAsked)
	s.pacemaker.Nudge()
	if s.job.threads.Receive(s.job.running, s.cutMade); hold {
		s.dealing.Lock()
	}
	threads.Wake(s.cutOver)
}

func (s *source) startRound() {
	var err error
	if s.position, err = s.input.Position(); err != nil {
		s.fail(err)
	}
	s.numbering.cut()
	if s.round++; s.timeline != nil {
		s.timeline.note(s.timeline.save)
	}
	threads.Wake(s.cutMade)
	s.job.threads.Receive(s.job.running, s.cutOver)
}

// atCut returns the source's state at the last cut, once its stage has passed that.
func (s *source) atCut() checkpoint.SourceState {
	state := checkpoint.SourceState{Records: s.numbering.atCut, Position: s.position}
	if s.timeline != nil {
		state.Partitions = s.timeline.saved()
	}
	return state
}
