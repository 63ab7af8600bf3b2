package file

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"os"
	"sync/atomic"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline"
)

// Open returns a source of the file, directory or glob at read.URL. It leaves
// out the files of a directory or glob for which skip, which may be nil, is true.
func Open(read *pipeline.Read, skip func(path string) bool, resume connector.Resume) (connector.Source, error) {
	inputs, err := match(read.URL, skip)
	// A pipe that is named outright is as live as it can be already.
	if read.Follow && (len(inputs) != 1 || inputs[0].regular() || inputs[0].path != read.URL) {
		return follow(read, skip, resume)
	}
	if err != nil {
		return nil, err
	}
	s := &sequence{read: read, inputs: inputs, loop: read.Replay != nil && read.Replay.Loop}
	for _, in := range inputs {
		s.size += in.info.Size()
		s.piped = s.piped || !in.regular()
	}
	if err := s.restore(read.URL, resume); err != nil {
		return nil, err
	}
	s.backlog.Store(s.estimate())
	return s, nil
}

// sequence reads files that end, one after another.
type sequence struct {
	read   *pipeline.Read
	inputs []input
	loop   bool
	piped  bool
	size   int64

	// next is the position in inputs of the file that lines cuts or, if that is nil, will cut.
	next  int
	lines *cutter
	// spare is the memory of the last cutter, for the next. A small file would take longer to get its own than to read.
	spare bytes.Buffer
	// finished holds a hash of the path of each file before next.
	finished []byte
	// goal is where an earlier attempt left the next file, until that is started.
	goal bookmark
	// plain is the open file when it is read directly. All others come through feed.
	plain *os.File
	feed  *feed
	// before is how many bytes had been read when plain was opened.
	before int64

	// progress starts again with each loop.
	progress density
	backlog  atomic.Int64
}

// direct reports whether the file can be read straight into the caller's buffer.
func (i input) direct() bool { return i.regular() && compressionOf(i.path) == uncompressed }

func (s *sequence) Read(ctx context.Context, buffer []byte) (connector.Chunk, error) {
	for {
		if s.next == len(s.inputs) {
			if !s.loop || s.progress.lines == 0 {
				s.backlog.Store(0)
				return connector.Chunk{}, io.EOF
			}
			s.next, s.progress, s.finished = 0, density{}, s.finished[:0]
		}
		current := s.inputs[s.next]
		if err := ctx.Err(); err != nil && (current.regular() || s.lines == nil) {
			return connector.Chunk{}, err
		}
		chunk, err := s.cut(ctx, current, buffer)
		switch {
		case errors.Is(err, io.EOF):
			s.finishFile()
		case err != nil || len(chunk.Text) > 0 || !current.regular():
			s.progress.lines += int64(chunk.Lines)
			s.backlog.Store(s.estimate())
			return chunk, err
		}
	}
}

func (s *sequence) cut(ctx context.Context, current input, buffer []byte) (connector.Chunk, error) {
	if s.lines == nil {
		if err := s.startFile(current); err != nil {
			return connector.Chunk{}, err
		}
		s.lines.held = s.spare
	}
	if s.plain != nil {
		chunk, err := s.lines.cut(buffer)
		if s.lines.isVerbatim() {
			chunk.End = s.progress.bytes - s.before - int64(s.lines.held.Len())
		}
		return chunk, err
	}
	before := s.feed.stored
	chunk, err := s.feed.cut(ctx, s.lines, buffer)
	s.progress.bytes += s.feed.stored - before
	return chunk, err
}

func (s *sequence) startFile(current input) error {
	if !current.direct() {
		if s.feed == nil {
			first := s.next
			s.feed = startFeed(func(ctx context.Context, f *feed) { s.produce(ctx, f, first) })
		}
		s.lines = newCutter(current.path, s.feed, s.read)
		if current.regular() {
			s.lines.aim(s.goal)
		} else {
			s.lines.at.Lines = s.goal.Lines
		}
		return nil
	}
	plain, err := os.Open(current.path)
	if err != nil {
		return cannot("read", current.path, err)
	}
	s.plain, s.lines = plain, newCutter(current.path, &countingReader{plain, &s.progress.bytes}, s.read)
	s.before = s.progress.bytes
	offset := s.lines.leap(plain, s.goal)
	s.progress.bytes += offset
	if _, err := plain.Seek(offset, io.SeekStart); err != nil {
		return cannot("read", current.path, err)
	}
	return nil
}

func (s *sequence) finishFile() {
	if s.plain != nil {
		_ = s.plain.Close() // It was only read.
	} else {
		s.feed.nextFile()
	}
	s.lines.held.Reset()
	s.plain, s.lines, s.goal, s.spare = nil, nil, bookmark{}, s.lines.held
	s.finished = appendHash(s.finished, s.inputs[s.next].path)
	s.next++
}

// produce feeds the archives and pipes, in the order in which Read comes to them.
func (s *sequence) produce(ctx context.Context, f *feed, first int) {
	var archives decompressor
	for again := true; again; again, first = s.loop, 0 {
		for _, in := range s.inputs[first:] {
			if !in.direct() && !pumpFile(ctx, f, in, &archives) {
				return
			}
		}
	}
}

func pumpFile(ctx context.Context, f *feed, in input, archives *decompressor) bool {
	opened, err := os.Open(in.path)
	if err != nil {
		return f.pump(ctx, func([]byte) block { return block{err: err} })
	}
	// Closing the file also ends a read that waits on a pipe.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = opened.Close() })

	least := 1
	if in.regular() {
		least = blockBytes
	}
	var stored int64
	text := archives.open(compressionOf(in.path), &countingReader{opened, &stored})
	return f.pump(ctx, func(memory []byte) block {
		next := readAtLeast(text, memory, least)
		next.stored, stored = stored, 0
		return next
	})
}

func (s *sequence) estimate() int64 {
	if s.loop {
		return connector.EndlessBacklog
	}
	left := max(s.size-s.progress.bytes, 0)
	if s.lines != nil {
		left += int64(s.lines.held.Len())
	}
	return int64(math.Ceil(s.progress.linesIn(left)))
}

func (s *sequence) Demand() connector.Demand {
	if s.piped {
		return connector.Demand{Unknown: true}
	}
	return connector.Demand{Backlog: s.backlog.Load()}
}

func (s *sequence) Close() error {
	if s.feed != nil {
		s.feed.stop()
	}
	if s.plain != nil {
		return s.plain.Close()
	}
	return nil
}
