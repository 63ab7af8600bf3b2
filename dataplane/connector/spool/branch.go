package spool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline/sleep"
)

const (
	branchFormat = "spool branch 1"
	// birthTime is how long a pipeline may take to become known after its cursor was made.
	birthTime = time.Minute
)

var errNoTrunk = errors.New("it reads the input of the group that it has left, which does not run on this worker")

// cursor is how far another pipeline has read a spool. The spool's own positions hold it, so it is as durable as they are.
type cursor struct {
	Pipeline string
	// Filter, unless it is empty, is the MQTT topic filter of the messages that the pipeline wants.
	Filter string
	At     place
	// born is when the cursor was made, if that was in this process.
	born time.Time
}

// branchPosition is a cursor with the spool that it is in.
type branchPosition struct {
	Trunk, Key string
	Cursor     cursor
}

// Branch lets another pipeline read the spool from one of this reader's positions, for as long as that pipeline exists.
// It returns the other's first position, and the one that takes the place of this reader's in the same checkpoint.
func (r *Reader) Branch(at []byte, pipeline, filter string) (other, own []byte, err error) {
	var saved position
	if err := (connector.Resume{State: at}).Decode(positionFormat, &saved); err != nil {
		return nil, nil, err
	}
	s, added := r.spool, cursor{pipeline, filter, saved.place(), time.Now()}
	s.mutex.Lock()
	s.cursors = append(withoutCursor(s.cursors, pipeline), added)
	s.mutex.Unlock()
	saved.Cursors = append(withoutCursor(saved.Cursors, pipeline), added)
	own, err = connector.EncodeState(positionFormat, saved)
	other, otherErr := connector.EncodeState(branchFormat, branchPosition{s.name.pipeline, s.name.key, added})
	return other, own, cmp.Or(err, otherErr)
}

func withoutCursor(cursors []cursor, pipeline string) []cursor {
	return slices.DeleteFunc(slices.Clone(cursors), func(c cursor) bool { return c.Pipeline == pipeline })
}

// prune drops the cursors of the pipelines that are gone.
func (s *spool) prune(state func(pipelineID string) (exists, runsHere bool)) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for i, c := range slices.Backward(s.cursors) {
		if exists, _ := state(c.Pipeline); exists {
			s.cursors[i].born = time.Time{}
		} else if time.Since(c.born) > birthTime {
			s.cursors = slices.Delete(s.cursors, i, i+1)
		}
	}
}

// Filters returns those of the other pipelines that read the spool, to which its source has to stay subscribed.
func (r *Reader) Filters() (filters []string) {
	r.spool.mutex.Lock()
	defer r.spool.mutex.Unlock()
	for _, c := range r.spool.cursors {
		filters = append(filters, c.Filter)
	}
	return filters
}

// branch is the connector.Source by which a pipeline reads another's spool. It waits while that is not open in this process.
type branch struct {
	connector.Health
	set *Set
	at  branchPosition
	// reader is nil until the spool has been found.
	reader  atomic.Pointer[Reader]
	drained atomic.Bool
}

func (set *Set) openBranch(resume connector.Resume) (connector.Source, error) {
	b := &branch{set: set}
	if err := resume.Decode(branchFormat, &b.at); err != nil {
		return nil, fmt.Errorf("cannot resume reading its group's input: %w", err)
	}
	return b, nil
}

// Drain makes Read give io.EOF. What is unread stays in the spool.
func (b *branch) Drain() { b.drained.Store(true) }

func (b *branch) Read(ctx context.Context, buffer []byte) (connector.Chunk, error) {
	if b.drained.Load() {
		return connector.Chunk{}, io.EOF
	}
	reader := b.reader.Load()
	if reader == nil {
		reader = b.attach()
	}
	if b.reader.Store(reader); reader == nil {
		b.Note(errNoTrunk)
		return connector.Chunk{}, sleep.For(ctx, connector.Heartbeat)
	}
	chunk, err := reader.Read(ctx, buffer)
	b.at.Cursor.At = reader.at
	if err != nil && ctx.Err() == nil {
		// The end of the group's input is not that of this pipeline's, and its next attempt may have another journal.
		if b.Note(errNoTrunk); !errors.Is(err, io.EOF) && !errors.Is(err, errStopped) && !errors.Is(err, errReplaced) {
			b.Note(err)
		}
		return connector.Chunk{}, errors.Join(b.Close(), sleep.For(ctx, connector.Heartbeat))
	}
	if b.Note(nil); b.at.Cursor.Filter != "" && chunk.Framing == connector.ByMessage {
		b.sift(&chunk)
	}
	return chunk, err
}

// attach returns a reader of the spool, or nil if that is not open.
func (b *branch) attach() *Reader {
	b.set.mutex.Lock()
	defer b.set.mutex.Unlock()
	s := b.set.spools[name{b.at.Trunk, b.at.Key}]
	if s == nil {
		return nil
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.reader == nil {
		return nil
	}
	reader := &Reader{spool: s, at: s.translate(b.at.Cursor.At), earlier: s.journal.records, grown: make(chan struct{}, 1)}
	s.guests = append(s.guests, reader)
	return reader
}

// sift keeps the messages that the pipeline's own subscription would have brought. One with a key is for some of the group.
func (b *branch) sift(chunk *connector.Chunk) {
	var message connector.Message
	kept, rest := chunk.Text[:0], chunk.Text
	for chunk.Lines = 0; len(rest) > 0; {
		whole := rest
		rest = message.Cut(rest)
		if message.Key == nil && connector.TopicMatches(b.at.Cursor.Filter, string(message.Address)) {
			kept, chunk.Lines = append(kept, whole[:len(whole)-len(rest)]...), chunk.Lines+1
		}
	}
	if chunk.Text = kept; len(kept) == 0 {
		chunk.Unreadable = ""
	}
}

func (b *branch) Position() ([]byte, error) { return connector.EncodeState(branchFormat, b.at) }

// Release moves the cursor, which the spool's next checkpoint makes count.
func (b *branch) Release(encoded []byte) {
	var saved branchPosition
	reader := b.reader.Load()
	if reader == nil || (connector.Resume{State: encoded}).Decode(branchFormat, &saved) != nil {
		return
	}
	s := reader.spool
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for i, c := range s.cursors {
		if c.Pipeline == saved.Cursor.Pipeline {
			s.cursors[i].At = saved.Cursor.At
		}
	}
}

// Demand counts the whole spool's records, since reading past them is work too.
func (b *branch) Demand() connector.Demand {
	if reader := b.reader.Load(); reader != nil {
		return reader.Demand()
	}
	return connector.Demand{Unknown: true}
}

func (b *branch) Trouble() connector.Trouble {
	if reader := b.reader.Load(); reader != nil && b.Health.Trouble().Cause == nil {
		return reader.Trouble()
	}
	return b.Health.Trouble()
}

func (b *branch) Close() error {
	reader := b.reader.Swap(nil)
	if reader == nil {
		return nil
	}
	s := reader.spool
	s.mutex.Lock()
	s.guests = slices.DeleteFunc(s.guests, func(guest *Reader) bool { return guest == reader })
	s.mutex.Unlock()
	return reader.Close()
}

// translate returns the place in this journal from which to go on after one that may be in an earlier. The caller holds the lock.
func (s *spool) translate(at place) place {
	switch j := &s.journal; {
	case at.Spool == j.identity && at.Offset <= j.end:
		return at
	case s.mirrored:
		return place{Spool: j.identity, Offset: j.starts[0], Records: at.Records, Seeking: true}
	default: // What the earlier journal had is lost, and this one may count the same numbers again.
		return place{Spool: j.identity, Offset: j.starts[0], Records: j.recordsAtStart()}
	}
}

// laggard returns the trouble of a spool that is full because another pipeline does not read it. The caller holds the lock.
func (s *spool) laggard() connector.Trouble {
	for _, c := range s.cursors {
		if !s.filled.IsZero() && c.At.Offset+s.limits.spoolBytes/2 < s.released {
			return connector.Trouble{Since: s.filled, Cause: fmt.Errorf("its spool is full, since the pipeline with the id %s, "+
				"which has left the group and still reads there, is stopped or far behind; start or delete it", c.Pipeline)}
		}
	}
	return connector.Trouble{}
}
