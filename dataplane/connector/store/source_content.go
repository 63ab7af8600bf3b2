package store

import (
	"context"
	"io"
	"slices"
)

// fileContent is a file of a store as an io.ReaderAt.
type fileContent struct {
	ctx  context.Context
	from *Patient
	file Entry
}

func (c fileContent) ReadAt(p []byte, offset int64) (int, error) {
	there := p[:max(min(int64(len(p)), c.file.Size-offset), 0)]
	if len(there) > 0 {
		err := c.from.Do(c.ctx, "read", c.file.Path, func() error { return c.from.ReadAt(c.ctx, c.file, there, offset) })
		if err != nil {
			return 0, err
		}
	}
	if len(there) < len(p) {
		return len(there), io.EOF
	}
	return len(there), nil
}

func (c fileContent) fetch(memory []byte, offset int64) *segment {
	size := int(min(c.file.Size-offset, segmentBytes))
	s := &segment{fetched: make(chan struct{}), content: slices.Grow(memory[:0], size)[:size]}
	go func() {
		defer close(s.fetched)
		if s.err = c.ctx.Err(); s.err == nil {
			_, s.err = c.ReadAt(s.content, offset)
		}
	}()
	return s
}

// segmentReader reads the segments of one file as they arrive.
type segmentReader struct {
	ctx   context.Context
	round *round
	// left counts the segments after current, of which unread is the rest.
	left    int
	current *segment
	unread  []byte
	err     error
}

func (s *segmentReader) Read(p []byte) (int, error) {
	if len(s.unread) == 0 && s.err == nil {
		s.err = s.advance()
	}
	if s.err != nil {
		return 0, s.err
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

func (s *segmentReader) advance() error {
	if s.current != nil {
		s.round.free <- s.current.content
	}
	if s.current = nil; s.left == 0 {
		return io.EOF
	}
	select {
	case s.current = <-s.round.ahead:
		<-s.current.fetched
		s.left, s.unread = s.left-1, s.current.content
		return s.current.err
	case <-s.ctx.Done():
		return s.ctx.Err()
	}
}

// drain frees the segments that are left of a file that could not be read to its end.
func (s *segmentReader) drain() {
	for (s.current != nil || s.left > 0) && s.ctx.Err() == nil {
		_ = s.advance() // The file's first error has been told.
	}
}
