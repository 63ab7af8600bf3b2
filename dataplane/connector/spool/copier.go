package spool

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline/sleep"
)

const (
	// copyPause lies between two writes to the store, unless more than mostRunBytes wait.
	copyPause    = 50 * time.Millisecond
	mostRunBytes = 4 << 20
)

// copier follows the journal of a source that acknowledges nothing, and puts its frames in one attempt's archive.
// No sender could make use of a wait for the store, so neither the source nor the reader has one.
//
// A record keeps its number in every journal, so it is never read twice. If a worker is lost before
// it has copied a record, the next one gives that number to another.
type copier struct {
	spool   *spool
	archive *archive
	// grown wakes it when the journal has more, or will have no more.
	grown  chan struct{}
	cancel context.CancelFunc
	done   chan struct{}
	// offset is that of the next frame to look at, and next the number of the first record that the archive lacks.
	offset, next int64
	// frames is the run that is being saved.
	frames, memory []byte
}

// startCopier has an attempt copy the spool from where its reader starts, or any other pipeline that is further back.
func (s *spool) startCopier(to *archive, at place) {
	ctx, cancel := context.WithCancel(context.Background())
	c := &copier{spool: s, archive: to, grown: make(chan struct{}, 1), cancel: cancel, done: make(chan struct{})}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.copier = c
	c.offset, c.next = positionOf(at, s.cursors, s.edition).earliest()
	go func() {
		defer close(c.done)
		// A journal that cannot be read is for the reader to tell of.
		if errors.Is(c.run(ctx), errTakenOver) {
			s.mutex.Lock()
			defer s.mutex.Unlock()
			s.halt(errStopped) // Nobody would read what it accepted from now on.
		}
	}()
}

// stopCopier gives the copier, if there is one, so long to catch up with a pump that has ended.
func (s *spool) stopCopier(grace time.Duration) {
	if c := s.copier; c != nil {
		timer := time.AfterFunc(grace, c.cancel)
		<-c.done
		timer.Stop()
		c.cancel()
	}
}

func (c *copier) run(ctx context.Context) error {
	var health connector.Health // Checkpoints tell of a store that is down.
	err := health.Insist(ctx, func() error {
		saved, _, err := c.archive.takeOver(ctx, c.next, 0)
		c.next = endOf(saved, c.next)
		return err
	})
	for err == nil {
		var first int64
		if first, err = c.gather(ctx); err == nil && first < c.next {
			err = health.Insist(ctx, func() error { return c.archive.save(ctx, c.frames, first, c.next) })
			if err == nil && len(c.frames) < mostRunBytes {
				err = sleep.For(ctx, copyPause)
			}
		}
	}
	return err
}

// gather moves on in the journal, and fills frames with what the archive lacks of that: the records from first up to next.
func (c *copier) gather(ctx context.Context) (first int64, _ error) {
	segment, start, end, err := c.await(ctx)
	if err != nil {
		return 0, err
	}
	defer segment.Close() //nolint:errcheck // It is only read.
	for first, c.frames = c.next, c.frames[:0]; c.offset < end && len(c.frames) < mostRunBytes && ctx.Err() == nil; {
		f, err := readFrame(segment, c.offset-start, &c.memory)
		if err != nil {
			return 0, err
		}
		c.offset += f.size
		if after := f.before + int64(f.chunk.Lines); after > c.next {
			if len(c.frames) == 0 {
				first = f.before
			}
			if c.frames, err = appendFrame(c.frames, f.chunk, f.before); err != nil {
				return 0, err
			}
			c.next = after
		}
	}
	return first, ctx.Err()
}

// await returns the segment that has the next frame, and the offsets between which it lies, or io.EOF if there will be none.
// It passes over what checkpoints have, so a slow store costs no more than it can take.
func (c *copier) await(ctx context.Context) (segment *os.File, start, end int64, err error) {
	for s, j := c.spool, &c.spool.journal; ; {
		s.mutex.Lock()
		if c.offset = max(c.offset, j.starts[0], j.released); c.offset < j.end {
			defer s.mutex.Unlock()
			start = j.segmentOf(c.offset)
			segment, err = os.Open(j.segmentPath(start))
			return segment, start, j.endOfSegment(c.offset), err
		}
		ended := s.ended != nil
		if s.mutex.Unlock(); ended {
			return nil, 0, 0, io.EOF
		}
		select {
		case <-c.grown:
		case <-ctx.Done():
			return nil, 0, 0, ctx.Err()
		}
	}
}

// inherit adds to the journal what the copiers of other workers have left beyond its end.
// read is how many records the checkpoint has.
func (s *spool) inherit(ctx context.Context, from *archive, read int64) error {
	var runs []run
	var health connector.Health
	err := health.Insist(ctx, func() (err error) {
		runs, err = from.find(ctx, "")
		return err
	})
	s.mutex.Lock()
	next := s.journal.records
	chain, _ := follow(runs, next)
	if endOf(chain, next) < read && s.journal.end == 0 { // What only other pipelines had yet to read is not all there.
		next, s.journal.records = read, read
		chain, _ = follow(runs, read)
	}
	s.mutex.Unlock()
	for ; err == nil && len(chain) > 0; next, chain = chain[0].end, chain[1:] {
		if s.awaitRoom(ctx); ctx.Err() != nil {
			return ctx.Err()
		}
		var chunks []connector.Chunk
		err = health.Insist(ctx, func() (err error) {
			chunks, err = from.load(ctx, chain[0], next)
			return err
		})
		for ; err == nil && len(chunks) > 0; chunks = chunks[1:] {
			err = s.keep(ctx, chunks[0])
		}
	}
	return err
}
