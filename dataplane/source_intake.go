package dataplane

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/mail"
	"github.com/tsalps/tsalps/pipeline/record"
)

const (
	// idleAfter is how long a source is silent before the watermark stops waiting for it.
	idleAfter = 5 * time.Second
	// A read adds at most its beat and longestDelay to the intake's clock, so that a stalled pipeline makes nothing idle.
	longestDelay = 4 * connector.Heartbeat
	// Each empty chunk makes the wait for the next beatGrowth times as long.
	beatGrowth = 8
	// closingBeat is the longest wait while time alone may make rows due. It divides a second, so a beat comes as a window ends.
	// listeningBeat is the longest while a silence may make the source idle.
	closingBeat, listeningBeat = 50 * time.Millisecond, 250 * time.Millisecond
	spareBytes                 = 4 << 10
	// holdPause is how long a reader that is held back waits before it looks again.
	holdPause = time.Millisecond
)

// holder is a source that can leave some of its partitions unread while it reads the others.
type holder interface {
	// Hold replaces the set of partitions of which Read returns no text. They do not turn idle.
	Hold(partitions []int)
}

// intake reads a source for the sake of its timeline. It holds back the partitions that
// run far ahead of the watermark, whose records would pile up in open windows,
// and it tells of the silence of a source that has no news of its own.
type intake struct {
	// paused is set while the whole source is held back. The rest belongs to the reader.
	paused atomic.Bool
	held   []int
	// tellsNews is set once the source has spoken of its partitions.
	tellsNews bool
	ticked    time.Time
	// beat is how long to wait for text. It is zero unless the last chunk had none.
	beat time.Duration
	// spare takes the first chunk after a silence.
	spare []byte
	// listened is how long the source has been read without trouble, and silence how much of that since it had text.
	listened, silence time.Duration
}

// next returns a chunk in the mail that it is to be dealt in. A source that has been silent waits with only a little memory.
func (s *source) next() (connector.Chunk, *mail.Message, error) {
	size := s.ration.chunkBytes(s.stage.pace.Portion())
	if s.intake.beat == 0 {
		m := s.job.chunks.Message(mail.Chunk)
		chunk, err := s.read(m.Arena.Text(size))
		return chunk, m, err
	}
	if s.intake.spare == nil {
		s.intake.spare = make([]byte, spareBytes, spareBytes+record.Padding)
	}
	chunk, err := s.read(s.intake.spare[:min(size, spareBytes)])
	m := s.job.chunks.Message(mail.Chunk)
	if len(chunk.Text) > 0 {
		chunk.Text = connector.Place(m.Arena.Text(len(chunk.Text)), chunk.Text)
	}
	return chunk, m, err
}

// read is the input's Read, as far as event time allows.
func (s *source) read(buffer []byte) (connector.Chunk, error) {
	if box := s.job.depot; box != nil && box.Full() && !s.job.stopping.Load() {
		return connector.Chunk{}, s.job.threads.Sleep(s.reading, connector.Heartbeat)
	}
	if s.timeline == nil || !s.timeline.byEventTime() {
		return s.pull(buffer)
	}
	if s.holdBack() {
		return connector.Chunk{}, s.job.threads.Sleep(s.reading, holdPause)
	}
	chunk, err := s.pull(buffer)
	s.listen(&chunk)
	return chunk, err
}

// pull is the input's Read. A silent one wakes only as often as is of use, and at once for a record or a cut.
func (s *source) pull(buffer []byte) (connector.Chunk, error) {
	interval := connector.Heartbeat
	if s.intake.beat > 0 {
		if interval = s.intake.beat; s.timeline != nil {
			interval = s.timeline.patience(interval)
		}
	}
	s.pacemaker.Interval = interval
	chunk, err := s.input.Read(s.reading, buffer)
	if s.intake.beat = min(beatGrowth*interval, longestDoze); len(chunk.Text) > 0 {
		s.intake.beat = 0
	}
	return chunk, err
}

// holdBack reports whether the whole source is to wait.
func (s *source) holdBack() bool {
	var ahead []int
	if !s.job.stopping.Load() {
		ahead = s.timeline.farAhead()
	}
	input, byPartition := s.input.(holder)
	if byPartition && !slices.Equal(ahead, s.intake.held) {
		input.Hold(ahead)
	}
	s.intake.held = ahead
	// A source that cannot hold one partition back has to go on for the sake of its others.
	paused := !byPartition && !s.intake.tellsNews && len(ahead) > 0
	s.intake.paused.Store(paused)
	return paused
}

// listen keeps the intake's time, and turns an empty chunk into news once the silence is long enough.
func (s *source) listen(chunk *connector.Chunk) {
	in, now := &s.intake, time.Now()
	tick := min(now.Sub(in.ticked), s.pacemaker.Interval+longestDelay)
	if in.ticked = now; connector.TroubleOf(s.input).Cause != nil {
		in.silence = 0
		return
	}
	if in.listened < idleAfter && in.listened+tick >= idleAfter {
		s.timeline.note(s.timeline.trustIdle)
	}
	in.listened, in.tellsNews = in.listened+tick, in.tellsNews || chunk.News != 0 || chunk.Partition != 0
	if len(chunk.Text) > 0 || in.tellsNews {
		in.silence = 0
	} else if in.silence += tick; in.silence >= idleAfter {
		chunk.News, in.silence = connector.Idle, 0
	}
}
