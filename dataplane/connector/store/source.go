package store

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/connector/file/cutter"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/sleep"
)

// A store may charge for each listing. So a followed one is listed again after one part
// in listShare of its silence, within these bounds, and never for more than that share of the time.
const (
	quickestListing, slowestListing = 250 * time.Millisecond, 5 * time.Second
	listShare                       = 10
)

// gate is the partition that keeps windows open until all the files of a round have been read. It has no text.
const gate = 0

// source reads the files of a store in rounds: it lists them, and reads those that are new one after another.
type source struct {
	*Patient
	read *pipeline.Read
	skip func(path string) bool
	life context.Context
	stop context.CancelFunc
	// onTurnover is as for a follower of local files.
	onTurnover func()

	history history
	// listing is nil during a round, and after the last.
	listing *listing
	round   *round
	// current is nil between two files.
	current *roundFile
	news    []connector.Chunk
	// heard is when a round last had files. It is zero until the first round.
	heard time.Time

	density cutter.Density
	// left is how many stored bytes of the round are unread.
	left             int64
	arrived, backlog atomic.Int64
}

// listing is a search for files, whose other fields are set when done is closed.
type listing struct {
	done  chan struct{}
	files []Entry
	took  time.Duration
	err   error
}

// Open returns a source of the files that read.URL stands for, but for those that skip picks. It closes the store.
// onTurnover hears when a followed file may be removed. It and skip may be nil.
func Open(
	from *Patient, read *pipeline.Read, skip func(string) bool, onTurnover func(), resume connector.Resume,
) (connector.Source, error) {
	s := &source{Patient: from, read: read, skip: skip, onTurnover: onTurnover}
	s.life, s.stop = context.WithCancel(context.Background())
	if err := s.history.restore(resume); err != nil {
		return nil, errors.Join(file.Cannot("read", read.URL, err), s.Close())
	}
	if s.list(0); from.AwaitStart(s.listing.done) {
		if err := s.beginRound(); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	return s, nil
}

func (s *source) list(pause time.Duration) {
	l, path := &listing{done: make(chan struct{})}, cmp.Or(strings.TrimPrefix(s.read.URL, s.Root), "/")
	s.listing = l
	go func() {
		defer close(l.done)
		if l.err = sleep.For(s.life, pause); l.err != nil {
			return
		}
		l.err = s.Do(s.life, "read", path, func() (err error) {
			began := time.Now()
			l.files, err = Pattern(path).match(s.life, s.Store, s.skip)
			if l.took = time.Since(began); s.read.Follow && errors.Is(err, fs.ErrNotExist) {
				l.files, err = nil, nil
			}
			return err
		})
	}()
}

func (s *source) Read(ctx context.Context, buffer []byte) (connector.Chunk, error) {
	heartbeat := time.After(connector.Heartbeat)
	for ctx.Err() == nil {
		var listed <-chan struct{}
		var started <-chan *roundFile
		switch {
		case len(s.news) > 0:
			chunk := s.news[0]
			s.news, chunk.Text, chunk.Arrival = s.news[1:], connector.Place(buffer, chunk.Text), time.Now()
			return chunk, nil
		case s.current != nil:
			chunk, err := s.cut(ctx, buffer)
			if err != nil || s.current != nil {
				return chunk, err
			}
			continue
		case s.round != nil:
			started = s.round.started
		case s.listing != nil:
			listed = s.listing.done
		default:
			return connector.Chunk{}, io.EOF
		}
		select {
		case <-listed:
			if err := s.beginRound(); err != nil {
				return connector.Chunk{}, err
			}
		case s.current = <-started:
			if s.current == nil {
				s.endRound()
			}
		case <-heartbeat:
			return connector.Chunk{Arrival: time.Now()}, nil
		case <-ctx.Done():
		}
	}
	return connector.Chunk{}, ctx.Err()
}

func (s *source) beginRound() error {
	listed, first := s.listing, s.heard.IsZero()
	if listed.err != nil {
		return listed.err
	}
	files, lost := s.history.compare(listed.files, s.read.Follow)
	for _, path := range lost {
		if !s.read.Follow {
			return file.Cannot("read", s.Root+path, cutter.ErrHalfRead)
		}
		s.tellLoss(path)
	}
	if len(files) == 0 && !first && s.read.Follow {
		s.list(max(min(time.Since(s.heard)/listShare, slowestListing), quickestListing, listShare*listed.took))
		return nil
	}
	s.left = 0
	for _, file := range files {
		s.left += file.Size
	}
	if s.tell(connector.Found, gate); first {
		s.tell(connector.Idle, s.history.Partition) // The file that had this number may not be taken up again.
	} else if s.read.Follow {
		s.arrived.Add(int64(s.density.LinesIn(s.left)))
	}
	s.listing, s.round = nil, startRound(s.Patient, s.read, files)
	s.estimate()
	return nil
}

func (s *source) endRound() {
	s.round.feed.Stop()
	s.round, s.heard, s.left = nil, time.Now(), 0
	s.estimate()
	switch s.tell(connector.Idle, gate); {
	case s.read.Follow:
		s.list(quickestListing)
	case s.loops() && s.history.Lines > 0:
		s.history = history{}
		s.list(0)
	}
}

func (s *source) loops() bool { return s.read.Replay != nil && s.read.Replay.Loop }

// cut returns a chunk of the current file, or finishes that file.
func (s *source) cut(ctx context.Context, buffer []byte) (connector.Chunk, error) {
	feed, file := s.round.feed, s.current
	chunk, stored, err := feed.Next(ctx, file.lines, buffer)
	s.density.Bytes, s.density.Lines = s.density.Bytes+stored, s.density.Lines+int64(chunk.Lines)
	s.left, file.skipped = s.left-file.skipped-stored, 0
	s.estimate()
	switch {
	case err == nil:
		if len(chunk.Text) > 0 {
			s.history.advance(file, chunk.Lines)
		}
		if s.read.Follow {
			chunk.Partition = s.history.Partition
		}
		return chunk, nil
	case errors.Is(err, io.EOF):
		if s.history.finish(file, s.read.Follow); s.read.Follow && s.onTurnover != nil {
			s.onTurnover() // Its removal would show only at a later listing.
		}
	case s.read.Follow && errors.Is(err, fs.ErrNotExist):
		s.tellLoss(file.Path)
	case s.read.Follow && errors.Is(err, ErrChanged): // The next round goes on with what it has become.
	default:
		return chunk, err
	}
	feed.NextFile()
	s.tell(connector.Idle, s.history.Partition)
	s.current = nil
	s.history.nextPartition()
	return connector.Chunk{}, nil
}

// tell queues news, which only a followed source has.
func (s *source) tell(news connector.News, partition int) {
	if s.read.Follow {
		s.news = append(s.news, connector.Chunk{Partition: partition, News: news})
	}
}

func (s *source) tellLoss(path string) {
	s.news = append(s.news, connector.Chunk{
		Text: []byte{'\n'}, Lines: 1, Name: s.Root + path, FirstLine: s.history.forget(path) + 1,
		Unreadable: "the file was removed before it had been read to its end",
	})
}

func (s *source) estimate() {
	if s.loops() {
		s.backlog.Store(connector.EndlessBacklog)
	} else {
		s.backlog.Store(int64(math.Ceil(s.density.LinesIn(max(s.left, 0)))))
	}
}

func (s *source) Position() ([]byte, error) { return s.history.encode() }

func (*source) Release([]byte) {}

func (s *source) Demand() connector.Demand {
	return connector.Demand{Arrived: s.arrived.Load(), Backlog: s.backlog.Load()}
}

func (s *source) Close() error {
	s.stop()
	if s.round != nil {
		s.round.feed.Stop()
	}
	s.Store.Close()
	return nil
}
