package store

import (
	"bufio"
	"context"
	"errors"
	"io"

	"github.com/tsalps/tsalps/dataplane/connector/file/compression"
	"github.com/tsalps/tsalps/dataplane/connector/file/cutter"
	"github.com/tsalps/tsalps/pipeline"
)

// Files are fetched in segments, several at a time. That Covers the
// wait for each of many small files, and the limit of one connection for a large one.
const (
	segmentBytes  = 4 << 20
	segmentsAhead = 12
	// filesAhead is how many files may be decompressed ahead of the one that is read.
	filesAhead = 4
)

// roundFile is a file on its way through a round.
type roundFile struct {
	Entry
	key uint64
	// goal is how far it was read before, and skipped how many stored bytes that saves fetching.
	goal    cutter.Bookmark
	skipped int64
	lines   *cutter.Cutter
	// segments counts those that are fetched for it, and abandon has the rest fail at once.
	segments int
	abandon  context.CancelFunc
}

// segment is a stretch of a file, whose other fields are set when fetched is closed.
type segment struct {
	fetched chan struct{}
	content []byte
	err     error
}

// round brings files from a store to a feed. One goroutine asks for segments, and another decompresses them.
type round struct {
	*Patient
	read *pipeline.Read
	feed *cutter.Feed
	// planned and started have each file in turn, before and while it is fed.
	planned, started chan *roundFile
	// free holds the memory of the segments that are not in ahead.
	free  chan []byte
	ahead chan *segment
}

func startRound(from *Patient, read *pipeline.Read, files []*roundFile) *round {
	r := &round{
		Patient: from, read: read, planned: make(chan *roundFile, segmentsAhead), started: make(chan *roundFile, filesAhead),
		free: make(chan []byte, segmentsAhead), ahead: make(chan *segment, segmentsAhead),
	}
	for range segmentsAhead {
		r.free <- nil
	}
	r.feed = cutter.StartFeed(func(ctx context.Context, f *cutter.Feed) {
		go r.plan(ctx, f, files)
		r.produce(ctx, f)
	})
	return r
}

func (r *round) plan(ctx context.Context, f *cutter.Feed, files []*roundFile) {
	defer close(r.planned)
	for i, file := range files {
		files[i] = nil // A cutter may hold much memory.
		fetching, abandon := context.WithCancel(ctx)
		content := fileContent{fetching, r.Patient, file.Entry}
		if r.read.Follow && file.goal.Bytes > 0 && !r.continues(content, file.goal) {
			file.goal = cutter.Bookmark{}
		}
		file.lines = cutter.New(r.Root+file.Path, f, r.read)
		offset := min(file.lines.Resume(content, file.goal), file.Size)
		file.skipped, file.segments, file.abandon = offset, int((file.Size-offset+segmentBytes-1)/segmentBytes), abandon
		if !send(ctx, r.planned, file) {
			return
		}
		for ; offset < content.file.Size; offset += segmentBytes {
			select {
			case memory := <-r.free:
				r.ahead <- content.fetch(memory, offset)
			case <-ctx.Done():
				return
			}
		}
	}
}

// continues reports whether a file starts with the text that goal was set in.
func (r *round) continues(content fileContent, goal cutter.Bookmark) bool {
	path := content.file.Path
	var archive compression.Reader
	var text struct{ io.Reader }
	lines := cutter.New(path, &text, r.read)
	offset := lines.Resume(content, goal)
	rest := io.NewSectionReader(content, offset, max(content.file.Size-offset, 0))
	text.Reader = archive.Open(compression.Of(path), bufio.NewReaderSize(rest, int(min(goal.Bytes-offset, segmentBytes))))
	return !errors.Is(lines.ReachGoal(), cutter.ErrChanged)
}

func (r *round) produce(ctx context.Context, f *cutter.Feed) {
	defer close(r.started)
	for file := range r.planned {
		kind := compression.Of(file.Path)
		content := &segmentReader{ctx: ctx, round: r, left: file.segments}
		if file.Size == 0 { // A file that is being written may show as empty.
			kind = compression.None
		}
		if !send(ctx, r.started, file) {
			return
		}
		f.Pump(ctx, kind, content, false)
		file.abandon()
		content.drain()
	}
}

func send[T any](ctx context.Context, to chan<- T, value T) bool {
	select {
	case to <- value:
		return true
	case <-ctx.Done():
		return false
	}
}
