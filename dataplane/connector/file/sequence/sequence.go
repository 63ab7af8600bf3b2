// Package sequence reads files that end, one after another.
package sequence

import (
	"context"
	"errors"
	"io"
	"math"
	"os"
	"sync/atomic"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/connector/file/compression"
	"github.com/tsalps/tsalps/dataplane/connector/file/cutter"
	"github.com/tsalps/tsalps/pipeline"
)

// Open returns a source of the file, directory or glob at read.URL. It leaves
// out the files of a directory or glob for which skip, which may be nil, is true.
func Open(read *pipeline.Read, skip func(path string) bool, resume connector.Resume) (connector.Source, error) {
	inputs, err := file.Match(read.URL, skip)
	if err != nil {
		return nil, err
	}
	s := &source{read: read, inputs: inputs, loop: read.Replay != nil && read.Replay.Loop}
	for _, in := range inputs {
		s.size += in.Info.Size()
		s.piped = s.piped || !in.Regular()
	}
	if err := s.restore(read.URL, resume); err != nil {
		return nil, err
	}
	s.backlog.Store(s.estimate())
	return s, nil
}

type source struct {
	read   *pipeline.Read
	inputs []file.Input
	loop   bool
	piped  bool
	size   int64

	// next is the position in inputs of the file that lines cuts or, if that is nil, will cut.
	next  int
	lines *cutter.Cutter
	// done is the cutter of the last file, whose memory goes to the next.
	done *cutter.Cutter
	// finished holds a hash of the path of each file before next.
	finished []byte
	// goal is where an earlier attempt left the next file, until that is started.
	goal cutter.Bookmark
	// plain is the open file when it is read directly. All others come through feed.
	plain *os.File
	feed  *cutter.Feed
	// before is how many bytes had been read when plain was opened.
	before int64

	// progress starts again with each loop.
	progress cutter.Density
	backlog  atomic.Int64
}

// isDirect reports whether a file can be read straight into the caller's buffer.
func isDirect(in file.Input) bool { return in.Regular() && compression.Of(in.Path) == compression.None }

func (s *source) Read(ctx context.Context, buffer []byte) (connector.Chunk, error) {
	for {
		if s.next == len(s.inputs) {
			if !s.loop || s.progress.Lines == 0 {
				s.backlog.Store(0)
				return connector.Chunk{}, io.EOF
			}
			s.next, s.progress, s.finished = 0, cutter.Density{}, s.finished[:0]
		}
		current := s.inputs[s.next]
		if err := ctx.Err(); err != nil && (current.Regular() || s.lines == nil) {
			return connector.Chunk{}, err
		}
		chunk, err := s.cut(ctx, current, buffer)
		switch {
		case errors.Is(err, io.EOF):
			s.finishFile()
		case err != nil || len(chunk.Text) > 0 || !current.Regular():
			s.progress.Lines += int64(chunk.Lines)
			s.backlog.Store(s.estimate())
			return chunk, err
		}
	}
}

func (s *source) cut(ctx context.Context, current file.Input, buffer []byte) (connector.Chunk, error) {
	if s.lines == nil {
		if err := s.startFile(current); err != nil {
			return connector.Chunk{}, err
		}
		if s.done != nil {
			s.lines.Reuse(s.done)
		}
	}
	if s.plain != nil {
		chunk, err := s.lines.Next(buffer)
		if s.lines.IsVerbatim() {
			chunk.End = s.progress.Bytes - s.before - int64(s.lines.Held())
		}
		return chunk, err
	}
	chunk, stored, err := s.feed.Next(ctx, s.lines, buffer)
	s.progress.Bytes += stored
	return chunk, err
}

func (s *source) startFile(current file.Input) error {
	if !isDirect(current) {
		if s.feed == nil {
			first := s.next
			s.feed = cutter.StartFeed(func(ctx context.Context, f *cutter.Feed) { s.produce(ctx, f, first) })
		}
		s.lines = cutter.New(current.Path, s.feed, s.read)
		if current.Regular() {
			s.lines.Resume(nil, s.goal)
		} else {
			s.lines.CountFrom(s.goal)
		}
		return nil
	}
	plain, err := os.Open(current.Path)
	if err != nil {
		return file.Cannot("read", current.Path, err)
	}
	s.plain, s.lines = plain, cutter.New(current.Path, cutter.Counting(plain, &s.progress.Bytes), s.read)
	s.before = s.progress.Bytes
	offset := s.lines.Resume(plain, s.goal)
	s.progress.Bytes += offset
	if _, err := plain.Seek(offset, io.SeekStart); err != nil {
		return file.Cannot("read", current.Path, err)
	}
	return nil
}

func (s *source) finishFile() {
	if s.plain != nil {
		_ = s.plain.Close() // It was only read.
	} else {
		s.feed.NextFile()
	}
	s.plain, s.lines, s.goal, s.done = nil, nil, cutter.Bookmark{}, s.lines
	s.finished = appendHash(s.finished, s.inputs[s.next].Path)
	s.next++
}

// produce feeds the archives and pipes, in the order in which Read comes to them.
func (s *source) produce(ctx context.Context, f *cutter.Feed, first int) {
	for again := true; again; again, first = s.loop, 0 {
		for _, in := range s.inputs[first:] {
			if !isDirect(in) && !pump(ctx, f, in) {
				return
			}
		}
	}
}

func pump(ctx context.Context, f *cutter.Feed, in file.Input) bool {
	opened, err := os.Open(in.Path)
	if err != nil {
		f.Fail(ctx, err)
		return false
	}
	// Closing the file also ends a read that waits on a pipe.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = opened.Close() })
	return f.Pump(ctx, compression.Of(in.Path), opened, !in.Regular())
}

func (s *source) estimate() int64 {
	if s.loop {
		return connector.EndlessBacklog
	}
	left := max(s.size-s.progress.Bytes, 0)
	if s.lines != nil {
		left += int64(s.lines.Held())
	}
	return int64(math.Ceil(s.progress.LinesIn(left)))
}

func (s *source) Demand() connector.Demand {
	if s.piped {
		return connector.Demand{Unknown: true}
	}
	return connector.Demand{Backlog: s.backlog.Load()}
}

func (s *source) Close() error {
	if s.feed != nil {
		s.feed.Stop()
	}
	if s.plain != nil {
		return s.plain.Close()
	}
	return nil
}
