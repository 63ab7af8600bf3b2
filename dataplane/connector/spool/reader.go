package spool

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline/threads"
)

var errReplaced = errors.New("it is closed, or a later attempt reads it")

// Reader is the connector.Source by which one attempt reads a spool.
type Reader struct {
	spool *spool
	// committed is called with each Release.
	committed func()
	// at.Records changes under the spool's lock, since Demand reads it.
	at place
	// grown wakes it when the journal has more.
	grown chan struct{}
	// earlier is how many records the spool had accepted before this attempt.
	earlier int64

	// segment is the file that starts at start, and current what is left of the frame at at.Offset.
	segment *os.File
	start   int64
	current frame
	memory  []byte
}

// Drain stops accepting. Read gives io.EOF after all that has been accepted. Any goroutine may call it.
func (r *Reader) Drain() { r.spool.drain(r) }

// Read implements connector.Source. A chunk's Arrival is when it was accepted.
func (r *Reader) Read(ctx context.Context, buffer []byte) (connector.Chunk, error) {
	var heartbeat <-chan struct{}
	for late := false; len(r.current.chunk.Text) == 0; {
		if err := ctx.Err(); err != nil {
			return connector.Chunk{}, err
		}
		caughtUp, err := r.advance()
		switch {
		case errors.Is(err, io.EOF):
			return connector.Chunk{}, io.EOF
		case err != nil:
			return connector.Chunk{}, fmt.Errorf("cannot read the spool %q: %w", r.spool.journal.directory, err)
		case caughtUp.IsZero():
			continue
		case late:
			return connector.Chunk{Arrival: caughtUp}, nil
		case heartbeat == nil:
			heartbeat = connector.NextHeartbeat(ctx)
		}
		select {
		case <-r.grown:
		case <-ctx.Done():
		case <-heartbeat:
			late = true
		}
	}
	chunk := r.current.chunk.Take(buffer, r.current.chunk.Lines)
	if r.at.Taken += chunk.Lines; len(r.current.chunk.Text) == 0 {
		r.at.Offset, r.at.Taken = r.at.Offset+r.current.size, 0
	}
	r.spool.mutex.Lock()
	defer r.spool.mutex.Unlock()
	r.at.Records += int64(chunk.Lines)
	return chunk, nil
}

// advance loads the next frame or, if there is none yet, returns a time before which none will arrive.
func (r *Reader) advance() (caughtUp time.Time, err error) {
	s := r.spool
	s.mutex.Lock()
	present, ended, now := s.reader == r || slices.Contains(s.guests, r), s.ended, s.now()
	behind, start := r.at.Offset < s.journal.end, s.journal.segmentOf(r.at.Offset)
	s.mutex.Unlock()
	switch {
	case !present:
		return now, errReplaced
	case !behind:
		return now, ended
	case r.segment == nil || start != r.start:
		_ = r.Close() // It was only read.
		if r.segment, err = os.Open(s.journal.segmentPath(start)); err != nil {
			return now, r.disown(err)
		}
		r.start = start
	}
	if r.current, err = readFrame(r.segment, r.at.Offset-start, &r.memory); errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	} else if err == nil && !r.at.Seeking && r.at.Taken != 0 && (r.at.Taken < 0 || r.at.Taken >= r.current.chunk.Lines) {
		err = fmt.Errorf("the checkpoint has taken %d lines of a frame with %d", r.at.Taken, r.current.chunk.Lines)
	}
	if err != nil {
		return now, r.disown(err)
	}
	r.pass()
	return time.Time{}, nil
}

// disown takes an error of reading the journal. If the checkpoint store has its records too, the next attempt goes on from there.
func (r *Reader) disown(err error) error {
	s := r.spool
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !s.mirrored || s.reader != r {
		return err
	}
	s.journal.identity = ""
	return &connector.Postponement{Cause: err}
}

// pass drops what has been delivered of a frame that was just loaded.
func (r *Reader) pass() {
	if r.at.Seeking {
		delivered := r.at.Records - r.current.before
		if delivered > 0 && delivered >= int64(r.current.chunk.Lines) {
			r.at.Offset, r.current = r.at.Offset+r.current.size, frame{}
			return
		}
		r.at.Taken, r.at.Seeking = int(max(delivered, 0)), false
		r.spool.mutex.Lock()
		r.at.Records = max(r.at.Records, r.current.before)
		r.spool.mutex.Unlock()
	}
	r.current.skip(r.at.Taken)
}

// Position implements connector.Source.
func (r *Reader) Position() ([]byte, error) {
	r.spool.mutex.Lock()
	defer r.spool.mutex.Unlock()
	return connector.EncodeState(positionFormat, positionOf(r.at, r.spool.cursors, r.spool.edition))
}

// Release deletes what lies before a position.
func (r *Reader) Release(encoded []byte) {
	var saved position
	if (connector.Resume{State: encoded}).Decode(positionFormat, &saved) != nil {
		return
	}
	s := r.spool
	s.mutex.Lock()
	source, copier, own := s.source, s.copier, saved.Spool != "" && saved.Spool == s.journal.identity
	if own {
		offset, _ := saved.earliest()
		s.journal.release(offset)
		s.released = saved.Offset
		threads.Wake(s.shrunk)
	}
	s.mutex.Unlock()
	if own {
		// The source has no position of its own, but may want to know that checkpoints count.
		source.Release(encoded)
	}
	if own && copier != nil {
		copier.archive.release(saved)
	}
	r.committed()
}

// Demand is unknown while the spool's source is in trouble, since its silence then says nothing of the load.
func (r *Reader) Demand() connector.Demand {
	s := r.spool
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return connector.Demand{
		Arrived: max(s.journal.records-r.earlier, 0), Backlog: max(s.journal.records-r.at.Records, 0),
		Unknown: connector.TroubleOf(s.source).Cause != nil,
	}
}

// Warnings are those of its source.
func (r *Reader) Warnings() []string {
	r.spool.mutex.Lock()
	defer r.spool.mutex.Unlock()
	return connector.WarningsOf(r.spool.source)
}

// Trouble is that of the spool, or else of its source.
func (r *Reader) Trouble() connector.Trouble {
	r.spool.mutex.Lock()
	defer r.spool.mutex.Unlock()
	for _, trouble := range []connector.Trouble{r.spool.disk.Trouble(), r.spool.laggard()} {
		if trouble.Cause != nil {
			return trouble
		}
	}
	return connector.TroubleOf(r.spool.source)
}

// Close leaves the spool accepting.
func (r *Reader) Close() error {
	if r.segment == nil {
		return nil
	}
	segment := r.segment
	r.segment = nil
	return segment.Close()
}
